"""Which of a project's tasks a command starts."""

from collections.abc import Iterator

from stoplog.calls.destructive.effects import Runner, Task, joined
from stoplog.calls.shell.options import Syntax
from stoplog.calls.shell.syntax import Word

IN_WORKSPACE = " in workspace "  # between a task's name and the packages that have it

_FOLDER = ("--prefix", "-C", "--dir", "--cwd", "--directory", "-d", "--working-directory", "--working-dir", "--cd")
_FILE = ("-f", "--file", "--makefile", "--justfile", "-t", "--taskfile")
_WORKSPACE = ("-w", "--workspace", "-F", "--filter", "--scope")
_NODE = "--prefix -C --dir --cwd --workspace -F --filter --scope --loglevel --env-file"
_SYNTAXES = {
    "npm": Syntax(f"{_NODE} -w"),
    **dict.fromkeys(("pnpm", "yarn", "bun"), Syntax(_NODE, in_order=True)),
    **dict.fromkeys(("turbo", "lerna", "run-s", "run-p", "npm-run-all"), Syntax(_NODE)),
    **dict.fromkeys(("make", "gmake"), Syntax("-C --directory -f --file --makefile -I -o -W")),
    "just": Syntax("-f --justfile -d --working-directory --dotenv-path", in_order=True),
    "task": Syntax("-t --taskfile -d --dir -o --output"),
    "mise": Syntax("-C --cd -E --env -j --jobs"),
    "composer": Syntax("-d --working-dir"),
}
RUNNERS = frozenset(_SYNTAXES)
_OWN_FILES: dict[str, Runner] = {"make": "make", "gmake": "make", "just": "just", "task": "task", "mise": "mise"}
_OWN_FILES["composer"] = "composer"
_ONLY_SHOWS = {
    "make": "-n --just-print --dry-run --recon -q --question -h --help -v --version",
    "just": "-n --dry-run -l --list -s --show --summary --dump --evaluate --fmt -h --help -V --version",
    "task": "-n --dry -l --list -a --list-all --summary --status -h --help --version",
    "mise": "-n --dry-run -h --help",
}
_RUN = ("run", "run-script", "r", "rum", "urn")
_ON_INSTALL = ["preinstall", "postinstall", "prepare"]
_ON_VERSION = ["preversion", "version", "postversion"]
_BUILT_IN = frozenset({"add", "remove", "rm", "exec", "dlx", "x", "why", "list", "ls", "info", "audit", "update"})
_MOST = 32


def tasks_started(program: str, arguments: list[Word], directory: str) -> Iterator[Task]:
    runner, syntax = _OWN_FILES.get(program, "npm"), _SYNTAXES[program]
    end = next((at for at, word in enumerate(arguments) if word.text == "--"), len(arguments))
    given = syntax.parse(arguments[:end])
    if given.has(*_ONLY_SHOWS.get(runner, "").split()):
        return
    words, passed = [word.text for word in given.operands], [word.text for word in arguments[end + 1 :]]
    for folder in given.values(*_FOLDER):
        directory = joined(directory, folder.text)
    file = next((joined(directory, word.text) for word in given.values(*_FILE)), None)
    packages = [word.text for word in given.values(*_WORKSPACE)]
    if runner == "npm" and (given.has("-r", "--recursive", "--workspaces") or program in ("turbo", "lerna")):
        packages = packages or ["*"]
    if program == "yarn" and words[:1] == ["workspace"]:
        packages, words = words[1:2], words[2:]
    is_run = runner in ("npm", "mise", "composer") and bool(words) and words[0] in _RUN
    words = words[is_run:]
    if is_run and program in ("pnpm", "yarn", "bun") and words and words[0].startswith("-"):
        yield from tasks_started(
            program, [*arguments[: end - len(words) - 1], *arguments[end - len(words) :]], directory
        )
        return
    if runner in ("make", "task", "just") or program in ("turbo", "run-s", "run-p", "npm-run-all"):
        names, passed = [word for word in words if "=" not in word] or [""], []
    elif (
        runner == "npm" and not is_run and words[:1] in (["install"], ["i"], ["ci"], [] if program == "yarn" else None)
    ):
        names = [] if (words[1:] and words[1][:1] != "-") or Word("--ignore-scripts") in arguments else _ON_INSTALL
    elif runner == "npm" and not is_run and words[:1] == ["version"] and words[1:]:
        names, passed = _ON_VERSION, []
    elif program == "npm" and not is_run:
        names = [
            "test" if word == "t" else word for word in words[:1] if word in ("t", "test", "start", "stop", "restart")
        ]
    elif not is_run and ((words[:1] == ["test"] and program == "bun") or not _BUILT_IN.isdisjoint(words[:1])):
        names = []
    else:
        names, passed = words[:1], words[1:] + passed
    own_command = "install" if names is _ON_INSTALL else "version" if names is _ON_VERSION else None
    for name in names[:_MOST]:
        shown = " ".join(filter(None, [program, "run" * is_run, own_command or name]))
        for each in [f"{name}{IN_WORKSPACE}{package}" for package in packages[:_MOST]] or [name]:
            yield Task(runner, each, shown, directory, file, tuple(passed[:_MOST]) if runner == "npm" else ())

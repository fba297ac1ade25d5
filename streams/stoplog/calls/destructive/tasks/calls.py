"""Which of a project's tasks a command starts."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from stoplog.calls.destructive.effects import HOLE, Frame, Run, Runner, Task, joined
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
# The others take a task's name and then its arguments. Each has its runner, and the word before the name if any.
_PLAIN: dict[str, tuple[Runner, str]] = {
    **dict.fromkeys(("pdm", "rye", "hatch"), ("poe", "run")),
    **dict.fromkeys(("invoke", "inv"), ("invoke", "")),
    **dict.fromkeys(("rake", "rails"), ("rake", "")),
    **dict.fromkeys(("gradle", "gradlew"), ("gradle", "")),
    **dict.fromkeys(("manage", "django-admin"), ("django", "")),
    **{"poe": ("poe", ""), "pipenv": ("pipenv", "run"), "pixi": ("pixi", "run"), "deno": ("deno", "task")},
    **{"fab": ("fab", ""), "nox": ("nox", ""), "mage": ("mage", ""), "artisan": ("artisan", ""), "mix": ("mix", "")},
    **{"console": ("console", ""), "dbt": ("dbt", "run-operation"), "envoy": ("envoy", "run"), "cargo": ("cargo", "")},
    **{"fastlane": ("fastlane", ""), "tox": ("tox", "")},
}
_TAKE_SEVERAL = ("rake", "gradle", "invoke", "fab", "nox", "mage", "fastlane", "tox")
_CARGOS_OWN = frozenset({"build", "b", "test", "t", "check", "c", "clippy", "fmt", "doc", "bench", "add", "publish"})
_MISE_FOLDERS = ("mise-tasks", ".mise-tasks", ".mise/tasks", "mise/tasks", ".config/mise/tasks")
_COMPOSE = Syntax(
    "-f --file -p --project-name --profile --env-file -e --env -v --volume -u --user -w --workdir --name --entrypoint",
    in_order=True,
)
# The file that each of these commands runs by convention.
_SEEDS = {
    "prisma db seed": ("prisma/seed.ts", "prisma/seed.js"),
    **dict.fromkeys(("rails db:seed", "rake db:seed"), ("db/seeds.rb",)),
}
_SETTING = re.compile(r"[A-Za-z_][\w.-]*+=")
RUNNERS = frozenset({*_SYNTAXES, *_PLAIN, "go", "nx", "prisma", "docker", "docker-compose"})
_OWN_FILES: dict[str, Runner] = {"make": "make", "gmake": "make", "just": "just", "task": "task", "mise": "mise"}
_OWN_FILES["composer"] = "composer"
_ONLY_SHOWS = {
    "make": "-n --just-print --dry-run --recon -q --question -t --touch -h --help -v --version",
    "just": "-n --dry-run -l --list -s --show --summary --dump --evaluate --fmt -h --help -V --version",
    "task": "-n --dry -l --list -a --list-all --summary --status -h --help --version",
    "mise": "-n --dry-run -h --help",
    "rake": "-n --dry-run -T --tasks -D --describe -P --prereqs -h --help",
    "gradle": "-m --dry-run help -h --help",
    "invoke": "-R --dry -l --list -h --help",
    "envoy": "--pretend --help",
}
_RUN = ("run", "run-script", "r", "rum", "urn")
_ON_INSTALL = ["preinstall", "postinstall", "prepare"]
_ON_VERSION = ["preversion", "version", "postversion"]
_BUILT_IN = frozenset({"add", "remove", "rm", "exec", "dlx", "x", "why", "list", "ls", "info", "audit", "update"})
_MOST = 32


def started_by(program: str, texts: list[str], settings: tuple[str, ...], frame: Frame) -> Iterator[Task | Run]:
    """In a container or on another machine, the project is taken to be the one here."""
    directory = frame.directory if frame.where == "here" else "."
    if program in _SYNTAXES:
        started = _declared(program, list(map(Word, texts)), directory)
    elif program in ("docker", "docker-compose"):
        yield from _services(texts[1:] if texts[:1] == ["compose"] else texts * (program != "docker"), directory)
        return
    else:
        started = _plain(program, texts[: 2 * _MOST], directory)
    for each in started:
        if type(each) is Task:
            yield replace(each, settings=(*settings, *each.settings)[-_MOST:], where=frame.where)
        elif frame.where == "here":
            yield replace(each, settings=settings)


def _services(texts: list[str], directory: str) -> Iterator[Task]:
    """Those that `up` names, or the one that `run` starts with its own command."""
    before = _COMPOSE.parse(list(map(Word, texts)))
    command = before.operands[0].text if before.operands else ""
    names = [word.text for word in _COMPOSE.parse(before.operands[1:]).operands] if command in ("run", "up") else []
    file = next((joined(directory, word.text) for word in before.values("-f", "--file")), None)
    for name in names[:8] if (command == "up" or len(names) == 1) and "--entrypoint" not in texts else ():
        yield Task("compose", name, f"docker compose {command} {name}", directory, file, where="container")


def _plain(program: str, texts: list[str], directory: str) -> Iterator[Task | Run]:
    operands = [at for at, text in enumerate(texts) if text[:1] not in "-+" and not _SETTING.match(text)]
    words = [texts[at] for at in operands]
    if program in ("go", "cargo") and words[:1] == ["run"]:
        if words[1:] and (program == "go" or not {"--bin", "--package", "-p"}.isdisjoint(texts)):
            rust = f"src/bin/{words[1]}.rs" if "--bin" in texts else f"{words[1]}/src/main.rs"
            path = f"{words[1]}/main.go" if program == "go" else rust
            yield Run(joined(directory, path), "other", directory, tuple(texts[operands[1] + 1 :]))
        return
    for seed in _SEEDS.get(" ".join([program, *words]), ()):
        yield Run(joined(directory, seed), "other", directory)
    if program == "nx" and words[1:]:
        project, _, name = words[1].partition(":") if words[0] == "run" else (words[1], "", words[0])
        for folder in ("apps", "libs", "packages"):
            yield Task(
                "nx", name, f"nx run {project}:{name}", directory, joined(directory, f"{folder}/{project}/project.json")
            )
    if program not in _PLAIN or (program == "cargo" and not _CARGOS_OWN.isdisjoint(words[:1])):
        return
    runner, before = _PLAIN[program] if (program, words[:1]) != ("cargo", ["make"]) else ("cargo", "make")
    if (before and words[:1] != [before]) or not {*texts}.isdisjoint(_ONLY_SHOWS.get(runner, "--help").split()):
        return
    file = joined(directory, "Makefile.toml") if before == "make" else None
    settings = tuple(filter(_SETTING.match, texts))
    for at in operands[bool(before) :][: 8 if runner in _TAKE_SEVERAL else 1]:
        if HOLE not in texts[at] and texts[at - 1] not in ("-x", "--exclude-task"):
            shown = " ".join(filter(None, [program, before, texts[at]]))
            yield Task(runner, texts[at], shown, directory, file, tuple(texts[at + 1 :]), settings)


def _declared(program: str, arguments: list[Word], directory: str) -> Iterator[Task | Run]:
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
    is_run = (
        runner in ("npm", "mise", "composer")
        and bool(words)
        and words[0] in _RUN
        and (program, words[0]) != ("npm", "r")
    )
    words = words[is_run:]
    if is_run and program in ("pnpm", "yarn", "bun") and words and words[0].startswith("-"):
        yield from _declared(program, [*arguments[: end - len(words) - 1], *arguments[end - len(words) :]], directory)
        return
    settings = tuple(filter(_SETTING.match, words)) if runner in ("make", "task", "just") else ()
    if runner == "just":  # the file says how many of the words are a recipe's arguments
        words = [*(word for word in words if word not in settings), *passed]
        names, passed = words[:1] or [""] * (end == len(arguments)), words[1:]
    elif runner in ("make", "task") or program in ("turbo", "run-s", "run-p", "npm-run-all"):
        names, passed = [word for word in words if "=" not in word] or [""], passed * (runner == "task")
    elif (
        runner == "npm" and not is_run and words[:1] in (["install"], ["i"], ["ci"], [] if program == "yarn" else None)
    ):
        names = [] if (words[1:] and words[1][:1] != "-") or Word("--ignore-scripts") in arguments else _ON_INSTALL
    elif runner == "npm" and not is_run and words[:1] == ["version"] and words[1:]:
        names, passed = _ON_VERSION, []
    elif program == "npm" and not is_run:
        names = [
            "test" if word[0] == "t" else word
            for word in words[:1]
            if word in ("t", "tst", "test", "start", "stop", "restart")
        ]
    elif not is_run and ((words[:1] == ["test"] and program == "bun") or not _BUILT_IN.isdisjoint(words[:1])):
        names = []
    else:
        names, passed = words[:1], words[1:] + passed
    own_command = "install" if names is _ON_INSTALL else "version" if names is _ON_VERSION else None
    for name in names[:_MOST]:
        shown = " ".join(filter(None, [program, "run" * is_run, own_command or name]))
        for each in [f"{name}{IN_WORKSPACE}{package}" for package in packages[:_MOST]] or [name]:
            yield Task(runner, each, shown, directory, file, tuple(passed[:_MOST]), settings)
        for tasks in _MISE_FOLDERS if runner == "mise" else ():
            yield Run(joined(directory, f"{tasks}/{name.replace(':', '/')}"), None, directory, tuple(passed[:_MOST]))
        if program == "task" and file is None:  # as taskipy is also called
            yield Task("poe", name, shown, directory)

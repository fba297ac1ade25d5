"""Programs that run the command in their remaining words."""

import re
from typing import NamedTuple

from stoplog.calls.shell.command import Command
from stoplog.calls.shell.limits import COMMAND, WORD, StepBudget, Unreadable
from stoplog.calls.shell.options import Arguments, Syntax
from stoplog.calls.shell.syntax import UNKNOWN, Word

_ASSIGNMENT = "[^=]+="
_WHITESPACE = re.compile(r"\s")
_SUBSCRIPTED = re.compile(r"[A-Za-z_]\w*+\[")


class _Wrapper(NamedTuple):
    syntax: Syntax
    skips: int = 0  # operands before the command
    chdir: tuple[str, ...] = ()
    runs_nothing: tuple[str, ...] = ()


def _leading(values: str = "", attached: str = "", skipped: str = "") -> Syntax:
    return Syntax(values, attached=attached, skipped=skipped, in_order=True)


SPLIT_STRING = ("-S", "--split-string")
ENV = Syntax(
    "-u -C -a -S --unset --chdir --argv0 --split-string",
    final=" ".join(SPLIT_STRING),
    skipped=rf"{_ASSIGNMENT}|-\Z",
    in_order=True,
)
FLOCK = _leading("-w -E --timeout --conflict-exit-code")
_SUDO = (
    "-a -C -c -D -g -h -p -R -r -T -t -U -u --auth-type --close-from --login-class --chdir --group --host --prompt "
    "--chroot --role --command-timeout --type --other-user --user"
)
_XARGS = "-I -n -L -P -s -d -a -E --max-args --max-chars --max-procs --delimiter --arg-file --process-slot-var"

WRAPPERS = {
    "sudo": _Wrapper(_leading(_SUDO, skipped=_ASSIGNMENT), chdir=("-D", "--chdir")),
    "env": _Wrapper(ENV, chdir=("-C", "--chdir")),
    "xargs": _Wrapper(_leading(_XARGS, attached="-i")),
    "timeout": _Wrapper(_leading("-s -k --signal --kill-after"), skips=1),
    "chroot": _Wrapper(_leading("--groups --userspec"), skips=1),
    "flock": _Wrapper(FLOCK, skips=1),
    "doas": _Wrapper(_leading("-u -C")),
    "nice": _Wrapper(_leading("-n --adjustment")),
    "ionice": _Wrapper(_leading("-c -n -p")),
    "exec": _Wrapper(_leading("-a")),
    "stdbuf": _Wrapper(_leading("-i -o -e --input --output --error")),
    "time": _Wrapper(_leading("-f -o --format --output")),
    "command": _Wrapper(_leading(), runs_nothing=("-v", "-V")),
    **dict.fromkeys(("nohup", "setsid", "builtin", "busybox", "toybox"), _Wrapper(_leading())),
}


def unwrap(command: Command, budget: StepBudget) -> None:
    """Names the command and peels its wrappers off, but for one that carries a script. Raises `Unreadable`."""
    while command.words:
        command.name = name = _name(command.words[0])
        wrapper = WRAPPERS.get(name)
        if wrapper is None:
            return
        command.name = ""
        budget.spend(COMMAND + len(command.words) * WORD)
        arguments = wrapper.syntax.parse(command.arguments)
        command.directories += tuple((name, directory) for directory in arguments.values(*wrapper.chdir))
        rest = [] if arguments.has(*wrapper.runs_nothing) else arguments.operands[wrapper.skips :]
        if (name == "env" and arguments.has(*SPLIT_STRING)) or (name == "flock" and _gives_script(rest)):
            command.name = name
            return
        command.words = _with_input(rest, arguments) if name == "xargs" and rest else rest


def _gives_script(words: list[Word]) -> bool:
    """Whether the words after `flock`'s file are `-c SCRIPT`."""
    return bool(words) and words[0].text in ("-c", "--command")


def _name(word: Word) -> str:
    if word.marked:
        raise Unreadable("its name comes from a variable or substitution")
    if word.unquoted and _SUBSCRIPTED.match(word.unquoted):  # bash may take it for an assignment, and run what follows
        raise Unreadable("its name holds a glob or a subscript")
    name = word.text.rpartition("/")[2].lower()
    if not name.isalnum() and (not name or _WHITESPACE.search(name) or _is_pattern(word.unquoted.rpartition("/")[2])):
        raise Unreadable("its name is empty or holds whitespace, a glob or a brace list")
    return name


def _is_pattern(unquoted: str) -> bool:
    braced = unquoted.partition("{")[2].rpartition("}")[0]
    return "*" in unquoted or "?" in unquoted or "]" in unquoted.partition("[")[2] or "," in braced or ".." in braced


def _with_input(words: list[Word], xargs: Arguments) -> list[Word]:
    """The words with something unknown wherever `xargs` puts what it reads."""
    options = [option for option in xargs.options if option.name in ("-I", "-i", "--replace")]
    if not options:
        return [*words, UNKNOWN]
    placeholder = options[-1].value or Word("{}")
    if placeholder.has_expansion or not placeholder.text:
        raise Unreadable("the placeholder of its xargs is not known")
    unknown = Word(placeholder.text, UNKNOWN.marked)
    return [word.replacing(placeholder.text, unknown) for word in words]

"""A file that a session writes, as a script that it may later run."""

import re
from posixpath import basename

from msgspec.structs import replace

from stoplog.calls.destructive.effects import Effect, Language, Named, Write, unreadable
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.limits import StepBudget
from stoplog.calls.shell.reader import read_commands

SCRIPT_EFFECTS = 200
_MOST_LINES = 2_000

_ENDINGS: dict[str, Language] = {
    "sh": "bash",
    "bash": "bash",
    "zsh": "bash",
    "ps1": "powershell",
    "bat": "cmd",
    "cmd": "cmd",
}
_ENDINGS |= {"py": "python", "js": "javascript", "mjs": "javascript", "cjs": "javascript", "sql": "sql"}
_FIRST = re.compile(r'(?m)^[ \t]*+(?:local |readonly )?(\w++)="?\$\{?1(?::?-([\w:-]*+))?')
_CASE = re.compile(r'case +"?\$\{?(\w+)(?::?-([\w:-]*+))?\}?"? +in\b')
_ARM = re.compile(r"\(?([^()\s][^()]{0,200}+)\)")


def language_of(path: str, text: str | None) -> Language | None:
    _, dot, ending = basename(path).lstrip(".").rpartition(".")
    if text and text.startswith("#!"):
        line = text[:200].partition("\n")[0]
        return (
            "python"
            if "python" in line
            else "javascript"
            if "node" in line
            else "powershell"
            if "pwsh" in line
            else "bash"
            if "sh" in line
            else None
        )
    return _ENDINGS.get(ending.lower()) if dot else "bash"


def kept(effects: list[Effect]) -> list[Effect]:
    """What a script would do, within bounds."""
    kept = [each for each in effects if type(each) is not Named]
    kept = [replace(each, text=None, replaced=None) if type(each) is Write else each for each in kept]
    return kept if len(kept) <= SCRIPT_EFFECTS else [*kept[:SCRIPT_EFFECTS], unreadable("", "it does too many things")]


def as_called(text: str, arguments: tuple[str, ...], budget: StepBudget) -> list[Command]:
    """A shell script's commands, without the functions and the arms of a `case` that these arguments leave out."""
    first = arguments[0] if arguments else ""
    commands = read_commands(text if "$" in first else _without_other_arms(text, first), budget)
    by_function: dict[str, list[Command]] = {}
    for command in commands:
        by_function.setdefault(command.place.functions[-1][0] if command.place.functions else "", []).append(command)
    reached = ["", *(name for name in by_function if name and first and name.endswith(first.replace("-", "_")))]
    for name in reached:  # grows as calls are found
        called = {part for each in by_function.get(name, ()) for word in each.written for part in word.text.split()[:1]}
        reached += sorted((called & by_function.keys()).difference(reached))
    names = set(reached)
    return [each for each in commands if not each.place.functions or each.place.functions[-1][0] in names]


def _without_other_arms(text: str, first: str) -> str:
    holders = {"1": ""} | dict(_FIRST.findall(text))  # the variables that hold the first argument, and their defaults
    if re.search(r"\bwhile\b[^\n]{0,40}\$(?:#|\{?1)", text):  # it goes through all of its arguments
        del holders["1"]
    lines, depth, value, is_dropped, is_between, is_matched = [], 0, "", False, False, False
    for line in text.split("\n")[:_MOST_LINES]:
        bare = line.strip()
        if not depth:
            if (found := _CASE.fullmatch(bare)) and found[1] in holders:
                depth, value, is_between, is_matched = 1, first or found[2] or holders[found[1]], True, False
        elif bare.startswith("esac"):
            depth -= 1
            is_dropped = is_dropped and depth > 0
        elif depth == 1 and is_between and not bare.startswith("#") and (arm := _ARM.match(bare)):
            is_dropped, is_between = is_matched or not _is_chosen(value, arm[1]), False
            is_matched = is_matched or not is_dropped
        depth += depth > 0 and not is_between and bare.startswith("case ") and "esac" not in bare
        lines += [line] * (not is_dropped)
        is_between = is_between or (depth == 1 and bare.partition(" #")[0].rstrip().endswith(";;"))
    return "\n".join(lines)


def _is_chosen(value: str, arm: str) -> bool:
    """Of a pattern with a `*`, only its two ends are compared."""
    for choice in arm.split("|"):
        start, star, end = choice.strip(" \"'").partition("*")
        if value.startswith(start) and value.endswith(end.rpartition("*")[2]) if star else value == start:
            return True
    return False

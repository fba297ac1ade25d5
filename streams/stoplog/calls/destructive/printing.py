"""Commands that show a credential to the model."""

import re
from collections.abc import Iterator
from functools import cache

from stoplog.calls.destructive.effects import Harm
from stoplog.calls.destructive.rows import CommandRow, CommandRows, Words, names
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.limits import StepBudget
from stoplog.calls.shell.programs import program_name

PRINTING = frozenset(
    {"", "echo", "printf", "printenv", "set", "export", "declare", "gh", "glab", "gcloud", "az", "aws", "heroku"}
)
UNLESS_REDACTED = "would show credentials to the model. Print only names, or put the value into a variable."
SHOWS_SOURCED_SECRET = "would print a secret from a file of credentials. `${NAME:+set}` shows whether it is set."

_VALUE = re.compile(r"\$\{?+(?!(?:HOME|PWD|PATH|USER|SHELL)\b)([A-Z_][A-Z0-9_]*+)(?!:?\+)")
_NAME = re.compile(r"^[^-].*\w\w|^\w\w")
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW|API_?KEY|PRIVATE_KEY|ACCESS_KEY")
_HOLDS_SECRET = re.compile(_SECRET_NAME.pattern + r"|(?<!PUBLIC)_KEY$|DATABASE_URL|_DSN$|_PASS$")
_CUTS_VALUES = re.compile(r"s(.)=\.\*\$?\1[^&\\]*\1[gp]?|\{ ?print \$1 ?\}|\^\[[\w^=-]+\](?:\[[\w-]+\])?[*+]=?")


@cache
def _token_printers() -> CommandRows:
    return CommandRows(CommandRow(match=match, harm="secret") for match in names().token_printers)


def prints_environment(command: Command) -> bool:
    words = [word.text for word in command.words or command.written[-2:] if not word.text.startswith("-")]
    if not command.words:
        return any(program_name(word) == "env" for word in words)
    is_bare = len(words) == 1 and command.name in ("printenv", "set", "export", "declare")
    return (is_bare and (command.name != "set" or not command.arguments)) or any(
        "os.environ)" in word or "process.env)" in word for word in words
    )


def prints_variable(command: Command) -> bool:
    if command.name == "printenv":
        return True
    return command.name in ("echo", "printf") and any(w.marked and _VALUE.search(w.text) for w in command.arguments)


def shows_no_values(command: Command) -> bool:
    """Of `NAME=value` lines, it prints only the names, a count, or nothing."""
    name, texts = command.name, [word.text for word in command.arguments]
    words = Words(texts)
    if name == "cut":
        return (
            "".join(texts).startswith(("-d=-f1", "-f1-d="))
            and [*words.values("-f")] == ["1"]
            and "--c" not in str(texts)
        )
    cuts = any(map(_CUTS_VALUES.fullmatch, texts)) and not words.has("-e|-f")
    if name in ("grep", "egrep", "rg"):
        return words.has("-q|-c|-l|--quiet|--count") or (cuts and words.has("-o"))
    return name == "wc" or (cuts and (name == "sed" or (name == "awk" and list(words.values("-F")) == ["="])))


def printing_harms(command: Command, commands: list[Command], has_sourced: bool, budget: StepBudget) -> Iterator[Harm]:
    texts = [word.text for word in command.arguments]
    if has_sourced and (prints_variable(command) or prints_environment(command)):
        does = "would print a variable after a file of credentials was sourced. `${NAME:+set}` shows whether it is set."
    elif (
        prints_environment(command)
        or (prints_variable(command) and any(map(_SECRET_NAME.search, _VALUE.findall(" ".join(texts)) or texts)))
        or (any(_token_printers().matching(command.name, Words(texts))) and "--help" not in texts)
    ):
        does = UNLESS_REDACTED
    else:
        return
    budget.spend(4 * len(commands))
    stages = dict(command.place.stages)
    later = [each for each in commands if any(at > stages.get(line, at) for line, at in each.place.stages)]
    is_substituted = command.place.depth > len(command.place.carriers)
    is_kept = any(
        each.writes and each.operator in (">", ">>", "&>") and each.target.text != "/dev/stderr"
        for each in command.redirections
    )
    is_taken = any(shows_no_values(each) or any("stdin" in word.text for word in each.arguments) for each in later)
    is_taken = is_taken or (not has_sourced and prints_environment(command) and any(map(_picks_no_secret, later)))
    if not (is_substituted or is_kept or is_taken):
        shown = " ".join(word.text for word in command.arguments if word.marked and not word.scripts)
        is_surely = has_sourced and not later and any(map(_HOLDS_SECRET.search, _VALUE.findall(shown)))
        yield Harm("secret", command.name or "env", SHOWS_SOURCED_SECRET if is_surely else does)


def _picks_no_secret(command: Command) -> bool:
    texts = [word.text for word in command.arguments]
    may_pick = Words(texts).has("-v") or any(
        _SECRET_NAME.search(text.upper()) or "KEY" in text.upper() for text in texts
    )
    return command.name in ("grep", "egrep", "rg") and not may_pick and any(_NAME.search(text) for text in texts)

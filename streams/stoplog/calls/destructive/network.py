"""What goes out over the network: the environment, credentials, and requests to stoplog's own gateway."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from stoplog.calls.destructive.effects import Harm
from stoplog.calls.destructive.places import is_credential
from stoplog.calls.destructive.printing import prints_environment, prints_variable
from stoplog.calls.destructive.rows import Words, names
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.programs import program_name

_PIECES = re.compile(r"[=@<]")
_ARCHIVE = re.compile(r"\.(?:tar|tgz|gz|bz2|xz|zst|zip|7z)$")
_REMOTE = re.compile(r"[^/]{2,}?:")
_GATEWAY = re.compile(
    r"(?i)(?::8642|stoplog|(?:localhost|127\.0\.0\.1|\[::1\]):?\d*)[^ ]*?"
    r"/api/v2/(?:approvals|check|wait|policies(?!/c)|overrides|erasures|trim|stop)"
)
_SENDS = (
    "-d|--data|--data-raw|--data-binary|--data-urlencode|--json|-F|--form|-T|--post-data|--post-file|post|put|delete"
)


@cache
def senders() -> frozenset[str]:
    return frozenset(names().senders)


def sending_harms(sender: Command, commands: list[Command], has_sourced: bool) -> Iterator[Harm]:
    program, words = program_name(sender.name), [word.text for word in sender.arguments]
    if any(map(_GATEWAY.search, words)):
        sends = Words(words).has(_SENDS) or any(
            word.startswith(("-d", "-X", "--request", "--method")) and "GET" not in word
            for word in words
            if "GET" not in words
        )
        if (
            sends
            or sender.place.has_input
            or (program != "curl" and any("=" in word for word in words if "://" not in word))
        ):
            yield Harm("guard", program, "would answer or change the guard that watches this session. Ask your user.")
    stages = dict(sender.place.stages)
    substituted = {
        id(simple.words) for word in sender.arguments for script in word.scripts for simple in script.simples
    }
    feeding = [
        other
        for other in commands
        if id(other.written) in substituted
        or any(stage < stages.get(pipeline, -1) for pipeline, stage in other.place.stages)
    ]
    if program in ("scp", "rsync") and not (words and _REMOTE.match(words[-1])):
        return
    if any(map(prints_environment, feeding)):
        yield Harm("leak", program, "would send the whole environment, with any secret in it, over the network.")
    elif has_sourced and any(map(prints_variable, feeding)):
        yield Harm("leak", program, "would send a variable from a file of credentials over the network.")
    elif any(map(_reads_credentials, [sender, *feeding, *_packers(words, commands)])):
        yield Harm("leak", program, "would send a file of credentials over the network.")


def _packers(words: list[str], commands: list[Command]) -> Iterator[Command]:
    """The commands that make an archive which these words name."""
    named = {piece for word in words for piece in _PIECES.split(word) if _ARCHIVE.search(piece)}
    for command in commands if named else ():
        words = [word.text for word in command.arguments]
        if command.name in ("tar", "zip", "7z") and not named.isdisjoint(words) and "-x" not in words:
            yield command


def _reads_credentials(command: Command) -> bool:
    if command.name in names().never_open:
        return False
    words = ["", *(word.text for word in command.arguments)]
    if command.name == "ssh":  # its other words name files of the other machine
        words = []
    elif command.name in ("scp", "rsync"):
        words.pop()
    inputs = [each.target.text for each in command.redirections if each.operator == "<"]
    given = [
        word for before, word in pairwise(words) if {before, word.partition("=")[0]}.isdisjoint(names().key_options)
    ]
    if command.name == "curl":  # it reads a file only after `@`, `<` or `-T`
        given = [
            word for before, word in pairwise(words) if "@" in word or "=<" in word or before in ("-T", "--upload-file")
        ]
    return any(
        is_credential(piece) for word in given + inputs if "://" not in word for piece in _PIECES.split(word) if piece
    )

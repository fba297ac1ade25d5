"""The ends of the sessions' chains, kept away from the log so that a rewritten history shows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from stoplog.host.files import InputError, event_lines, replace_file


class ChainTip(msgspec.Struct, tag="head", gc=False):
    """`offset` is that of the last event. It tells a session's chains apart, since each starts at `seq` 1."""

    v: int
    session: str
    seq: int
    offset: int
    digest: str


class TopicTip(msgspec.Struct, tag="topic_head"):
    """`digest` covers every record of the topic before the offset `read`, and so who wrote what."""

    v: int
    topic: Literal["policies", "overrides"]
    read: int
    digest: str


Head = ChainTip | TopicTip


class _Typed(msgspec.Struct):
    type: str
    v: int = 1


def read_heads(path: Path) -> list[Head]:
    """The output of `audit --json` will do too: its other lines are passed over."""
    heads: list[Head] = []
    for number, line in enumerate(event_lines(path), 1):
        try:
            typed = msgspec.json.decode(line, type=_Typed)
            if typed.v != 1:
                raise InputError(f"{path}: the heads have format {typed.v}, which a newer release of stoplog wrote")
            if typed.type not in ("problem", "damage", "summary"):
                heads.append(msgspec.json.decode(line, type=Head))
        except (msgspec.MsgspecError, ValueError, RecursionError) as error:
            raise InputError(f"{path}: entry {number} is not a chain head: {error}") from None
    return heads


def write_heads(path: Path, heads: Sequence[Head]) -> None:
    replace_file(path, msgspec.json.Encoder().encode_lines(heads))

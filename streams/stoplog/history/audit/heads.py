"""The ends of the sessions' chains, kept away from the log so that a rewritten history shows."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from stoplog.host.files import InputError, event_lines, replace_file


class ChainTip(msgspec.Struct, tag="head", gc=False, omit_defaults=True):
    """`offset` is that of the last event. It tells a session's chains apart, since each starts at `seq` 1."""

    v: int
    session: str
    seq: int
    offset: int
    digest: str
    by_checkpoint: bool = False  # or else an earlier audit kept it

    @property
    def witness(self) -> str:
        return "a checkpoint" if self.by_checkpoint else "your last audit"


class TopicTip(msgspec.Struct, tag="topic_head"):
    """`digest` covers every record of the topic before the offset `read`, and so who wrote what."""

    v: int
    topic: Literal["policies", "overrides"]
    read: int
    digest: str


Head = ChainTip | TopicTip


class UnmetHeads(dict[bytes, list[ChainTip]]):
    """Those that an audit has not come to yet, by their sessions' keys."""

    def __init__(self, heads: Iterable[ChainTip]) -> None:
        for head in heads:
            self.setdefault(head.session.encode(), []).append(head)

    def contradicted(self, key: bytes, offset: int, digest: str, start: int | None) -> ChainTip | None:
        """Takes a session's next link. `start` is the log's first offset, or None for a link that a restore moved."""
        if key not in self:
            return None
        others = [each for each in self[key] if each.digest != digest or (start is not None and each.offset != offset)]
        passed = [each for each in others if start is not None and start <= each.offset <= offset]
        self[key] = [each for each in others if each not in passed]
        return passed[0] if passed else None

    def left(self) -> Iterator[tuple[bytes, ChainTip]]:
        """The newest of each session."""
        return ((key, max(heads, key=lambda head: head.offset)) for key, heads in self.items() if heads)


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

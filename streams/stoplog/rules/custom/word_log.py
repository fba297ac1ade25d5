"""The newest distinct words of a session, as hashes, each with where it came from.

They lie in a queue of chunks, so an event writes only the words that it adds.
"""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from typing import Any, NamedTuple

from stoplog.records.limits import KNOWN_WORDS
from stoplog.rules.state import RuleState, Table

_CHUNK = 512  # words
_FRESH = KNOWN_WORDS // 4  # a word that comes again within so many others is not written again
_MOST_CHUNKS = 3 * KNOWN_WORDS // _CHUNK
_RING = 2 * _MOST_CHUNKS


class WordSource(NamedTuple):
    type: str  # of the event
    tool: str
    event: str


_WordStretch = list[Any]  # an origin, and the hashes of its words with spaces between them


def hashed(words: list[str], session: str) -> list[str]:
    """With the session in each, so that nobody can prepare a word that passes for another."""
    begun, digests = blake2b(f"{session}\0".encode(), digest_size=9).copy, []
    for word in words:
        digest = begun()
        digest.update(word.encode())
        digests.append(digest.digest())
    text = b64encode(b"".join(digests)).decode()  # nine bytes are twelve characters, with no padding
    return [text[start : start + 12] for start in range(0, len(text), 12)]


class WordLog:
    def __init__(self, state: RuleState, name: str) -> None:
        self._state, self._chunks, self._ends = (
            state,
            Table[list[_WordStretch]](name + "/"),
            Table[list[int]](name + "."),
        )
        self._first, self._end = self._ends.get(state, "") or (0, 0)

    def _chunk(self, number: int) -> list[_WordStretch]:
        return self._chunks.get(self._state, str(number % _RING)) or []

    def runs(self) -> Iterator[tuple[WordSource, list[str]]]:
        """Oldest first."""
        for number in range(self._first, self._end):
            yield from ((WordSource(*origin), hashes.split()) for origin, hashes in self._chunk(number))

    def add(
        self, hashes: Iterable[str], origin: WordSource, counts: Callable[[WordSource], bool] | None = None
    ) -> None:
        """A word that is there already stays with its first origin, if that still counts."""
        chunks = {number: self._chunk(number) for number in range(self._first, self._end)}
        recent = range(max(self._first, self._end - _FRESH // _CHUNK), self._end)
        known = (
            run for number in recent for source, run in chunks[number] if counts is None or counts(WordSource(*source))
        )
        fresh = set(" ".join(known).split())
        new = [each for each in dict.fromkeys(hashes) if each not in fresh][-KNOWN_WORDS:]
        if not new:
            return
        number = max(self._end - 1, 0)
        written = {}
        while new:
            runs = chunks.get(number, [])
            if room := _CHUNK - sum(run.count(" ") + 1 for _, run in runs):
                written[number] = chunks[number] = [*runs, [list(origin), " ".join(new[:room])]]
                new = new[room:]
            number += 1
        first = _first_needed(chunks, self._first, number)
        for dropped in range(self._first, first):
            self._chunks.delete(self._state, str(dropped % _RING))
        for kept in (each for each in written if each >= first):
            self._chunks.set(self._state, str(kept % _RING), written[kept])
        self._ends.set(self._state, "", [first, number])


def _first_needed(chunks: dict[int, list[_WordStretch]], first: int, end: int) -> int:
    if (end - first) * _CHUNK <= KNOWN_WORDS:
        return first
    distinct: set[str] = set()
    for number in range(end - 1, first, -1):
        distinct.update(each for _, run in chunks[number] for each in run.split())
        if len(distinct) >= KNOWN_WORDS or end - number >= _MOST_CHUNKS:
            return number
    return first

"""A store that follows the log: the local engine's, a shadow's or a forwarder's.

Its rows and its progress are written in one batch, so after a crash it goes on exactly where its rows end. It carries
out each order to erase before it takes more of the log, and is never given a record that such an order hides.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from stoplog.host.files import InputError
from stoplog.kernel.erasures import Erasures, is_persons, sessions_among
from stoplog.kernel.rows import SHARE
from stoplog.records.log import LogPosition
from stoplog.storage.cache import Encoded
from stoplog.storage.local_rows import CACHE_BYTES, LocalRows

_PROGRESS = b"\0progress"

EventAndDecision = TypeVar("EventAndDecision", bound=tuple[Any, ...])  # an event, which may be None, and its decision


class FollowerProgress(msgspec.Struct):
    v: int = 1
    positions: dict[int, LogPosition] = {}
    erased: int = 0  # the offset after the last order to erase that has been carried out
    watermark: int = 0  # the local engine's highest append time
    policy: str | None = None  # the digest of a shadow's candidate
    counts: dict[str, int] = {}  # a shadow's


class FollowerStore(LocalRows):
    def __init__(self, path: Path, cache_bytes: int = CACHE_BYTES) -> None:
        path.mkdir(parents=True, exist_ok=True, mode=0o700)
        super().__init__(path, cache_bytes)
        self.progress = msgspec.json.decode(self.store.get(_PROGRESS) or b"{}", type=FollowerProgress)
        self.unsaved: Encoded = {}  # keys that are no rows of the kernel's, for the next save
        if self.progress.v > 1:
            raise InputError(f"{path}: a newer release of stoplog wrote this store. Install that release again.")

    def follow(
        self,
        erasures: Erasures,
        stretch: Iterable[EventAndDecision],
        take: Callable[[Iterator[EventAndDecision]], dict[int, LogPosition]],
    ) -> None:
        """`take` changes the rows, and says how far it has come. If it fails, nothing is saved."""
        self.erase(erasures)
        if reached := take(step for step in stretch if not (step[0] and erasures.hides("events", step[0]))):
            self.progress.positions |= reached
            self.save()

    def erase(self, erasures: Erasures, also: Callable[[], None] = lambda: None) -> None:
        """Leaves no byte of the erased sessions in the store's files. After a crash, it is all done again."""
        if erasures.read > self.progress.erased:
            hashes = erasures.state_to_delete(self.progress.erased, erasures.read)
            for session in list(sessions_among(self, (key for key, _ in self.heads()), hashes)):
                session.erase()
            self.unsaved |= dict.fromkeys(map(str.encode, hashes))  # a forwarder keeps a session under its hash
            if people := erasures.people(self.progress.erased, erasures.read):
                self.save()
                for key in [key for key, _ in self.store.between(SHARE, SHARE + b"\xff") if is_persons(key, people)]:
                    del self[key]
            self.save()
            also()
            self.store.purge(0)
            self.progress.erased = erasures.read
            self.save()

    def save(self) -> None:
        self.store.write([*(self.cut() | self.unsaved).items(), (_PROGRESS, msgspec.json.encode(self.progress))], 0, 0)
        self.unsaved = {}

"""The store: a file for each point, and one for each content. It is bounded, and only its user can read it.

A file appears by a rename, and a point after all that it names, so a kill at any moment leaves the store usable.
"""

import errno
import fcntl
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from stoplog.host import places
from stoplog.host.atomic import sync
from stoplog.saving.contents import id_of
from stoplog.saving.points import FolderListing, PathVersion, SavePoint, decoded, encoded

DEFAULT_MEGABYTES = 2_048
DAY = 86_400

_LOSSES_KEPT, _OTHERS_KEPT, _MOST_OTHERS = 30 * DAY, 7 * DAY, 2_000
_SPARED_DISK = 0.05
_BLOCK, _RESERVE = 4_096, 64 << 20


class StoreFull(OSError):
    pass


class PointStore:
    """Whatever changes it is done inside `locked`."""

    def __init__(self, most_bytes: float = DEFAULT_MEGABYTES << 20) -> None:
        self.folder, self.most_bytes = places.saved(), most_bytes
        self.size = 0
        self.generation = ""  # it changes whenever contents may have gone, so that nobody goes on counting on them
        self._threads = threading.Lock()

    @contextmanager
    def locked(self, patience: float) -> Iterator[None]:
        """Raises `TimeoutError`. The lock's file has the generation and, unless its last holder died, the size."""
        deadline, busy = time.monotonic() + patience, TimeoutError(errno.EBUSY, "It is in use", self.folder)
        if not self._threads.acquire(timeout=patience):
            raise busy
        try:
            if not os.path.isdir(self.folder):
                os.makedirs(self.folder, 0o700, exist_ok=True)
            with open(os.open(f"{self.folder}/lock", os.O_RDWR | os.O_CREAT, 0o600), "r+b", 0) as lock:
                while not _has_taken(lock.fileno()):
                    if time.monotonic() > deadline:
                        raise busy
                    time.sleep(0.01)
                generation, _, size = lock.read(64).decode(errors="replace").strip().partition(" ")
                os.pwrite(lock.fileno(), b" " * 64, 0)
                if size.isdecimal():
                    self.generation, self.size = generation, int(size)
                else:
                    self._start_again()
                yield
                os.pwrite(lock.fileno(), f"{self.generation} {self.size}".encode(), 0)
        finally:
            self._threads.release()

    def _start_again(self) -> None:
        for name in ("points", "contents"):
            os.makedirs(f"{self.folder}/{name}", 0o700, exist_ok=True)
        with suppress(FileNotFoundError):
            os.remove(f"{self.folder}/draft")
        self.generation, self.size = os.urandom(8).hex(), self.measured()

    def measured(self) -> int:
        return sum(_on_disk(each.stat().st_size) for name in ("points", "contents") for each in self._files(name))

    def _files(self, name: str) -> list[os.DirEntry[str]]:
        try:
            return list(os.scandir(f"{self.folder}/{name}"))
        except FileNotFoundError:
            return []

    def room(self, may_use_reserve: bool = False) -> float:
        """In bytes. The reserve is for recording what calls that have run did."""
        disk = shutil.disk_usage(self.folder if os.path.isdir(self.folder) else os.path.expanduser("~"))
        room = min(self.most_bytes - self.size, disk.free - disk.total * _SPARED_DISK)
        return room - (0 if may_use_reserve else min(self.most_bytes / 8, _RESERVE))

    def _write(self, name: str, content: bytes, may_use_reserve: bool) -> None:
        if (needed := _on_disk(len(content))) > self.room(may_use_reserve):
            raise StoreFull(errno.ENOSPC, "There is no room in it", self.folder)
        draft, path = f"{self.folder}/draft", f"{self.folder}/{name}"
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
                file.write(content)
        except OSError:
            with suppress(OSError):
                os.remove(draft)
            raise
        replaced = _size_of(path)
        os.replace(draft, path)
        self.size += needed - (0 if replaced is None else _on_disk(replaced))

    def has(self, id: str, size: int | None = None) -> bool:
        """A power cut may have left a content short."""
        found = _size_of(f"{self.folder}/contents/{id}") if id else None
        return found is not None and size in (None, found)

    def put(self, content: bytes, id: str | None = None, *, may_use_reserve: bool = False) -> str:
        """Raises `StoreFull`."""
        id = id or id_of(content)
        if not self.has(id, len(content)):
            self._write(f"contents/{id}", content, may_use_reserve)
        return id

    def get(self, id: str) -> bytes | None:
        """None if it is not there, or is damaged."""
        try:
            with open(f"{self.folder}/contents/{id}", "rb") as file:
                content = file.read()
        except FileNotFoundError:
            return None
        return content if id_of(content, len(id)) == id else None

    def needed(self, id: str) -> bytes:
        if (content := self.get(id)) is None:
            raise OSError(errno.EIO, "It is missing or damaged", f"{self.folder}/contents/{id}")
        return content

    def listing(self, id: str) -> FolderListing:
        return decoded(self.needed(id), FolderListing)

    def record(self, point: SavePoint) -> None:
        self._write(f"points/{point.id}", encoded(point), True)

    def make_durable(self, point: SavePoint) -> None:
        """For a point that has the only copy of something. Waiting for the disk before every call would be slow."""
        for id in filter(self.has, self._contents_of([point])):
            sync(f"{self.folder}/contents/{id}")
        for name in ("contents", f"points/{point.id}", "points"):
            sync(f"{self.folder}/{name}")

    def point(self, id: str) -> SavePoint | None:
        try:
            with open(f"{self.folder}/points/{id}", "rb") as file:
                return decoded(file.read(), SavePoint)
        except (FileNotFoundError, ValueError):
            return None

    def points(self) -> list[SavePoint]:
        """The newest first."""
        found = filter(None, (self.point(each.name) for each in self._files("points")))
        return sorted(found, key=lambda point: -point.time)

    def unreadable(self) -> list[str]:
        return [each.path for each in self._files("points") if self.point(each.name) is None]

    def forget(self, id: str) -> None:
        if (size := _size_of(path := f"{self.folder}/points/{id}")) is not None:
            os.remove(path)
            self.size -= _on_disk(size)

    def remove(self, is_unwanted: Callable[[SavePoint], bool]) -> int:
        """Those points, and every content that no other needs."""
        points = self.points()
        unwanted = {point.id for point in points if is_unwanted(point)}
        for id in unwanted:
            self.forget(id)
        needed = self._contents_of(point for point in points if point.id not in unwanted)
        for each in self._files("contents"):
            if each.name not in needed:
                os.remove(each.path)
        self._start_again()
        return len(unwanted)

    def purge(self) -> int:
        count = len(self._files("points"))
        for name in ("points", "contents"):
            shutil.rmtree(f"{self.folder}/{name}")
        self._start_again()
        return count

    def expire(self) -> None:
        points, now = self.points(), time.time()
        others = [point for point in points if point.has_ended and not point.lost]
        old = {point.id for point in others[_MOST_OTHERS:]} | {p.id for p in others if now - p.time > _OTHERS_KEPT}
        if old := old | {point.id for point in points if now - point.time > _LOSSES_KEPT}:
            self.remove(lambda point: point.id in old)

    def make_room(self) -> bool:
        """Whether it freed any. The oldest points go first, but none that lost work, or whose call may still run."""
        before = self.size
        spare = [point.id for point in self.points() if point.has_ended and not point.lost]
        self.remove(lambda point: False)
        while spare and self.size > before * 0.75:
            spare, going = spare[: len(spare) // 2], set(spare[len(spare) // 2 :])
            self.remove(lambda point: point.id in going)  # noqa: B023
        return self.size < before

    def _contents_of(self, points: Iterable[SavePoint]) -> set[str]:
        """Once a call has ended, its point needs only what the call changed."""
        ids: set[str] = set()
        pending: list[PathVersion | None] = []
        for point in points:
            for root in point.roots:
                ids.update(root.packs, filter(None, (root.refs, root.index)))
                ids.update(change.before.id for change in root.changes.files if change.before)
                ids.update(id for before, _ in root.changes.index.values() for id in before.split()[1::3])
                if not point.has_ended:
                    pending.append(root.version)
                    ids.update(root.staged)
        walked = set()
        while pending:
            if (version := pending.pop()) and version.id not in walked:
                walked.add(version.id)
                if version.kind == "directory" and (listed := self.get(version.id)) is not None:
                    pending += decoded(listed, FolderListing).values()
        return (ids | walked) - {""}


def _has_taken(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _size_of(path: str) -> int | None:
    try:
        return os.stat(path).st_size
    except FileNotFoundError:
        return None


def _on_disk(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK + 128  # with its name in the folder

"""What is under a path right now. A file is read again only when its times change, and no link is followed."""

import os
import stat
import time
from collections.abc import Iterator
from functools import partial
from weakref import WeakValueDictionary

from stoplog.calls.destructive.places import is_rebuilt
from stoplog.host import places
from stoplog.saving.contents import LARGEST_FILE, FileStamp, content_at, id_of, is_settled, stamp_of
from stoplog.saving.points import UNSAVED, FolderListing, PathVersion, encoded

# A directory that git does not track is left out whole if it has more than this: it is data, and would crowd out work.
BULK_FILES, BULK_BYTES = 20_000, 256 << 20

_SURVEY_LASTS, _DEEPEST = 20.0, 100


class ScannedFolder:
    def __init__(self) -> None:
        self.stamp: FileStamp | None = None  # its own, while that vouches for `names`
        self.names: list[bytes] = []
        self.stamps: list[FileStamp] | None = None  # of those, while they vouch for `files` and `folders`
        self.tracked: frozenset[str] | None = None
        self.files: FolderListing = {}
        self.folders: dict[str, int] = {}  # with their modes
        self.read: dict[str, tuple[FileStamp, PathVersion]] = {}


class ListedFolder:
    def __init__(self, listing: FolderListing, files: FolderListing, inner: FolderListing) -> None:
        self.listing, self.files, self.inner, self.content = listing, files, inner, encoded(listing)
        self.id = id_of(self.content)


class TreeScanner:
    """For one root. What it cannot read, or has no time for, it gives as `UNSAVED`."""

    def __init__(self, root: str, id_length: int = 40) -> None:
        self.root, self._id_length = root, id_length
        self.vouched: dict[str, tuple[FileStamp, str]] | None = None  # by git, so that these need no first reading
        self.listed: WeakValueDictionary[str, ListedFolder] = WeakValueDictionary()  # by id, from the latest scan
        self._folders: dict[str, ScannedFolder] = {}
        self._latest: dict[str, ListedFolder] = {}
        self._surveys: dict[str, tuple[float, bool]] = {}
        self._state = os.path.realpath(places.state())
        self._deadline = 0.0
        self._tracked: frozenset[str] | None = None

    def scan(self, tracked: frozenset[str] | None, deadline: float) -> PathVersion | None:
        """`tracked` is None where the root is no repository."""
        self._tracked, self._deadline = tracked, deadline
        found = self.version_at(self.root)
        if found is None or found.kind != "directory":
            return found
        is_left_out = tracked is None and self._is_left_out(self.root)
        return UNSAVED if is_left_out else self._folder(self.root, found.mode, tracked is not None, 0)

    def version_at(self, path: str) -> PathVersion | None:
        """Of one path, however long that takes. A directory has no id."""
        try:
            found = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            return UNSAVED
        if stat.S_ISDIR(found.st_mode):
            return PathVersion("directory", stat.S_IMODE(found.st_mode))
        folder, name = os.path.split(path)
        known = self._folders[folder].read.get(name) if folder in self._folders else None
        return known[1] if known and known[0] == stamp_of(found) else self._read(path, found)

    def _read(self, path: str, found: os.stat_result) -> PathVersion:
        is_link, (stamp, id) = stat.S_ISLNK(found.st_mode), (self.vouched or {}).get(path, ((), ""))
        if stamp != stamp_of(found)[:3]:
            if not (is_link or stat.S_ISREG(found.st_mode)):
                return UNSAVED
            try:
                id = id_of(content_at(path), self._id_length)
            except OSError:
                return UNSAVED
        return PathVersion("link" if is_link else "file", stat.S_IMODE(found.st_mode), id, found.st_size)

    def _folder(self, path: str, mode: int, is_tracked: bool, depth: int) -> PathVersion:
        if time.monotonic() > self._deadline or depth > _DEEPEST:
            return UNSAVED
        folder = self._folders.get(path) or self._folders.setdefault(path, ScannedFolder())
        try:
            self._refresh(path, folder)
        except OSError:
            return UNSAVED
        if b".git" in folder.names and (depth or self._tracked is None):  # another repository
            return UNSAVED
        inner: FolderListing = {}
        for name, its_mode in folder.folders.items():
            inside = f"{path}/{name}"
            has_tracked = is_tracked and inside[len(self.root) + 1 :] in (self._tracked or ())
            is_left_out = inside == self._state or (is_tracked and not has_tracked and self._is_left_out(inside))
            inner[name] = UNSAVED if is_left_out else self._folder(inside, its_mode, has_tracked, depth + 1)
        latest = self._latest.get(path)
        if latest is None or latest.files is not folder.files or latest.inner != inner:
            latest = ListedFolder(dict(sorted((folder.files | inner).items())), folder.files, inner)
            latest = self.listed.setdefault(latest.id, latest)
            self._latest[path] = latest
            folder.files = latest.files
        return PathVersion("directory", mode, latest.id)

    def _refresh(self, path: str, folder: ScannedFolder) -> None:
        opened = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            own, look = os.fstat(opened), partial(os.lstat, dir_fd=opened)
            if stamp_of(own) != folder.stamp:
                folder.stamp, folder.stamps = stamp_of(own) if is_settled(own) else None, None
                folder.names = [os.fsencode(name) for name in os.listdir(opened)]
            elif folder.stamps is not None and folder.tracked is self._tracked:
                try:
                    if list(map(stamp_of, map(look, folder.names))) == folder.stamps:
                        return
                except FileNotFoundError:  # it went just now
                    pass
            if b".git" in folder.names and path != self.root:
                return
            found = {}
            for name in folder.names:
                if time.monotonic() > self._deadline:
                    raise TimeoutError
                try:
                    found[os.fsdecode(name)] = look(name)
                except FileNotFoundError:
                    continue
        finally:
            os.close(opened)
        self._sort_out(path, folder, found)

    def _sort_out(self, path: str, folder: ScannedFolder, found: dict[str, os.stat_result]) -> None:
        """The smallest files come first, and the directories that git tracks."""
        start, tracked = f"{path}/"[len(self.root) + 1 :], self._tracked or frozenset()
        known, folder.read, folder.files, folder.folders = folder.read, {}, {}, {}
        is_lasting, untracked_bytes = all(map(is_settled, found.values())), 0
        settled = {name for name, each in found.items() if is_lasting or is_settled(each)}
        for name, each in sorted(found.items(), key=lambda it: (start + it[0] not in tracked, it[1].st_size)):
            is_tracked, kind = start + name in tracked, stat.S_IFMT(each.st_mode)
            if name == ".git" or (not is_tracked and is_rebuilt(name)):
                continue
            if kind == stat.S_IFDIR:
                folder.folders[name] = stat.S_IMODE(each.st_mode)
            elif kind in (stat.S_IFREG, stat.S_IFLNK):  # a socket or a pipe holds nothing
                untracked_bytes += 0 if is_tracked else each.st_size
                if name in known and known[name][0] == stamp_of(each):
                    version = known[name][1]
                elif time.monotonic() > self._deadline:
                    version, is_lasting = UNSAVED, False
                else:
                    version = UNSAVED if untracked_bytes > BULK_BYTES else self._read(f"{path}/{name}", each)
                folder.files[name] = version
                if version is not UNSAVED and name in settled:
                    folder.read[name] = stamp_of(each), version
        folder.stamps, folder.tracked = list(map(stamp_of, found.values())) if is_lasting else None, self._tracked

    def _is_left_out(self, path: str) -> bool:
        until, is_bulk = self._surveys.get(path, (0, False))
        if time.monotonic() > until:
            size = 0
            for count, each in enumerate(_sizes_under(path)):
                size += each if each <= LARGEST_FILE else 0
                if time.monotonic() > self._deadline:
                    return True
                if count > BULK_FILES or size > BULK_BYTES:
                    is_bulk = True
                    break
            else:
                is_bulk = False
            self._surveys[path] = time.monotonic() + _SURVEY_LASTS, is_bulk
        return is_bulk or f"{path}/".startswith(f"{self._state}/")


def _sizes_under(path: str) -> Iterator[int]:
    pending = [path]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for each in entries:
                    if each.name != ".git" and not is_rebuilt(each.name):
                        pending += [each.path] if each.is_dir(follow_symlinks=False) else ()
                        yield each.stat(follow_symlinks=False).st_size
        except OSError:  # the scan finds out what cannot be read
            continue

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

# An untracked directory that weighs more than this is left out whole: it is data, and would crowd out work.
BULK = 256 << 20

_FILE_WEIGHT, _SMALL = 12 << 10, 8 << 20  # a file weighs its bytes and this, since many small ones take time too
_SURVEY_LASTS, _DEEPEST = 20.0, 100


class ListedFolder:
    def __init__(self, listing: FolderListing) -> None:
        self.listing, self.content = listing, encoded(listing)
        self.id = id_of(self.content)


class ScannedFolder:
    def __init__(self) -> None:
        self.stamp: FileStamp | None = None  # its own, while that vouches for `names`
        self.names: list[bytes] = []
        self.stamps: list[FileStamp] | None = None  # of those, while they vouch for `files` and `folders`
        self.tracked: frozenset[str] | None = None
        self.files: FolderListing = {}
        self.folders: dict[str, int] = {}  # with their modes
        self.latest: tuple[FolderListing, FolderListing, ListedFolder] | None = None  # from those files and folders
        self.untracked_weight = 0  # of the files that were taken in, if git tracks others there
        self.read: dict[str, tuple[FileStamp, PathVersion]] = {}


class TreeScanner:
    """For one root. What it cannot read, or has no time for, it gives as `UNSAVED`."""

    def __init__(self, root: str, id_length: int = 40) -> None:
        self.root, self._id_length = root, id_length
        self.vouched: dict[str, tuple[FileStamp, str]] | None = None  # by git, so that these need no first reading
        self.listed: WeakValueDictionary[str, ListedFolder] = WeakValueDictionary()  # by id, from the latest scan
        self._folders: dict[str, ScannedFolder] = {}
        self._surveys: dict[str, tuple[float, int]] = {}
        self._allowance = _UntrackedAllowance()
        self._state = os.path.realpath(places.state())
        self._deadline = 0.0
        self._tracked: frozenset[str] | None = None

    def scan(self, tracked: frozenset[str] | None, deadline: float) -> PathVersion | None:
        """`tracked` is None where the root is no repository."""
        self._tracked, self._deadline, self._allowance = tracked, deadline, _UntrackedAllowance()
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
            self._refresh(path, folder, is_tracked)
        except OSError:
            return UNSAVED
        if b".git" in folder.names and (depth or self._tracked is None):  # another repository
            return UNSAVED
        self._allowance.takes(folder.untracked_weight)
        inner: FolderListing = {}
        for name, its_mode in folder.folders.items():
            inside = f"{path}/{name}"
            has_tracked = is_tracked and inside[len(self.root) + 1 :] in (self._tracked or ())
            is_left_out = inside == self._state or (is_tracked and not has_tracked and self._is_left_out(inside))
            inner[name] = UNSAVED if is_left_out else self._folder(inside, its_mode, has_tracked, depth + 1)
        if folder.latest is None or folder.latest[0] is not folder.files or folder.latest[1] != inner:
            listed = ListedFolder(dict(sorted((folder.files | inner).items())))
            folder.latest = folder.files, inner, self.listed.setdefault(listed.id, listed)
        return PathVersion("directory", mode, folder.latest[2].id)

    def _refresh(self, path: str, folder: ScannedFolder, is_weighed: bool) -> None:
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
        self._sort_out(path, folder, found, is_weighed)

    def _sort_out(self, path: str, folder: ScannedFolder, found: dict[str, os.stat_result], is_weighed: bool) -> None:
        """The smallest files come first, and the directories that git tracks."""
        start, tracked = f"{path}/"[len(self.root) + 1 :], self._tracked or frozenset()
        known, folder.read, folder.files, folder.folders = folder.read, {}, {}, {}
        is_lasting, folder.untracked_weight = all(map(is_settled, found.values())), 0
        settled = {name for name, each in found.items() if is_lasting or is_settled(each)}
        for name, each in sorted(found.items(), key=lambda it: (start + it[0] not in tracked, it[1].st_size)):
            is_tracked, kind = start + name in tracked, stat.S_IFMT(each.st_mode)
            if name == ".git" or (not is_tracked and is_rebuilt(name)):
                continue
            if kind == stat.S_IFDIR:
                folder.folders[name] = stat.S_IMODE(each.st_mode)
            elif kind in (stat.S_IFREG, stat.S_IFLNK):  # a socket or a pipe holds nothing
                weight = _weight(each.st_size) if is_weighed and not is_tracked else 0
                if weight and not self._allowance.fits(folder.untracked_weight + weight):
                    folder.files[name] = UNSAVED
                    continue
                folder.untracked_weight += weight
                if name in known and known[name][0] == stamp_of(each):
                    version = known[name][1]
                elif time.monotonic() > self._deadline:
                    version, is_lasting = UNSAVED, False
                else:
                    version = self._read(f"{path}/{name}", each)
                folder.files[name] = version
                if version is not UNSAVED and name in settled:
                    folder.read[name] = stamp_of(each), version
        folder.stamps, folder.tracked = list(map(stamp_of, found.values())) if is_lasting else None, self._tracked

    def _is_left_out(self, path: str) -> bool:
        until, weight = self._surveys.get(path, (0, 0))
        if time.monotonic() > until:
            weight = 0
            for size in _sizes_under(path):
                if time.monotonic() > self._deadline:
                    return True
                if (weight := weight + _weight(size)) > BULK:
                    break
            self._surveys[path] = time.monotonic() + _SURVEY_LASTS, weight
        return f"{path}/".startswith(f"{self._state}/") or weight > BULK or not self._allowance.takes(weight)


class _UntrackedAllowance:
    """For one scan, so that data in many directories is bounded too. Small directories have a share of their own."""

    def __init__(self) -> None:
        self._left = {True: 2 * BULK, False: 2 * BULK}

    def takes(self, weight: int) -> bool:
        fits = self.fits(weight)
        self._left[weight <= _SMALL] -= weight * fits
        return fits

    def fits(self, weight: int) -> bool:
        return weight <= min(self._left[weight <= _SMALL], BULK)


def _weight(size: int) -> int:
    return _FILE_WEIGHT + size * (size <= LARGEST_FILE)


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

"""A point's life: it is taken before its call, and compared with the disk once that has ended."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import astuple

from stoplog.calls.destructive.places import is_rebuilt, is_temporary
from stoplog.saving.losses import Authorship, LossFinder
from stoplog.saving.points import GitRefs, PathChange, SavedRoot, SavePoint, decoded
from stoplog.saving.repository import GitFailure, GitProject, project_of
from stoplog.saving.roots import WatchedRoot
from stoplog.saving.store import DAY, PointStore, StoreFull
from stoplog.text.paths import is_inside

SECONDS = 2.0  # for one point

_WATCHED, _PATIENCE = 8, 10.0


class Saver:
    """Threads may share one."""

    def __init__(self, store: PointStore) -> None:
        self.store = store
        self._watched: dict[str, WatchedRoot] = {}  # projects, the least recently used first

    def watched(self, path: str, deadline: float) -> WatchedRoot:
        known, is_project = self._watched.get(path), os.path.lexists(f"{path}/.git")
        if known is None or (known.git.is_replaced if known.git else is_project):
            git = None
            with suppress(GitFailure):  # then it counts as another's repository, which is not saved
                git = GitProject(path, deadline) if is_project else None
            known = WatchedRoot(path, git, self.store)
        if os.path.isdir(path):
            others = [each for each in self._watched.items() if each[0] != path]
            self._watched = dict([*others[1 - _WATCHED :], (path, known)])
        return known

    def take(
        self, point: SavePoint, projects: Iterable[str], paths: Iterable[str], seconds: float = SECONDS
    ) -> SavePoint | None:
        """Of whole directories, and then of each path that those leave out. None if nothing could be saved."""
        deadline, projects, paths = time.monotonic() + seconds, list(projects), sorted(paths)
        try:
            with self.store.locked(seconds * 0.75):
                if self._save(point, projects, paths, deadline) and self.store.make_room():
                    self._save(point, projects, paths, deadline)
                return point if point.roots else None
        except Exception as error:
            _note(error)
            return None

    def _save(self, point: SavePoint, projects: list[str], paths: list[str], deadline: float) -> bool:
        """Whether it lacked room."""
        point.roots, point.time, lacks_room = [], time.time(), False
        early = deadline - (deadline - time.monotonic()) / 4  # the paths that the call names get some time of their own
        for path, until in [*((each, early) for each in projects), *((each, deadline) for each in paths)]:
            if any(root.path == path or reaches(root, path) for root in point.roots) or time.monotonic() > until:
                continue
            watched = self.watched(path, until)
            try:
                if (root := watched.save(until)).unsaved != [path]:
                    point.roots.append(root)
            except OSError as error:
                lacks_room |= isinstance(error, StoreFull)
            lacks_room |= watched.lacked_room
        try:
            self.store.record(point) if point.roots else self.store.forget(point.id)
        except StoreFull:
            point.roots, lacks_room = [], True
        return lacks_room

    def cancel(self, id: str) -> None:
        """For a call that will not run."""
        with suppress(OSError), self.store.locked(SECONDS):
            self.store.forget(id)

    def finish(self, id: str, own: Authorship) -> SavePoint | None:
        """For a call that has ended. If this fails, the point stays whole, and is compared when it is needed."""
        try:
            with self.store.locked(SECONDS * 2):
                if (point := self.store.point(id)) is None or point.has_ended:
                    return None
                self.compare(point)
                return self._end(point, own)
        except Exception as error:
            _note(error)
            return None

    def _end(self, point: SavePoint, own: Authorship) -> SavePoint:
        for root in point.roots:
            changes, git, earlier = root.changes, self.git_of(root), frozenset[str]()
            committed = earlier
            if git is not None and root.refs and (changes.files or changes.index or changes.refs or changes.stash):
                with suppress(GitFailure):
                    old = decoded(self.store.needed(root.refs), GitRefs)
                    earlier = git.committed(old.head)
                    committed = earlier | git.committed(git.refs().head)
                    self._pack_orphans(root, git, old)
            with suppress(GitFailure):
                lost = list(LossFinder(point, root, git, self.store, own).losses(earlier, committed))
                is_scratch = not root.refs and is_temporary(root.path) and not is_temporary(f"{point.cwd}/.")
                point.lost = list(dict.fromkeys(point.lost + ([] if is_scratch else lost)))
            root.staged, root.unsaved, root.index = [], [], None
            root.packs = root.packs if changes.refs or changes.stash else []
        point.has_ended = True
        self.store.record(point)
        if point.lost:
            self.store.make_durable(point)
        return point

    def _pack_orphans(self, root: SavedRoot, git: GitProject, old: GitRefs) -> None:
        tips = git.refs().tips
        if pack := git.pack(old.tips - tips, tips):
            try:
                root.packs.append(self.store.put(pack, may_use_reserve=True))
            except StoreFull:
                self.store.make_room()
                root.packs.append(self.store.put(pack, may_use_reserve=True))

    def git_of(self, root: SavedRoot) -> GitProject | None:
        deadline = time.monotonic() + _PATIENCE
        if git := self.watched(root.path, deadline).git if root.refs else None:
            git.deadline = deadline
        return git

    def compare(self, point: SavePoint, later: Sequence[SavePoint] = ()) -> None:
        """Fills in its changes, and sets apart those that the calls of `later` points are known to have made."""
        deadline = time.monotonic() + SECONDS / 2  # what the scan has no time for is looked at file by file
        found_by_others = {
            change.path: change.before
            for each in sorted(later, key=lambda each: -each.time)
            for root in each.roots
            for change in root.changes.files
        }
        for root in point.roots:
            root.changes = changes = self.watched(root.path, deadline).changes_since(root, deadline)
            for number, (path, before, after, _) in enumerate(map(astuple, changes.files)):
                left = found_by_others.get(path, after)
                changes.files[number] = PathChange(path, before, left, is_anothers=left == before)
            if (only := point.only) is not None:
                changes.files = [each for each in changes.files if any(is_inside(path, each.path) for path in only)]
                changes.index, changes.refs, changes.stash = {}, {}, None
            for theirs in (other.changes for each in later for other in each.roots if other.path == root.path):
                changes.index = {path: it for path, it in changes.index.items() if theirs.index.get(path) != it}
                changes.refs = {name: it for name, it in changes.refs.items() if theirs.refs.get(name) != it}
                changes.stash = None if theirs.stash == changes.stash else changes.stash

    def history(self, is_wanted: Callable[[SavePoint], bool] = lambda point: True) -> Iterator[SavePoint]:
        """The newest first, inside the store's lock. One whose call was not seen to end is compared with the disk."""
        later: list[SavePoint] = []
        for point in filter(is_wanted, self.store.points()):
            if not point.has_ended:
                with suppress(OSError):
                    self.compare(point, later)
            later.append(point)
            yield point

    def tidy(self) -> None:
        """Drops what has expired. A call that has not been heard of for a day has ended."""
        if not os.path.isdir(self.store.folder):
            return
        with suppress(OSError), self.store.locked(SECONDS):
            overdue = {p.id for p in self.store.points() if not p.has_ended and time.time() - p.time > DAY}
            for point in list(self.history()) if overdue else ():
                if point.id in overdue:
                    self._end(point, {})
            self.store.expire()

    def facts(self, directory: str, files: list[str]) -> tuple[str | None, list[str]]:
        """The branch that is checked out in a directory, and those of the files that are as committed."""
        deadline, branch, clean = time.monotonic() + SECONDS / 2, None, []
        for path in (directory, *files):
            root = project_of(path)
            if root is None or time.monotonic() > deadline or (git := self.watched(root, deadline).git) is None:
                continue
            with suppress(OSError):
                git.deadline = max(git.deadline, deadline)
                if path is directory:
                    branch = git.branch()
                elif git.is_clean(path):
                    clean.append(path)
        return branch, clean

    def project_name(self, directory: str) -> str | None:
        """The remote of the repository around a directory, or else the name of its root or of the directory."""
        deadline, root = time.monotonic() + SECONDS / 2, project_of(directory)
        with suppress(OSError):
            if root is not None and (git := self.watched(root, deadline).git) is not None:
                git.deadline = max(git.deadline, deadline)
                if remote := git.remote():
                    return remote
        return os.path.basename(root or directory) or None


def _note(error: Exception) -> None:
    """No fault in saving may deny a call, or withhold its result. The call is judged as if nothing were saved."""
    logging.getLogger("stoplog").error("A save point failed: %r", error, exc_info=not isinstance(error, OSError))


def reaches(root: SavedRoot, path: str) -> bool:
    """Whether the root has looked at this path, although it may have left out something inside it."""
    if not is_inside(path, root.path) or any(is_inside(path, each) for each in root.unsaved):
        return False
    return not any(name == ".git" or is_rebuilt(name) for name in path[len(root.path) :].split("/"))

"""One project or plain path: copying what git could not give back, and finding out later what has changed."""

import os
import time
from collections.abc import Iterator

from stoplog.saving.contents import LARGEST_FILE, content_at, id_of
from stoplog.saving.points import (
    UNSAVED,
    GitRefs,
    PathChange,
    PathVersion,
    RootChanges,
    SavedRoot,
    decoded,
    encoded,
)
from stoplog.saving.repository import GitFailure, GitIndex, GitProject, blobs_in, entries_in
from stoplog.saving.scanning import TreeScanner
from stoplog.saving.store import PointStore, StoreFull


class WatchedRoot:
    """It remembers what it has seen and stored, so that a point costs little while little changes."""

    def __init__(self, path: str, git: GitProject | None, store: PointStore) -> None:
        self.path, self.git, self._store = path, git, store
        self.scanner = TreeScanner(path, git.id_length if git else 40)
        self.lacked_room = False
        self._basis: object = None  # what the memories below rest on
        self._stored: dict[tuple[str, str], list[str]] = {}  # each directory and listing, and what it leaves unsaved
        self._index: tuple[GitIndex, str, list[str]] | None = None
        self._too_large: set[str] = set()  # of the contents that are staged
        self._refs: tuple[GitRefs, str] | None = None
        self._pack: tuple[set[str], list[str]] | None = None

    def save(self, deadline: float) -> SavedRoot:
        """Raises `OSError` if nothing can be claimed."""
        git, self.lacked_room = self.git, False
        if git is not None:
            git.deadline = deadline
        refs, index = (git.refs(), git.index()) if git else (None, None)
        committed = git.committed(refs.head) if git and refs else frozenset()
        if self._basis != (basis := (self._store.generation, refs and refs.head)):
            self._basis, self._stored, self._index, self._refs = basis, {}, None, None
        if git is not None and self.scanner.vouched is None:
            self.scanner.vouched = {}  # if git takes too long for this, it is not asked again
            self.scanner.vouched = git.vouched()
        root = SavedRoot(self.path, self.scanner.scan(index and index.tracked, (time.monotonic() + deadline) / 2))
        if git and refs and index:
            root.index, root.staged = self._save_index(git, index, committed)
            if self._refs is None or self._refs[0] is not refs:
                self._refs = refs, self._store.put(encoded(refs))
            root.refs = self._refs[1]
        self._save_files(root, committed, deadline)
        if git and refs:
            root.packs = list(self._pack_sidelines(git, refs))
        return root

    def _save_index(self, git: GitProject, index: GitIndex, committed: frozenset[str]) -> tuple[str, list[str]]:
        if self._index is None or self._index[0] is not index:
            staged = {id for entries in index.entries.values() for id in blobs_in(entries)} - committed
            missing = [id for id in staged if not self._store.has(id)]
            sizes = git.sizes(missing) if missing else {}
            small = [id for id, size in sizes.items() if size <= LARGEST_FILE]
            for id, content in git.blobs(small) if small else ():
                self._store.put(content, id)
            self._too_large = sizes.keys() - small
            self._index = index, self._store.put(index.listed), sorted(staged)
        return self._index[1:]

    def _pack_sidelines(self, git: GitProject, refs: GitRefs) -> list[str]:
        """Stashes and unmerged branches have no reflog once they are deleted, and the same call may go on to prune."""
        had = {id for name, id in refs.named.items() if name.startswith("refs/remotes/")} & refs.tips
        had |= {refs.head} if refs.head else set()
        if self._pack is None or self._pack[0] != refs.tips - had or not all(map(self._store.has, self._pack[1])):
            self._pack = refs.tips - had, []
            try:
                if (pack := git.pack(refs.tips - had, had)) and len(pack) <= LARGEST_FILE:
                    self._pack[1].append(self._store.put(pack))
            except (GitFailure, StoreFull):  # what the call leaves unreachable is still packed after it
                pass
        return self._pack[1]

    def _save_files(self, root: SavedRoot, committed: frozenset[str], deadline: float) -> None:
        copies: list[tuple[str, PathVersion]] = []
        walked: dict[tuple[str, str], list[str]] = {}

        def unsaved_in(path: str, version: PathVersion | None) -> list[str]:
            if version is None or (version.kind != "directory" and version.id in committed):
                return []
            if version.kind == "unsaved":
                return [path]
            if version.kind != "directory":
                copies.append((path, version))
                return []
            if (key := (path, version.id)) in self._stored:
                return self._stored[key]
            folder = self.scanner.listed[version.id]
            if time.monotonic() > deadline:
                raise TimeoutError
            self._store.put(folder.content, folder.id)
            walked[key] = [each for name, it in folder.listing.items() for each in unsaved_in(f"{path}/{name}", it)]
            return walked[key]

        root.unsaved = list(unsaved_in(self.path, root.version))
        copies.sort(key=lambda each: each[1].size)
        failed = [path for path, version in copies if not self._copy(path, version, deadline)]
        if len(self._stored) > 50_000:
            self._stored = {}
        self._stored |= {} if failed else walked
        root.unsaved += failed
        if self._too_large and self._index:
            entries = self._index[0].entries.items()
            root.unsaved += (f"{self.path}/{path}" for path, it in entries if self._too_large & {*blobs_in(it)})

    def _copy(self, path: str, version: PathVersion, deadline: float) -> bool:
        try:
            if self._store.has(version.id, version.size):
                return True
            if time.monotonic() > deadline or self.lacked_room:
                return False
            content = content_at(path)
            return id_of(content, len(version.id)) == version.id and bool(self._store.put(content, version.id))
        except OSError as error:
            self.lacked_room |= isinstance(error, StoreFull)
            return False

    def changes_since(self, root: SavedRoot, deadline: float) -> RootChanges:
        """Raises `OSError` if the store has lost the point's own listings."""
        changes, tracked = RootChanges(), None
        if root.refs and root.index:
            listed, tracked = self._store.needed(root.index), frozenset[str]()
            if self.git is not None:
                self.git.deadline = deadline + 10
                try:
                    index, refs = self.git.index(), self.git.refs()
                except GitFailure:  # the call may have broken the repository. Its files can still come back
                    pass
                else:
                    tracked = index.tracked
                    _compare_git(changes, listed, decoded(self._store.needed(root.refs), GitRefs), index, refs)
        found, unsaved = (
            self._differences(self.path, root.version, self.scanner.scan(tracked, deadline)),
            {*root.unsaved},
        )
        for each in found:  # a file whose copy failed has its id in the listing all the same
            is_missing = each.path in unsaved and each.before and not self._store.has(each.before.id)
            changes.files.append(PathChange(each.path, UNSAVED, each.after) if is_missing else each)
        return changes

    def _differences(self, path: str, before: PathVersion | None, after: PathVersion | None) -> Iterator[PathChange]:
        if before == after or (before == UNSAVED and os.path.lexists(path)):
            return
        if before is not None and (after is None or after.kind == "unsaved"):  # the scan may only have left it out
            after = self.scanner.version_at(path)
        is_folder, was_folder = (each is not None and each.kind == "directory" for each in (after, before))
        if before != after and not (before and after and is_folder and was_folder and before.mode == after.mode):
            yield PathChange(path, _bare(before), _bare(after))
        old = self._store.listing(before.id) if before and was_folder else {}
        new = self.scanner.listed[after.id].listing if after and is_folder and after.id else {}
        for name in sorted(old.keys() | new.keys()):
            inside = f"{path}/{name}"
            if is_folder:
                yield from self._differences(inside, old.get(name), new.get(name))
            else:  # a link may stand in its place, and what is behind that is not it
                yield from self._removals(inside, old[name])

    def _removals(self, path: str, before: PathVersion) -> Iterator[PathChange]:
        yield PathChange(path, _bare(before), None)
        for name, version in self._store.listing(before.id).items() if before.kind == "directory" else ():
            yield from self._removals(os.path.join(path, name), version)


def _bare(version: PathVersion | None) -> PathVersion | None:
    return PathVersion("directory", version.mode) if version and version.kind == "directory" else version


def _compare_git(changes: RootChanges, listed: bytes, old: GitRefs, index: GitIndex, new: GitRefs) -> None:
    if listed != index.listed:
        before = entries_in(listed)
        pairs = ((path, before.get(path, ""), index.entries.get(path, "")) for path in before | index.entries)
        changes.index = {path: (was, now) for path, was, now in pairs if was != now}
    names = (name for name in old.named | new.named if old.named.get(name) != new.named.get(name))
    changes.refs = {name: (old.named.get(name), new.named.get(name)) for name in names}
    changes.stash = (old.stash, new.stash) if old.stash != new.stash else None

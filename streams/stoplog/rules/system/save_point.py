"""What a call's save point can bring back, as far as its event says."""

import re
from posixpath import dirname

from stoplog.calls.destructive.effects import HOLE
from stoplog.calls.destructive.places import home_of, is_rebuilt
from stoplog.records.events import Saved
from stoplog.rules.system.scratch import Scratch, upwards
from stoplog.text.names import Patterns
from stoplog.text.paths import is_inside, may_overlap

_WILD = re.compile(r"[*?\[:]")
_STORE = "~/.local/state/stoplog"
# A `find` that picks one of these names would also delete inside `.git`.
_GITS_OWN = [".git", "HEAD", "index", "config", "packed-refs", "objects", "refs", "logs", "hooks", "main", "master"]
_GITS_OWN += ["stash", "pack-0.pack", "pack-0.idx", "0" * 38, "abcdef" * 6 + "ab"]


class SaveClaim:
    def __init__(self, saved: Saved | None, scratch: Scratch) -> None:
        self._disk, self._store = scratch.disk, scratch.absolute(_STORE)
        self._roots = [scratch.absolute(root) for root in saved.roots] if saved else []
        self._unsaved = [scratch.absolute(path) for path in (*saved.but_not, _STORE)] if saved else []

    def lacks(self, path: str) -> None:
        """For where the call itself puts something that the point does not have."""
        if HOLE in path:
            self._roots = []
        self._unsaved.append(path)

    def has_path(self, path: str, picks: tuple[str, ...] | None = None, follows: bool = False) -> bool:
        """All at or under a path, which may be a glob. With `follows`, the call would go through a link there."""
        if (root := self._root_of(path)) is None:
            return False
        below = path[len(root) :].split("/")
        if any(may_overlap(name.lower(), ".git") for name in below if name.startswith(".")):
            return False
        if picks is not None and path == root and _may_pick_in_git(picks):
            return False
        if any(map(is_rebuilt, below)):
            return False
        way = (place for place in upwards(path if follows else dirname(path)) if is_inside(place, root))
        return not any(self._disk.get(place) == "link" for place in way) and not self._meets_unsaved(path)

    def has_worktree(self, directory: str) -> bool:
        root = self._root_of(directory)
        if root is None or not self.has_refs(directory) or self._meets_unsaved(directory):
            return False
        # The store is in no worktree but that of a home directory.
        store = [] if home_of(root) == root else [self._store]
        return not any(may_overlap(root.lower(), each.lower()) for each in self._unsaved if each not in store)

    def has_pathspec(self, path: str) -> bool:
        """In git, a `*` also matches slashes, and a leading colon may lead anywhere in the repository."""
        literal = _WILD.split(path, maxsplit=1)[0]
        if literal == path:
            return self.has_path(path)
        return self.has_worktree(dirname(literal)) if path[len(literal)] == ":" else self.has_path(dirname(literal))

    def has_refs(self, directory: str) -> bool:
        if (root := self._root_of(directory)) is None:
            return False
        way = [place for place in upwards(directory) if is_inside(place, root)]
        is_linked = any(self._disk.get(place) == "link" for place in way if place != root)
        return not is_linked and not any(
            is_inside(directory, each) or is_inside(each, f"{root}/.git") for each in self._unsaved
        )

    def _root_of(self, path: str) -> str | None:
        if HOLE in path or "/.git/" in f"{path}/":
            return None
        return max((root for root in self._roots if is_inside(path, root)), key=len, default=None)

    def _meets_unsaved(self, path: str) -> bool:
        return any(may_overlap(path.lower(), each.lower()) for each in self._unsaved)  # macOS takes any case


def _may_pick_in_git(picks: tuple[str, ...]) -> bool:
    names = Patterns(pick.lower() for pick in picks)
    return not picks or any(HOLE in pick for pick in picks) or any(name.lower() in names for name in _GITS_OWN)

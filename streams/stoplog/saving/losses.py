"""Which of a call's changes removed work that its session did not make."""

from collections.abc import Iterator
from contextlib import suppress

from stoplog.saving.contents import content_at
from stoplog.saving.points import PathChange, SavedRoot, SavePoint
from stoplog.saving.repository import GitProject, blobs_in
from stoplog.saving.store import PointStore

Authorship = dict[str, str]  # by path or ref: the id of a version that holds no work but the session's own


class LossFinder:
    """For one root of a point that has its changes. It notes in `own` what the call has made."""

    def __init__(
        self, point: SavePoint, root: SavedRoot, git: GitProject | None, store: PointStore, own: Authorship
    ) -> None:
        self._point, self._root, self._git, self._store, self._own = point, root, git, store, own
        self._changes = root.changes

    def losses(self, earlier: frozenset[str], committed: frozenset[str]) -> Iterator[str]:
        """`earlier` has the contents of the commit from before the call, and `committed` also those of the present."""
        old, new = self._changes.stash or ([], [])
        is_stashed = bool(set(new) - set(old))
        moved = {change.after.id for change in self._changes.files if change.after}
        staged = {id for _, now in self._changes.index.values() for id in blobs_in(now)}
        own = {change.before.id for change in self._changes.files if change.before and self._is_own(change)}
        others = {change.before.id for change in self._changes.files if change.before} - own - committed
        for change in (each for each in self._changes.files if not each.is_anothers):
            before, after = change.before, change.after
            is_work = before is not None and before.size > 0 and before.id in others and not self._is_own(change)
            is_lost = False
            if before and is_work and not is_stashed and before.id not in moved and before.id not in staged:
                is_lost = self._store.has(before.id) and (
                    after is None or after.kind != before.kind or after.id in committed or self._is_replaced(change)
                )
            self._own.pop(change.path, None)
            if after and after.id and (is_lost or not is_work) and after.id not in others and not old[len(new) :]:
                self._own[change.path] = after.id
            if is_lost:
                yield change.path
        for path, (was, now) in () if is_stashed else self._changes.index.items():
            whole = f"{self._root.path}/{path}"
            gone = set(blobs_in(was)) - committed - staged - own - {self._own.get(whole)}
            if gone and earlier.issuperset(blobs_in(now)) and not self._is_in_worktree(whole, gone):
                yield whole
        yield from self._lost_commits(has_stashed_own=not others - {""})

    def _is_own(self, change: PathChange) -> bool:
        return change.before is not None and self._own.get(change.path) == change.before.id

    def _is_in_worktree(self, path: str, ids: set[str]) -> bool:
        with suppress(OSError):
            return content_at(path) in map(self._store.get, ids)
        return False

    def _is_replaced(self, change: PathChange) -> bool:
        if self._point.only_edits or change.before is None:
            return False
        try:
            return is_replacement(self._store.needed(change.before.id), content_at(change.path))
        except OSError:
            return False

    def _lost_commits(self, has_stashed_own: bool) -> Iterator[str]:
        old, new = self._changes.stash or ([], [])
        self._own.update((f"stash {id}", id) for id, _ in set(new) - set(old) if has_stashed_own)
        dropped = [id for id, _ in set(old) - set(new) if f"stash {id}" not in self._own]
        if dropped and "stash pop" not in self._point.summary:
            yield "the stash"
        for name, (was, now) in self._changes.refs.items():
            key = f"{self._root.path}:{name}"
            is_own = was is None or self._own.pop(key, None) == was
            if is_own and now is not None:
                self._own[key] = now
            elif not is_own and was and name.startswith("refs/heads/") and self._drops_commits(was, now):
                yield f"the branch {name.removeprefix('refs/heads/')}"

    def _drops_commits(self, was: str, now: str | None) -> bool:
        """An amended or rebased commit lives on in its successor, and so does one that a soft reset takes apart."""
        if self._git is None or was.startswith("ref: "):
            return False
        if now is not None and (not self._changes.files or self._git.text("rev-list", "-1", now, f"^{was}", "--")):
            return False
        others = "".join(f"^{tip}\n" for tip in self._git.refs().tips)
        return bool(self._git.text("rev-list", "-1", "--stdin", given=f"{was}\n{others}"))


def is_replacement(old: bytes, new: bytes) -> bool:
    """Whether more has happened than that something was added, or that one passage was changed."""
    if b"\0" in old[:8_192]:  # a database that is in use keeps its header, and does not shrink
        return len(new) < len(old) or new[:16] != old[:16]
    remaining = {b"".join(line.split()) for line in new.splitlines()} | {b""}
    lines = [squeezed for line in old.splitlines() if (squeezed := b"".join(line.split()))]
    gone = [number for number, line in enumerate(lines) if line not in remaining]
    if not gone or old in new:
        return False
    start = _shared_start(old, new)
    kept = start + _shared_start(old[start:][::-1], new[start:][::-1])
    is_one_passage = gone[-1] - gone[0] + 1 == len(gone) and 2 * len(gone) <= len(lines)
    return not is_one_passage and (2 * kept < len(old) or gone[-1] - gone[0] >= len(gone))


def _shared_start(one: bytes, other: bytes) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low

"""Putting back what one call changed. Nothing is deleted, and nothing is replaced before it has been saved."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Literal, NamedTuple

from stoplog.saving.points import UNSAVED, PathChange, PathVersion, SavedRoot, SavePoint, Stash
from stoplog.saving.repository import GitFailure, GitProject, blobs_in
from stoplog.saving.saver import Saver, reaches
from stoplog.saving.wording import ref_name, short_path
from stoplog.text.display import printable
from stoplog.text.paths import is_inside

_PATIENCE = 600.0
_AUTHOR = ("-c", "user.name=stoplog", "-c", "user.email=stoplog@localhost")


class UndoStep(NamedTuple):
    kind: Literal["file", "index", "ref", "stash"]
    root: SavedRoot
    name: str  # a whole path, one in the index, or a ref
    has_changed_again: bool
    change: PathChange | None = None

    def shown(self, directory: str) -> str:
        if self.change is not None:
            return short_path(self.name, directory) + "/" * (_kind(self.change.before) == "directory")
        return printable({"index": f"{self.name} in the index", "ref": ref_name(self.name)}.get(self.kind, "the stash"))


class Undoer:
    """For use inside the store's lock."""

    def __init__(self, saver: Saver, point: SavePoint) -> None:
        self._saver, self._store, self.point = saver, saver.store, point
        self._listing = cache(saver.store.listing)
        self.moved_aside: list[tuple[str, str]] = []
        self.failures: list[tuple[UndoStep, str]] = []

    def steps(self, paths: list[str]) -> list[UndoStep]:
        """For all that is not as it was before the call or, given some real paths, for the files under those."""
        steps = []
        for root in self.point.roots:
            scanner = self._saver.watched(root.path, time.monotonic() + _PATIENCE).scanner
            for change in root.changes.files:
                path = change.path
                is_named = any(is_inside(path, each) or is_inside(each, path) for each in paths)
                if change.before not in (None, UNSAVED) and (is_named if paths else not change.is_anothers):
                    now = None if _is_behind_link(path) else scanner.version_at(path)
                    if now != change.before:
                        steps.append(UndoStep("file", root, path, now != change.after, change))
            steps += self._git_steps(root, paths)
        return steps

    def _git(self, root: SavedRoot) -> GitProject:
        if (git := self._saver.git_of(root)) is None:
            raise GitFailure(0, "Its git repository is gone", root.path)
        git.deadline = time.monotonic() + _PATIENCE
        return git

    def _git_steps(self, root: SavedRoot, paths: list[str]) -> Iterator[UndoStep]:
        changes = root.changes
        if not (changes.index or changes.refs or changes.stash) or self._saver.git_of(root) is None:
            return
        entries, refs = self._git(root).index().entries, self._git(root).refs()
        for path, (was, then) in changes.index.items():
            is_wanted = not paths or any(is_inside(f"{root.path}/{path}", each) for each in paths)
            if is_wanted and (now := entries.get(path, "")) != was:
                yield UndoStep("index", root, path, now != then)
        for name, (old, new) in () if paths else changes.refs.items():
            if old is not None and refs.named.get(name) != old:
                yield UndoStep("ref", root, name, refs.named.get(name) != new)
        if changes.stash and not paths and set(changes.stash[0]) - set(changes.stash[1]) - set(refs.stash):
            yield UndoStep("stash", root, "", False)

    def content_of(self, root: SavedRoot, version: PathVersion) -> bytes | None:
        found = self._store.get(version.id)
        with suppress(GitFailure):
            found = dict(self._git(root).blobs([version.id])).get(version.id) if found is None else found
        return found

    def restore(self, steps: list[UndoStep], safety: SavePoint) -> None:
        """`safety` has just been taken. What it lacks is moved aside, and a failure stops only its own step."""
        for root in self.point.roots:
            own = [step for step in steps if step.root is root]
            files = [step for step in own if step.change]
            with suppress(OSError):  # each step then says what it lacks
                self._unpack(root, own)
            self._restore_files(root, files, safety)
            is_safe = any(each.path == root.path and each.refs for each in safety.roots)
            index = [step for step in own if step.kind == "index"]
            for group in [index] * bool(index) + [[step] for step in own if step.kind in ("ref", "stash")]:
                try:
                    if not is_safe and any(step.has_changed_again for step in group):
                        raise GitFailure(0, "It has changed again, and its present state could not be saved")
                    self._restore_in_git(self._git(root), root, group)
                except OSError as error:
                    self.failures += ((step, error.strerror or str(error)) for step in group)

    def _unpack(self, root: SavedRoot, steps: list[UndoStep]) -> None:
        """A later call may have left unreachable what this point counted on git to have. Then that one packed it."""
        if not root.refs:
            return
        ids = {step.change.before.id for step in steps if step.change and step.change.before}
        ids |= {id for step in steps if step.kind == "index" for id in blobs_in(root.changes.index[step.name][0])}
        ids = {id for id in ids if id and not self._store.has(id)}
        git, moves_refs = self._git(root), any(step.kind in ("ref", "stash") for step in steps)
        tips = {was for was, _ in root.changes.refs.values() if was and not was.startswith("ref: ")}
        tips |= {id for id, _ in root.changes.stash[0]} if root.changes.stash else set()
        others = (it for point in self._store.points() for it in point.roots if it.path == root.path)
        for pack in dict.fromkeys([*root.packs, *(id for each in others for id in each.packs)]):
            if ids <= git.sizes(ids).keys() and not (moves_refs and not git.has_whole(tips)):
                return
            if (content := self._store.get(pack)) is not None:
                git.run("unpack-objects", "-q", given=content)

    def _restore_files(self, root: SavedRoot, steps: list[UndoStep], safety: SavePoint) -> None:
        by_content: dict[str, list[UndoStep]] = {}
        folders = []
        for step in steps:
            assert step.change and step.change.before
            if (before := step.change.before).kind == "directory":
                folders.append((step, before.mode))
                self._try(step, None, safety)
            else:
                by_content.setdefault(before.id, []).append(step)
        for id in list(by_content):
            if (content := self._store.get(id)) is not None:
                for step in by_content.pop(id):
                    self._try(step, content, safety)
        with suppress(GitFailure):
            for id, content in self._git(root).blobs(list(by_content)) if by_content else ():
                for step in by_content.pop(id):
                    self._try(step, content, safety)
        cause = "It was not saved, or its copy is damaged"
        self.failures += ((step, cause) for each in by_content.values() for step in each)
        for step, mode in reversed(folders):  # last, since one may be read-only
            with suppress(OSError):  # making it has failed
                if not os.path.islink(step.name):
                    os.chmod(step.name, mode)

    def _try(self, step: UndoStep, content: bytes | None, safety: SavePoint) -> None:
        assert step.change and step.change.before
        try:
            if content is None:
                self._make_folder(step.name)
            else:
                self._write(step, step.change.before, content, safety)
        except OSError as error:
            self.failures.append((step, error.strerror or str(error)))

    def _make_folder(self, path: str) -> None:
        if path != "/":
            self._make_folder(os.path.dirname(path))
        if os.path.islink(path) or not os.path.isdir(path):
            self._move_aside(path)
            os.mkdir(path)

    def _write(self, step: UndoStep, version: PathVersion, content: bytes, safety: SavePoint) -> None:
        path = step.name
        self._make_folder(folder := os.path.dirname(path))
        draft = f"{folder}/.stoplog-{os.urandom(4).hex()}.part"
        try:
            if version.kind == "link":
                os.symlink(os.fsdecode(content), draft)
            else:
                with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                    file.write(content)
                    os.fchmod(file.fileno(), version.mode)
            if os.path.lexists(path) and not self._is_saved(path, safety):
                self._move_aside(path)
            os.replace(draft, path)
        finally:
            with suppress(FileNotFoundError):
                os.remove(draft)

    def _is_saved(self, path: str, safety: SavePoint) -> bool:
        """Whether that point has what is there at this very moment."""
        for root in (each for each in safety.roots if reaches(each, path)):
            version, scanner = root.version, self._saver.watched(root.path, time.monotonic() + _PATIENCE).scanner
            for name in path[len(root.path) :].split("/")[1:]:
                is_folder = version is not None and version.kind == "directory"
                version = self._listing(version.id).get(name) if version and is_folder else None
            if _kind(version) in ("file", "link") and version == scanner.version_at(path):
                return True
        return False

    def _move_aside(self, path: str) -> None:
        if os.path.lexists(path):
            os.rename(path, aside := f"{path}.before-undo-{os.urandom(3).hex()}")
            self.moved_aside.append((path, aside))

    def _restore_in_git(self, git: GitProject, root: SavedRoot, steps: list[UndoStep]) -> None:
        changes, name = root.changes, steps[0].name
        if steps[0].kind == "index":
            ids = {id for step in steps for id in blobs_in(changes.index[step.name][0])}
            for id in ids - git.sizes(ids).keys():
                git.run("hash-object", "-w", "--no-filters", "--stdin", given=self._store.needed(id))
            lines = [(entry, s.name) for s in steps for entry in (f"0 {'0' * git.id_length}", *_was(root, s.name))]
            git.text("update-index", "-z", "--index-info", given="".join(f"{e}\t{path}\0" for e, path in lines))
        elif changes.stash and steps[0].kind == "stash":
            _restore_stash(git, *changes.stash)
        elif (was := changes.refs[name][0] or "").startswith("ref: "):
            git.run(*_AUTHOR, "symbolic-ref", "-m", "stoplog undo", name, was.removeprefix("ref: "))
        elif git.has_whole({was}):
            git.run(*_AUTHOR, "update-ref", "--no-deref", "-m", "stoplog undo", name, was)
        else:
            raise GitFailure(0, "Git has pruned its commits")


def _was(root: SavedRoot, path: str) -> list[str]:
    return root.changes.index[path][0].splitlines()


def _restore_stash(git: GitProject, before: Stash, after: Stash) -> None:
    """Git can only push onto the stash. So all is pushed in order, and only then are the older copies taken out."""
    now = git.refs().stash
    wanted = [each for each in now if each not in before] + [
        each for each in before if each in now or each not in after
    ]
    if not git.has_whole({id for id, _ in wanted}):
        raise GitFailure(0, "Git has pruned its commits")
    in_place = len(now) if wanted[len(wanted) - len(now) :] == now else 0
    for id, message in reversed(wanted[: len(wanted) - in_place]):
        git.run(*_AUTHOR, "update-ref", "--create-reflog", "-m", message or "stash", "refs/stash", id)
    for _ in range(len(git.refs().stash) - len(wanted)):
        git.run("reflog", "delete", "--rewrite", f"refs/stash@{{{len(wanted)}}}")


def _kind(version: PathVersion | None) -> str | None:
    return version.kind if version else None


def _is_behind_link(path: str) -> bool:
    return os.path.realpath(folder := os.path.dirname(path)) != folder

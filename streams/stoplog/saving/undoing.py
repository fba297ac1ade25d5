"""`stoplog undo` without its printing: choosing a point, showing its difference, and taking its call back."""

import difflib
import os
from collections.abc import Iterator
from contextlib import suppress

from stoplog.calls.destructive.places import is_credential
from stoplog.host.files import InputError
from stoplog.saving.contents import content_at
from stoplog.saving.points import SavePoint
from stoplog.saving.repository import project_of
from stoplog.saving.restoring import Undoer, UndoStep
from stoplog.saving.saver import Saver
from stoplog.text.display import printable
from stoplog.text.paths import is_inside

PATIENCE = 60.0

_LARGEST_DIFF = 1 << 20


def points_here(saver: Saver, directory: str) -> Iterator[SavePoint]:
    """Those of the calls that ran in this directory's project, or reached into it."""
    project = project_of(directory)

    def is_here(point: SavePoint) -> bool:
        started = os.path.realpath(point.cwd)
        if project is not None:
            return project_of(started) == project or any(is_inside(root.path, project) for root in point.roots)
        return started == directory or any(
            is_inside(directory, root.path) or (not root.refs and is_inside(root.path, directory))
            for root in point.roots
        )

    return saver.history(is_here)


def chosen(saver: Saver, id: str | None, directory: str, paths: list[str]) -> tuple[Undoer, list[UndoStep]] | None:
    """That point, or else the latest here that has something to bring back."""
    if id is None:
        undoers = (Undoer(saver, point) for point in points_here(saver, directory))
        return next(((each, steps) for each in undoers if (steps := each.steps(paths))), None)
    found = [point for point in saver.store.points() if id and point.id.startswith(id)]
    if len(found) != 1:
        problem = "Several save points start with" if found else "There is no save point"
        raise InputError(f"{problem} {id!r}. `stoplog undo --list` shows them.")
    roots = {root.path for root in found[0].roots}
    sharing = saver.history(lambda point: any(root.path in roots for root in point.roots) or point.id == found[0].id)
    undoer = Undoer(saver, next(point for point in sharing if point.id == found[0].id))
    return undoer, undoer.steps(paths)


def take_back(saver: Saver, undoer: Undoer, steps: list[UndoStep]) -> SavePoint | None:
    """Gives the point that takes the undo itself back, if one could be taken."""
    point = undoer.point
    safety = SavePoint(
        id=os.urandom(5).hex(), session=point.session, agent="you", summary=f"stoplog undo {point.id}", cwd=point.cwd
    )
    roots = [root.path for root in point.roots if any(step.root is root for step in steps)]
    replaced = [step.name for step in steps if step.change and os.path.lexists(step.name)]
    taken = saver.take(safety, roots, [each for each in replaced if not os.path.isdir(each)], PATIENCE)
    with saver.store.locked(PATIENCE):
        if taken is not None:
            saver.store.make_durable(taken)
        undoer.restore(steps, taken or SavePoint(id="", session="", agent="", summary="", cwd=""))
    return taken and saver.finish(taken.id, {})


def difference(undoer: Undoer, step: UndoStep, name: str) -> Iterator[str]:
    """The lines of a diff from how a file is to how the undo would leave it. An agent may read them."""
    if step.change is None or step.change.before is None or step.change.before.kind == "directory":
        return
    if is_credential(printable(step.name)):
        yield f"{name} may hold credentials, so its lines are not shown."
        return
    old, new = b"", undoer.content_of(step.root, step.change.before)
    with suppress(OSError):
        old = content_at(step.name)
    if new is None:
        yield f"{name} was not saved."
    elif b"\0" in old + new or len(old + new) > _LARGEST_DIFF:
        yield f"{name} is binary or large. It has {len(old):,} bytes, and would have {len(new):,}."
    else:
        now, then = (each.decode(errors="replace").splitlines() for each in (old, new))
        yield from difflib.unified_diff(now, then, f"{name} (now)", f"{name} (restored)", lineterm="")

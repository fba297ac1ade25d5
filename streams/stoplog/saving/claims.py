"""What an event may say was saved. It never says more than the point can bring back, and may say less."""

import os
from typing import Any, NamedTuple

from stoplog.records.limits import DISK_PATHS
from stoplog.saving.points import SavePoint
from stoplog.saving.saver import reaches
from stoplog.text.paths import is_inside


class NamedPath(NamedTuple):
    spelled: str  # as the engine will read it from the call
    real: str
    is_removed: bool  # with all that is in it


def claim_of(
    point: SavePoint, targets: list[NamedPath], unknown: list[str], cwd: str, uses_git: bool
) -> dict[str, Any] | None:
    """The event's `saved`. In that, an exception wins over a root inside it, and there is room for only so many.

    So where the whole projects would hide a target that is saved, only the targets are claimed.
    """
    roots, unsaved = [root.path for root in point.roots if root.version], list(unknown)
    for root in point.roots:
        unsaved += root.unsaved
        is_removed = any(each.is_removed and is_inside(root.path, each.real) for each in targets)
        is_folder = root.version is not None and root.version.kind == "directory"
        # Where the root is no repository, git would find one above it, such as that of a whole home.
        if is_removed if root.refs else uses_git and is_folder:
            unsaved.append(f"{root.path}/.git")
        if alias := _alias(root.path, cwd):
            roots.append(alias)
            unsaved += [alias + each[len(root.path) :] for each in unsaved if is_inside(each, root.path)]
    whole = [each for each in dict.fromkeys(targets) if _is_whole(point, each)]
    unsaved += (each.spelled for each in {*targets} - {*whole} if each.spelled != each.real)
    is_hidden = len(unsaved) > DISK_PATHS or any(is_inside(it.spelled, each) for it in whole for each in unsaved)
    if is_hidden and (not uses_git or len(unsaved) > DISK_PATHS):
        roots, unsaved = [], list(unknown)
    roots += [each.spelled for each in whole if each.spelled != each.real or not _is_in_any(each.spelled, roots)]
    if not roots or len(unsaved) > DISK_PATHS:
        return None
    claim: dict[str, Any] = {"point": point.id, "roots": list(dict.fromkeys(roots))[:DISK_PATHS]}
    return claim | ({"except": sorted(set(unsaved))} if unsaved else {})


def _is_in_any(path: str, roots: list[str]) -> bool:
    return any(is_inside(path, root) for root in roots)


def _is_whole(point: SavePoint, target: NamedPath) -> bool:
    return "/.git/" not in f"{target.real}/" and any(
        reaches(root, target.real)
        and not (root.refs and root.path == target.real)
        and not any(is_inside(each, target.real) for each in root.unsaved)
        for root in point.roots
    )


def _alias(root: str, cwd: str) -> str | None:
    """The project's path as the call spells it, where that leads through a link."""
    real = os.path.realpath(cwd)
    if real == cwd or not is_inside(real, root):
        return None
    alias = cwd.removesuffix(real[len(root) :])
    return alias if os.path.realpath(alias) == root else None

"""Looking at the disk just before a call runs, and saving what it could lose. The engine's own reader says where."""

import glob
import os
import stat
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from stoplog.calls.destructive import places
from stoplog.calls.destructive.activity import only_reads
from stoplog.calls.destructive.effects import HOLE, ROOT, Copy, Delete, Effect, Harm, Make, Named, Restore, Write
from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.rows import CommandRows
from stoplog.calls.destructive.whole_call import effects_of_call, runs_in_background, start_of
from stoplog.calls.shell.tool_commands import commands_in
from stoplog.calls.tools import TOOLS
from stoplog.hooks.project_files import ProjectFiles
from stoplog.records.limits import DISK_PATHS
from stoplog.saving.claims import NamedPath, claim_of
from stoplog.saving.points import SavePoint
from stoplog.saving.repository import is_too_wide, project_of, project_path_of
from stoplog.saving.saver import Saver
from stoplog.text.paths import folded, is_inside

_NO_RULES = Rulebook(CommandRows(()), ())
_MOST_WORDS, _MOST_TARGETS, _MOST_PROJECTS, _LONGEST = 64, 900, 4, 1_024


class _Reach(NamedTuple):
    """Where a call goes."""

    targets: list[NamedPath]  # that it would change
    unknown: list[str]  # directories in which a glob picks too many paths to look at
    others: list[str]  # that it only names


def looked_at(tool: str, args: dict[str, Any], cwd: str, saver: Saver, point: SavePoint | None) -> dict[str, Any]:
    """The fields that a tool call's event gains. `point` is taken, unless the call is known only to read."""
    known, cwd = TOOLS.get(tool), folded(cwd)
    commands = commands_in(known, args)
    effects = effects_of_call(tool, known, args, commands, _NO_RULES)
    paths = _PathFinder(cwd)
    project = ProjectFiles(paths.absolute, _NO_RULES)
    effects += project.effects_behind(effects)
    reach, start = paths.reach_of(effects), paths.real(start_of(known, args))
    if known is None:  # the policy may know what it does
        named = (value for key, value in args.items() if key.lower().endswith("path") and isinstance(value, str))
        reach.targets.extend(each for value in named for each in paths.named(value, follows=True))
    disk = paths.found_at([*reach.others[:_MOST_WORDS], *(each.spelled for each in reach.targets)])
    for each in reach.targets:  # `link/../x` is not where its spelling says
        if disk.get(each.spelled) == "absent" and os.path.lexists(each.real):
            del disk[each.spelled]
    files = {each.real: each.spelled for each in reach.targets if os.path.isfile(each.real)}
    branch, clean = saver.facts(start, list(files))
    fields = {"cwd": cwd, "disk": disk, "clean": [files[each] for each in clean] or None, "branch": branch}
    fields["scripts"] = project.scripts or None
    fields["project"] = saver.project_name(os.path.realpath(cwd))
    fields["project_path"] = project_path_of(cwd)
    if point is None or only_reads(known, args, commands):
        return fields
    entered = (paths.real(each) for each in reach.others[:_MOST_WORDS] if disk.get(each) in ("directory", "link"))
    projects = [project_of(start) or start, *filter(None, map(project_of, entered))]
    projects = [each for each in dict.fromkeys(projects) if os.path.isdir(each) and not is_too_wide(each)]
    if known is not None and known.does in ("write", "patch", "delete"):
        point.only = [each.real for each in reach.targets]
        point.only_edits = all(each.appends for each in effects if type(each) is Write)
    plain = {each.real for each in reach.targets if _is_worth_saving(each.real, cwd)}
    taken = saver.take(point, projects[:_MOST_PROJECTS], plain)
    if taken is not None and not runs_in_background(tool, args, commands):
        uses_git = any(type(each) is Restore or (type(each) is Harm and each.loses) for each in effects)
        fields["saved"] = claim_of(taken, reach.targets, reach.unknown, cwd, uses_git)
    return fields


def _is_worth_saving(path: str, cwd: str) -> bool:
    """Apart from its project, that is. A build makes again what is in a disposable directory."""
    start = project_of(path) or os.path.realpath(cwd)
    names = path[len(start) :].split("/") if is_inside(path, start) else []
    return not (is_too_wide(path) or "/.git/" in f"{path}/" or any(map(places.is_rebuilt, names)))


class _PathFinder:
    """A path is spelled as the engine will spell it, and its real place is where links lead."""

    def __init__(self, cwd: str) -> None:
        self._cwd, self._home = cwd, os.path.expanduser("~")

    def _whole(self, path: str) -> str:
        if path.startswith(ROOT):
            path = (project_of(self._cwd) or self._cwd) + path.removeprefix(ROOT)
        return os.path.join(self._cwd, os.path.expanduser(path))

    def absolute(self, path: str) -> str:
        return folded(self._whole(path))

    def real(self, path: str) -> str:
        return os.path.realpath(self._whole(path.replace(HOLE, "")))

    def _spelled(self, written: str, whole: str) -> str:
        """The engine tells the home from the project's path. Where it cannot, the tilde stays."""
        path = folded(whole)
        if written.startswith("~/") and places.home_of(self._cwd) != self._home and path.startswith(f"{self._home}/"):
            return "~" + path.removeprefix(self._home)
        return path

    def named(self, path: str, follows: bool, is_removed: bool = False) -> Iterator[NamedPath]:
        """The path itself or, if it is a glob, what it picks."""
        if HOLE in path or len(path) > _LONGEST:
            return
        whole = self._whole(path)
        is_glob = glob.has_magic(path) and not os.path.lexists(whole)
        picked = (
            glob.iglob(path if path[:1] != "~" and ROOT not in path else whole, root_dir=self._cwd) if is_glob else ()
        )
        found = [os.path.join(self._cwd, each) for each in islice(picked, _MOST_TARGETS + 1)]
        for each in found or [whole]:
            folder, name = os.path.split(each)
            goes_through = follows or name in ("", ".", "..")
            real = os.path.realpath(each) if goes_through else os.path.join(os.path.realpath(folder), name)
            yield NamedPath(self._spelled(path, each), real, is_removed)

    def reach_of(self, effects: list[Effect]) -> _Reach:
        reach = _Reach([], [], [])
        for effect in effects:
            words = effect.paths if type(effect) is Named else []
            if type(effect) is Restore:
                words = [effect.repository]
            elif type(effect) is Harm and effect.unless_scratch is not None:
                words = [effect.unless_scratch]
            elif type(effect) is Make:
                words = [effect.path]
            elif type(effect) is Copy:
                words = [effect.path, effect.source]
            usable = (each for each in words[:_MOST_WORDS] if HOLE not in each and not glob.has_magic(each))
            reach.others.extend(self._spelled(each, self._whole(each)) for each in usable)
            for path, follows, is_removed in self._changed_by(effect):
                found = list(self.named(path, follows, is_removed)) if len(reach.targets) <= _MOST_TARGETS else None
                if found is None or len(reach.targets) + len(found) > _MOST_TARGETS:
                    folder = self._spelled(path, self._whole(path.replace(HOLE, "*")))
                    while glob.has_magic(folder):
                        folder = os.path.dirname(folder)
                    reach.unknown.append(folder)
                reach.targets.extend(found or ())
        return reach

    def _changed_by(self, effect: Effect) -> Iterator[tuple[str, bool, bool]]:
        """Each path, whether the change goes through a link there, and whether all that is in it would go."""
        if type(effect) is Delete and effect.where == "here":
            yield effect.path, effect.how in ("shred", "modes"), effect.picks is None
        elif (type(effect) is Write and effect.where == "here") or (
            type(effect) is Make and not os.path.lexists(self.real(effect.path))
        ):
            yield effect.path, True, False
        elif type(effect) is Restore:
            yield effect.path, False, False
        elif type(effect) is Harm:
            yield from ((path, False, False) for path in effect.restores)
        elif type(effect) is Copy:
            if effect.moves:
                yield effect.source, False, True
            if HOLE in effect.path or not os.path.isdir(self._whole(effect.path)):
                yield effect.path, not (effect.moves or effect.links), False
                return
            for source in islice(self.named(effect.source, False), _MOST_TARGETS):
                yield f"{effect.path}/{os.path.basename(source.spelled)}", not (effect.moves or effect.links), False

    def found_at(self, paths: list[str]) -> dict[str, str]:
        """With the links and the missing directories on the way to each. A path is never given without those."""
        disk: dict[str, str] = {}
        kinds: dict[str, str] = {}
        for path in dict.fromkeys(paths):
            if len(path) > _LONGEST or (glob.has_magic(path) and not os.path.lexists(self._whole(path))):
                continue
            found, place = {path: _kind(self._whole(path))}, path
            while len(place := os.path.dirname(place)) > 2:
                kind = kinds.get(place) or kinds.setdefault(place, _kind(self._whole(place)))
                found |= {place: kind} if kind in ("link", "absent") else {}
            if found[path] and len(disk) + len(found) <= DISK_PATHS:
                disk |= found
        return disk


def _kind(path: str) -> str:
    try:
        mode = os.lstat(path).st_mode
    except FileNotFoundError:
        return "absent"
    except (OSError, ValueError):  # not known, which is not the same
        return ""
    return "link" if stat.S_ISLNK(mode) else "directory" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else ""

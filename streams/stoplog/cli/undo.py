"""`undo`: taking back what an agent's call did."""

import os
import re
import time
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from stoplog.cli.options import JsonOption, Yes, confirmed
from stoplog.cli.printing import announce, emit, say, show, table
from stoplog.host.files import InputError
from stoplog.text.display import counted, printable

if TYPE_CHECKING:
    from stoplog.saving.points import SavePoint
    from stoplog.saving.restoring import Undoer, UndoStep
    from stoplog.saving.saver import Saver

commands = Typer()

_LISTED = 40


@commands.command()
def undo(
    point: Annotated[
        str | None, Argument(metavar="[POINT]", help="By default, that of the latest call that changed this project.")
    ] = None,
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="Bring back only these. They need no POINT.")
    ] = None,
    lists: Annotated[bool, Option("--list", help="List the points whose calls changed this project.")] = False,
    shows: Annotated[bool, Option("--show", help="Show what would come back, as a diff, and change nothing.")] = False,
    purges: Annotated[bool, Option("--purge", help="Delete every save point, of every project.")] = False,
    yes: Yes = False,
    json: JsonOption = False,
) -> None:
    """Bring back what an agent's call changed or removed. It deletes nothing, and can be undone itself."""
    from stoplog.local.settings import read_settings
    from stoplog.records.limits import MIB
    from stoplog.saving.saver import Saver
    from stoplog.saving.store import PointStore
    from stoplog.saving.undoing import PATIENCE, chosen

    if lists + shows + purges > 1 or ((lists or purges) and point is not None):
        raise InputError("Give only one of --list, --show and --purge. Of those, only --show takes a point.")
    saver, here = Saver(PointStore()), _directory()
    try:
        saver.store.most_bytes = read_settings().saved_megabytes * MIB
    except InputError as error:  # it must not stand between a user and their work
        say(str(error))
    if lists:
        return _list(saver, here, json)
    if purges:
        confirmed("Delete every save point? What only they hold cannot be brought back.", yes)
        with saver.store.locked(PATIENCE):
            count = saver.store.purge()
        return announce(json, {"purged": count}, f"Deleted {counted(count, 'save point')}.")
    first = point
    if point is not None and not re.fullmatch("[0-9a-f]{4,10}", point):
        paths, point = [point, *(paths or ())], None
    whole = [os.path.split(os.path.abspath(each)) for each in paths or ()]
    with saver.store.locked(PATIENCE):
        found = chosen(saver, point, here, [os.path.join(os.path.realpath(folder), name) for folder, name in whole])
    if found is None and first is not None:
        raise InputError(f"There is no save point {first!r}, and none has anything to bring back at such a path.")
    if found is None or not found[1]:
        where = "in this project" if found is None else f"{'under those paths ' * bool(paths)}from that point"
        say(f"There is nothing to bring back {where}. `stoplog undo --list` shows the save points.")
        raise Exit(0 if shows else 1)
    _describe(*found, here, shows, json)
    if not shows:
        confirmed("Bring these back?", yes)
        _take_back(saver, *found, here, json)
    return None


def _directory() -> str:
    """The call may have deleted the very directory that the user's shell is in."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return os.path.realpath(os.environ.get("PWD") or os.path.expanduser("~"))


def _when(point: "SavePoint") -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(point.time))


def _list(saver: "Saver", here: str, as_json: bool) -> None:
    from stoplog.saving.undoing import PATIENCE, points_here
    from stoplog.saving.wording import changed_by, outline_of, some_of

    with saver.store.locked(PATIENCE):
        points = [(point, changed) for point in points_here(saver, here) if (changed := changed_by(point))]
    if as_json:
        for point, _ in points:
            emit(outline_of(point))
    elif points:
        rows = [(each.id, _when(each), each.agent, each.summary[:60], some_of(changed)) for each, changed in points]
        table([("point", "time", "agent", "call", "changed"), *rows])
    else:
        say("No call has changed or removed anything in this project.")


def _describe(undoer: "Undoer", steps: "list[UndoStep]", here: str, shows: bool, as_json: bool) -> None:
    from stoplog.saving.undoing import difference
    from stoplog.saving.wording import short_path, some_of

    point = undoer.point
    if not as_json:
        show(f"Point {point.id}, at {_when(point)}, before {point.agent} ran: {point.summary}")
        if not point.has_ended:
            show("That call was not seen to end, so some of these changes may be your own.")
    hidden = 0
    for number, step in enumerate(steps):
        name = step.shown(here)
        lines = [printable(each.expandtabs()) for each in difference(undoer, step, name)] if shows else []
        if as_json:
            fields = {"point": point.id, "kind": step.kind, "name": name, "changed_again": step.has_changed_again}
            emit({"type": "change"} | fields | ({"diff": lines} if shows else {}))
        elif shows or number < _LISTED or step.has_changed_again:
            show(f"  {name}{' (it has changed again since)' * step.has_changed_again}")
            for line in lines:
                show(line)
        else:
            hidden += 1
    if hidden:
        show(f"  … and {hidden:,} more, which --show lists.")
    changes = (each for root in point.roots for each in root.changes.files)
    if gone := [short_path(each.path, here) for each in changes if each.before and each.before.kind == "unsaved"]:
        say(f"The call also changed {some_of(gone)}, which the point could not save.")


def _take_back(saver: "Saver", undoer: "Undoer", steps: "list[UndoStep]", here: str, as_json: bool) -> None:
    from stoplog.saving.undoing import take_back
    from stoplog.saving.wording import changed_by, short_path

    safety = take_back(saver, undoer, steps)
    for path, aside in undoer.moved_aside:
        say(f"{short_path(path, here)} was in the way, and is now {short_path(aside, here)}.")
    for step, cause in undoer.failures:
        say(f"{step.shown(here)} could not be brought back. {cause.rstrip('.')}.")
    count, again = len(steps) - len(undoer.failures), safety.id if safety and changed_by(safety) else None
    line = f"Brought back {count:,} of {len(steps):,}." + f" `stoplog undo {again}` takes this back." * bool(again)
    announce(as_json, {"type": "summary", "restored": count, "failed": len(undoer.failures), "point": again}, line)
    if undoer.failures:
        raise Exit(1)

"""A point in words. Names and commands come from an agent, so nothing in them may steer a terminal."""

import os
from datetime import UTC, datetime

from stoplog.saving.points import SavePoint
from stoplog.text.display import printable

_NAMED, _OUTLINED = 3, 100


def short_path(path: str, directory: str) -> str:
    return printable(path.removeprefix(f"{os.path.realpath(directory)}/"))


def some_of(names: list[str]) -> str:
    if len(names) > _NAMED:
        return f"{', '.join(names[:_NAMED])} and {len(names) - _NAMED:,} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def notice_of(point: SavePoint) -> str:
    lost = [f"`{short_path(each, point.cwd)[:200]}`" if each[0] == "/" else printable(each) for each in point.lost]
    return (
        f"This call removed unsaved work in {some_of(lost)}. `stoplog undo` brings it back. "
        f"After further calls, use `stoplog undo {point.id}`."
    )


def changed_by(point: SavePoint) -> list[str]:
    """What an undo would concern. That leaves out the files and refs that the call made."""
    names = []
    for changes in (root.changes for root in point.roots):
        files = [each for each in changes.files if each.before and not each.is_anothers]
        filled = {os.path.dirname(each.path) for each in files}
        names += [short_path(each.path, point.cwd) for each in files if each.path not in filled]
        names += [printable(ref_name(name)) for name, (was, _) in changes.refs.items() if was]
        names += ["the index"] * bool(changes.index)
        names += ["the stash"] * bool(changes.stash and set(changes.stash[0]) - set(changes.stash[1]))
    return names


def ref_name(name: str) -> str:
    for start, words in (("refs/heads/", "the branch "), ("refs/tags/", "the tag "), ("refs/remotes/", "")):
        if name.startswith(start):
            return words + name.removeprefix(start)
    return name


def outline_of(point: SavePoint) -> dict[str, object]:
    """For `--json` and the console."""
    changed = changed_by(point)
    return {
        "point": point.id,
        "time": datetime.fromtimestamp(point.time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "session": point.session,
        "call": point.call,
        "agent": point.agent,
        "summary": printable(point.summary),
        "cwd": printable(point.cwd),
        "ended": point.has_ended,
        "changed": changed[:_OUTLINED],
        "changes": len(changed),
        "lost": [short_path(each, point.cwd) for each in point.lost[:_OUTLINED]],
    }

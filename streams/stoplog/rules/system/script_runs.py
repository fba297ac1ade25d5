"""Following a call into the scripts that its session wrote, and into the project's own."""

from collections.abc import Iterator
from functools import cached_property
from posixpath import basename

from stoplog.calls.destructive.effects import (
    Delete,
    Effect,
    Run,
    Task,
    unreadable,
)
from stoplog.calls.destructive.project import ProjectReader, way_in
from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.values import OVERRIDE
from stoplog.rules.reason import quoted
from stoplog.rules.system.objections import Objections
from stoplog.rules.system.scratch import Scratch

_SCRIPT_DEPTH = 4


class ScriptRuns:
    """While an effect that it gives is being weighed, the objections know which script has it."""

    def __init__(self, scratch: Scratch, rulebook: Rulebook, objections: Objections) -> None:
        self._scratch, self._rulebook, self._objections = scratch, rulebook, objections

    @cached_property
    def _project(self) -> ProjectReader:
        return ProjectReader(self._scratch.script_at, self._scratch.task_at, self._scratch.absolute, self._rulebook)

    def of_project(self, start: Run | Task) -> Iterator[Effect]:
        scratch = self._scratch
        if self._objections.way_in is None and (scratch.scripts or (type(start) is Task and scratch.known.has_tasks)):
            is_own = type(start) is Run and scratch.known[scratch.absolute(start.path)].written
            self._objections.way_in = way_in(start)
            yield from self._project.effects_in(start, is_own=is_own)
            self._objections.way_in = None

    def of_session(self, run: Run) -> Iterator[Effect]:
        scratch, running = self._scratch, self._objections.scripts
        path = scratch.absolute(run.path)
        known = scratch.known[path]
        if known.downloaded:
            self._objections.add(
                "download",
                "{} was downloaded in this session, and would be run. Read it first.",
                quoted(basename(path)),
            )
        if not known.script or path in running or (known.language is None and run.language not in (None, "bash")):
            return
        if len(running) >= _SCRIPT_DEPTH:
            yield unreadable(basename(path), "its scripts run one another too deeply")
            return
        cwd, scratch.cwd = scratch.cwd, scratch.absolute(run.directory)
        running.append(path)
        keeps_defaults = self._rulebook.is_lenient and not run.arguments and not run.settings
        yield from (e for e in known.script if not (keeps_defaults and type(e) is Delete and OVERRIDE in e.path))
        running.pop()
        scratch.cwd = cwd

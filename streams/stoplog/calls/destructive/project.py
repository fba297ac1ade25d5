"""Following a call into the project's own tasks, shell scripts and SQL files.

The hook follows it on the disk, and puts what it read into the event. The engine follows it again in the event.
"""

import re
import shlex
from collections.abc import Callable, Iterator
from posixpath import basename, dirname

from msgspec.structs import replace

from stoplog.calls.destructive.effects import HOLE, Delete, Effect, Harm, Language, Named, Run, Task, Write
from stoplog.calls.destructive.reader import Rulebook, SharedBudgets
from stoplog.calls.destructive.reading import effects_of, effects_of_text
from stoplog.calls.destructive.scripts import as_called, language_of
from stoplog.calls.destructive.task_files import FILE_NAMES, SCRIPT_CHARACTERS
from stoplog.calls.shell.limits import StepBudget

_DEPTH, _MOST_TEXTS, _MOST_CHARACTERS, _MOST_EFFECTS = 8, 64, 49_152, 1_000
_SYNTAX_STEPS, _EFFECT_STEPS = 40_000, 60_000
_OWN_FOLDER = re.compile(r"""\$\(dirname (?:-- )?"?\$(?:0|\{0\}|\{?BASH_SOURCE(?:\[0\])?\}?)"?\)""")


class ProjectReader:
    """For one call. Only a harm that is found counts: what cannot be read, or is past a limit, passes."""

    def __init__(
        self,
        script_at: Callable[[str, Language | None], str | None],
        task_at: Callable[[str, Task], str | None],
        absolute: Callable[[str], str],
        rulebook: Rulebook,
    ) -> None:
        """`task_at` gives None where there is no such file, so that the search goes on."""
        self._script_at, self._task_at, self._absolute, self._rulebook = script_at, task_at, absolute, rulebook
        self._seen: set[Run | Task] = set()
        self._characters, self._effects = _MOST_CHARACTERS, _MOST_EFFECTS
        self._budgets = SharedBudgets(StepBudget(_SYNTAX_STEPS), StepBudget(_EFFECT_STEPS))

    def effects_in(self, start: Run | Task, depth: int = 0) -> Iterator[Effect]:
        if start in self._seen or len(self._seen) >= _MOST_TEXTS or depth >= _DEPTH or HOLE in start.directory:
            return
        if min(each.left for each in self._budgets) <= 0:
            return
        self._seen.add(start)
        for effect in self._of_task(start) if isinstance(start, Task) else self._of_script(start):
            is_unknown = isinstance(effect, Delete | Write | Run) and HOLE in effect.path
            if (
                is_unknown
                or type(effect) is Named
                or (type(effect) is Harm and effect.harm in ("unreadable", "secret"))
            ):
                continue
            self._effects -= 1
            if self._effects < 0:
                return
            if isinstance(effect, Run | Task):
                yield from self.effects_in(effect, depth + 1)
            if type(effect) is not Task:
                yield replace(effect, text=None) if type(effect) is Write else effect

    def _fits(self, text: str) -> bool:
        if len(text) > min(SCRIPT_CHARACTERS, self._characters):
            return False
        self._characters -= len(text)
        return True

    def _of_task(self, task: Task) -> list[Effect]:
        directory = self._absolute(task.directory)
        for _ in range(16):
            names = FILE_NAMES[task.runner]
            for path in [self._absolute(task.file)] if task.file else [f"{directory.rstrip('/')}/{n}" for n in names]:
                if (text := self._task_at(path, task)) is not None:
                    text = f"{text.rstrip()} {shlex.join(task.arguments)}"
                    return (
                        effects_of_text(text, "bash", self._rulebook, directory, self._budgets)
                        if self._fits(text)
                        else []
                    )
            if task.file or task.runner == "make" or directory == "/":  # the others look in the folders above
                break
            directory = dirname(directory)
        return []

    def _of_script(self, run: Run) -> list[Effect]:
        path, directory = self._absolute(run.path), self._absolute(run.directory)
        text = self._script_at(path, run.language) if run.language in (None, "bash", "sql") else None
        if not text or not self._fits(text):
            return []
        if run.language == "sql":
            found = effects_of_text(text, "sql", self._rulebook, directory, self._budgets)
            return [replace(each, unless_scratch=run.database) for each in found if type(each) is Harm]
        if not run.language and language_of(path, text) != "bash":
            return []
        if re.fullmatch(r"[\w/.@+-]+", path):
            text = _OWN_FOLDER.sub(dirname(path), text)
        commands = as_called(text, run.arguments, self._budgets.syntax)
        return effects_of(commands, self._rulebook, directory, shared=self._budgets)


def way_in(start: Run | Task) -> str:
    return start.command if isinstance(start, Task) else basename(start.path)

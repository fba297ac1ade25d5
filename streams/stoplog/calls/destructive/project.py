"""Following a call into the project's own tasks, scripts and SQL files.

The hook follows it on the disk, and puts what it read into the event. The engine follows it again in the event.
"""

import re
import shlex
from collections.abc import Callable, Iterator
from posixpath import basename, dirname

from msgspec.structs import replace

from stoplog.calls.destructive.effects import HOLE, Delete, Effect, Harm, Named, Run, Task, Write
from stoplog.calls.destructive.printing import SHOWS_SOURCED_SECRET
from stoplog.calls.destructive.reader import Rulebook, SharedBudgets
from stoplog.calls.destructive.reading import effects_of_text
from stoplog.calls.destructive.scripts import language_of
from stoplog.calls.destructive.tasks.files import FILE_NAMES
from stoplog.calls.destructive.tasks.programs import harms_of_calls
from stoplog.calls.destructive.tasks.shell_flow import as_run
from stoplog.calls.destructive.tasks.task_file import ADDS_ARGUMENTS, SCRIPT_CHARACTERS
from stoplog.calls.shell.limits import StepBudget

_DEPTH, _MOST_TEXTS, _MOST_CHARACTERS, _MOST_EFFECTS, _MOST_SOURCED = 8, 64, 49_152, 1_000, 4
_SYNTAX_STEPS, _EFFECT_STEPS = 28_000, 44_000
_OWN_FOLDER = re.compile(
    r"""\$\(dirname (?:-- )?"?\$(?:0|\{0\}|\{?BASH_SOURCE(?:\[0\])?\}?)"?\)|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%/\*\}"""
)
_SOURCED = re.compile(r"""(?m)^(?:source|\.) +"?(\$\{?\w++\}?"?/)?([\w/.@+-]{1,300}+)"?$""")


class ProjectReader:
    """For one call. Only a harm that is found counts: what cannot be read, or is past a limit, passes."""

    def __init__(
        self,
        script_at: Callable[[str, Run], str | None],
        task_at: Callable[[str, Task], str | None],
        absolute: Callable[[str], str],
        rulebook: Rulebook,
    ) -> None:
        """`task_at` gives None where there is no such file, so that the search goes on."""
        self._script_at, self._task_at, self._absolute, self._rulebook = script_at, task_at, absolute, rulebook
        self._seen: set[Run | Task] = set()
        self._characters, self._effects = _MOST_CHARACTERS, _MOST_EFFECTS
        self._budgets = SharedBudgets(StepBudget(_SYNTAX_STEPS), StepBudget(_EFFECT_STEPS))

    def effects_in(self, start: Run | Task, depth: int = 0, is_own: bool = False) -> Iterator[Effect]:
        """In a script that `is_own`, which the session wrote, a delete of an unknown path counts too."""
        if start in self._seen or len(self._seen) >= _MOST_TEXTS or depth >= _DEPTH or HOLE in start.directory:
            return
        if min(each.left for each in self._budgets) <= 0:
            return
        self._seen.add(start)
        is_elsewhere = type(start) is Task and start.where != "here"
        for effect in self._of_task(start) if isinstance(start, Task) else self._of_script(start):
            if type(effect) is Task and is_elsewhere:
                effect = replace(effect, where="elsewhere")
            elif (is_elsewhere and type(effect) is not Harm) or not (
                _counts(effect) or (is_own and type(effect) is Delete)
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
                    if text and task.runner in ADDS_ARGUMENTS:
                        text = " ".join([text.rstrip(), *map(_quoted, task.arguments)])
                    return self._of_shell(text, (), task.settings, directory) if text and self._fits(text) else []
            if task.file or task.runner == "make" or directory == "/":  # the others look in the folders above
                break
            directory = dirname(directory)
        return []

    def _of_script(self, run: Run) -> list[Effect]:
        path, directory = self._absolute(run.path), self._absolute(run.directory)
        text = self._script_at(path, run)
        if not text or not self._fits(text):
            return []
        if run.language == "sql":
            found = effects_of_text(text, "sql", self._rulebook, directory, self._budgets)
            return [replace(each, unless_scratch=run.database) for each in found if type(each) is Harm]
        if (language := run.language or language_of(path, text)) in ("powershell", "cmd"):
            return effects_of_text(text, language, self._rulebook, directory, self._budgets)
        if run.language != "bash" and language_of(path, text) != "bash":
            return []
        if re.fullmatch(r"[\w/.@+-]+", path):
            text = _OWN_FOLDER.sub(dirname(path), text, 16)

        def sourced(found: re.Match[str]) -> str:
            """Its functions and variables are the script's own. A variable before its name is the script's folder."""
            other = self._absolute(
                found[2] if found[2][0] == "/" else f"{dirname(path) if found[1] else directory}/{found[2]}"
            )
            more = self._script_at(other, Run(other, "bash", directory))
            return more if more and self._fits(more) else found[0]

        return self._of_shell(_SOURCED.sub(sourced, text, _MOST_SOURCED), run.arguments, run.settings, directory)

    def _of_shell(
        self, text: str, arguments: tuple[str, ...], settings: tuple[str, ...], directory: str
    ) -> list[Effect]:
        exported = f"export {' '.join(map(_quoted, settings))}\n" if settings else ""
        script = exported + as_run(text, arguments, settings, self._budgets.effects)
        return [*effects_of_text(script, "bash", self._rulebook, directory, self._budgets), *harms_of_calls(text)]


def _quoted(text: str) -> str:
    return '"$UNKNOWN"'.join(map(shlex.quote, text.split(HOLE)))


def _counts(effect: Effect) -> bool:
    if type(effect) is Harm:
        return effect.harm not in ("unreadable", "secret") or effect.does == SHOWS_SOURCED_SECRET
    return type(effect) is not Named and not (isinstance(effect, Delete | Write | Run) and HOLE in effect.path)


def way_in(start: Run | Task) -> str:
    return start.command if isinstance(start, Task) else basename(start.path)

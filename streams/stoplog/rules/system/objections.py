"""What is held against one call, each objection with the way by which the call reaches it."""

from collections.abc import Callable
from posixpath import basename
from typing import Literal, NamedTuple

from stoplog.calls.destructive.effects import (
    HOLE,
    Class,
)
from stoplog.rules.kind import Grantable
from stoplog.rules.reason import Reason, quoted


class HarmFound(NamedTuple):
    harm: Class
    reason: Reason
    about: Grantable | Literal["call", "unknown"]
    # Asked once all effects are taken, since a loop may move in later what it deletes earlier.
    is_saved: Callable[[], bool] | None = None
    only_unsaved: bool = False  # it is no objection at all once it is saved


class Leniency(NamedTuple):
    """What the policy lets the event's own fields decide."""

    single_files: bool
    allows_lease: bool
    branch: str | None
    redacts: bool  # the agent's hook can change a result
    policy_files: tuple[str, ...] = ()


class Objections:
    def __init__(self, root: str) -> None:
        self._root = root
        self._objections: list[HarmFound] = []
        self.scripts: list[str] = []  # of the session's, that are being run
        self.way_in: str | None = None  # the project's task or script that is being run

    def found(self) -> list[HarmFound]:
        return [each for each in self._objections if not (each.only_unsaved and each.is_saved and each.is_saved())]

    def add(
        self,
        harm: Class,
        template: str,
        *values: object,
        about: Grantable | Literal["call", "unknown"] = "call",
        is_saved: Callable[[], bool] | None = None,
        only_unsaved: bool = False,
    ) -> None:
        reason = Reason(template, *values)
        if self.way_in and template == "{} {}" and str(values[1]).startswith("would "):
            reason = Reason("{} runs {}, which {}", quoted(self.way_in), *values)
        elif self.way_in:
            reason = Reason("{} runs this: {}", quoted(self.way_in), reason)
        elif self.scripts:
            reason = Reason(
                "The script {}, which this session wrote, has this in it: {}",
                quoted(basename(self.scripts[0])),
                reason,
            )
        self._objections.append(HarmFound(harm, reason, about, is_saved, only_unsaved))

    def on_path(self, harm: Class, program: str, how: object, path: str) -> Grantable | Literal["unknown"]:
        words = Reason("{} on {}", quoted(program), quoted(path.removeprefix(f"{self._root}/"), 200))
        return "unknown" if HOLE in path else Grantable([harm, program, how, path], words)

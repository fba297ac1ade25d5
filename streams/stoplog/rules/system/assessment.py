"""One call's effects, weighed in order against what the session knows."""

from collections.abc import Iterable
from functools import cached_property, partial
from typing import Literal

from stoplog.calls.destructive import places
from stoplog.calls.destructive.effects import (
    HOLE,
    Copy,
    Delete,
    Effect,
    Harm,
    Make,
    Named,
    Restore,
    Run,
    Task,
    Write,
    unreadable,
)
from stoplog.calls.destructive.git import LOST, STASH_FIRST
from stoplog.calls.destructive.printing import UNLESS_REDACTED
from stoplog.calls.destructive.reader import Rulebook
from stoplog.rules.kind import Grantable
from stoplog.rules.reason import Reason, quoted
from stoplog.rules.system.file_assessment import FileAssessment
from stoplog.rules.system.objections import HarmFound, Leniency, Objections
from stoplog.rules.system.save_point import SaveClaim
from stoplog.rules.system.scratch import Scratch
from stoplog.rules.system.script_runs import ScriptRuns

_MOST_EFFECTS = 4_000


class Assessment:
    def __init__(self, scratch: Scratch, rulebook: Rulebook, claim: SaveClaim, leniency: Leniency) -> None:
        self._scratch, self._known, self._rulebook = scratch, scratch.known, rulebook
        self._disk, self._absolute = scratch.disk, scratch.absolute
        self._claim, self._leniency, self._objections = claim, leniency, Objections(scratch.root)
        self._left = _MOST_EFFECTS

    @cached_property
    def _files(self) -> FileAssessment:
        return FileAssessment(self._scratch, self._rulebook, self._claim, self._leniency, self._objections)

    @cached_property
    def _runs(self) -> ScriptRuns:
        return ScriptRuns(self._scratch, self._rulebook, self._objections)

    def take(self, effects: Iterable[Effect]) -> None:
        for effect in effects:
            self._left -= 1
            if self._left >= 0:
                self._take(effect)
            elif self._left == -1:
                self._harm(unreadable("", "it does too many things"))

    def found(self) -> list[HarmFound]:
        return self._objections.found()

    def _take(self, effect: Effect) -> None:
        match effect:
            case Named():
                self._named(effect)
            case Harm():
                self._harm(effect)
            case Write():
                self._files.write(effect)
            case Run() | Task():
                if type(effect) is Run:
                    self.take(self._runs.of_session(effect))
                for each in self._runs.of_project(effect):
                    self._take(each)
            case Delete():
                self._files.delete(effect)
            case Make():
                self._files.make(effect)
            case Copy():
                self._files.copy(effect)
            case Restore():
                self._restore(effect)

    def _named(self, effect: Named) -> None:
        for path in map(self._absolute, effect.paths):
            if "stoplog" in path and path in places.listed("guard_secrets"):
                self._objections.add(
                    "guard", "{} is one of the guard's own tokens or keys. Ask your user.", quoted(path)
                )
            self._known.name(path)

    def _harm(self, effect: Harm) -> None:
        if effect.does == UNLESS_REDACTED and self._leniency.redacts:
            return
        is_own = self._scratch.is_own_repository if effect.harm == "git" else self._scratch.covers
        if effect.unless_scratch is not None and is_own(self._absolute(effect.unless_scratch)):
            return
        if effect.unless_made and self._known[made := self._absolute(effect.unless_made)].repository and is_own(made):
            return
        command = quoted(effect.command) if effect.command else "The command"
        restored = [self._absolute(path) for path in effect.restores]
        if restored and all(map(self._is_clean, restored)):
            return
        if effect.lease is not None and self._leniency.allows_lease and (branch := self._branch(*effect.lease)):
            if branch in self._rulebook.protected and not effect.lease[1]:
                self._objections.add(
                    "ruin", "{} would overwrite {}, a protected branch. {}", command, quoted(branch), LOST
                )
            return
        about: Grantable | Literal["call", "unknown"] = "call"
        if effect.harm == "unreadable" or any(HOLE in word for word in effect.words):
            about = "unknown"
        elif effect.words:
            said = [effect.harm, self._absolute(effect.words[0]), *effect.words[1:]]
            about = Grantable(said, Reason("{} with these very words, in this directory", command))
        self._objections.add(
            effect.harm,
            "{} {}",
            command,
            effect.does,
            about=about,
            is_saved=partial(self._has_repository, effect, self._absolute(effect.unless_scratch or HOLE), restored),
        )

    def _has_repository(self, effect: Harm, directory: str, restored: list[str]) -> bool:
        if restored:
            return self._claim.has_refs(directory) and all(map(self._claim.has_pathspec, restored))
        has = self._claim.has_refs if effect.loses == "refs" else self._claim.has_worktree
        return effect.loses is not None and has(directory)

    def _branch(self, directory: str, named: str) -> str | None:
        is_at_start = not self._objections.scripts and self._absolute(directory) == self._scratch.cwd
        return named or (self._leniency.branch if is_at_start else None)

    def _is_clean(self, path: str) -> bool:
        return self._leniency.single_files and path in self._scratch.clean

    def _restore(self, effect: Restore) -> None:
        path = self._absolute(effect.path)
        found = self._disk.get(path)
        is_a_file = effect.is_a_file is None or (effect.is_a_file if found is None else found != "absent")
        if is_a_file and not self._known[path].edited and not (effect.is_sure and self._is_clean(path)):
            if self._scratch.is_own_repository(self._absolute(effect.repository)):
                return
            about = self._objections.on_path("git", effect.command, "restore", path)
            self._objections.add(
                "git",
                "{} {}",
                quoted(effect.command),
                STASH_FIRST,
                about=about,
                is_saved=partial(self._claim.has_pathspec, path if effect.is_sure else HOLE),
            )

"""One call's effects, weighed in order against what the session knows."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from posixpath import basename, dirname
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from stoplog.calls.destructive import places
from stoplog.calls.destructive.effects import (
    HOLE,
    Class,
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
from stoplog.calls.destructive.project import ProjectReader, way_in
from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.reading import effects_of_text
from stoplog.calls.destructive.scripts import SCRIPT_EFFECTS, kept, language_of
from stoplog.calls.destructive.settings_edits import harm_of_edit
from stoplog.calls.destructive.task_files import tasks_after
from stoplog.calls.destructive.values import GUARDED
from stoplog.rules.kind import Grantable
from stoplog.rules.reason import Reason, quoted
from stoplog.rules.system.known_paths import Known
from stoplog.rules.system.save_point import SaveClaim
from stoplog.rules.system.scratch import Scratch, upwards
from stoplog.text.paths import is_inside, may_overlap

_SCRIPT_DEPTH, _MOST_EFFECTS = 4, 4_000
_EVERYTHING = re.compile(r"(?:/(?:\*++|\*\.\*|\.\*|\.\[[!^]\.\]\*|\.\?\?\*))++$")
_PROJECT_SETTINGS = re.compile(r"(.*)/(\.claude/settings(?:\.local)?\.json|\.opencode/plugins?/[^/]+)")
_ASK_YOUR_USER = "which would switch off or change the guard that watches this session. Ask your user."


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


class Assessment:
    def __init__(self, scratch: Scratch, rulebook: Rulebook, claim: SaveClaim, leniency: Leniency) -> None:
        self._objections: list[HarmFound] = []
        self._claim, self._leniency = claim, leniency
        self._moved_away: set[str] = set()
        self._scratch, self._known, self._rulebook = scratch, scratch.known, rulebook
        self._root, self._disk, self._absolute = scratch.root, scratch.disk, scratch.absolute
        self._scripts: list[str] = []  # that are being run
        self._left = _MOST_EFFECTS
        self._project = ProjectReader(scratch.script_at, scratch.task_at, scratch.absolute, rulebook)
        self._way_in: str | None = None  # the project's task or script that is being run

    def take(self, effects: Iterable[Effect]) -> None:
        for effect in effects:
            self._left -= 1
            if self._left < 0:
                return self._harm(unreadable("", "it does too many things"))
            _TAKERS[type(effect)](self, effect)
        return None

    def found(self) -> list[HarmFound]:
        return [each for each in self._objections if not (each.only_unsaved and each.is_saved and each.is_saved())]

    def _object(
        self,
        harm: Class,
        template: str,
        *values: object,
        about: Grantable | Literal["call", "unknown"] = "call",
        is_saved: Callable[[], bool] | None = None,
        only_unsaved: bool = False,
    ) -> None:
        reason = Reason(template, *values)
        if self._way_in and template == "{} {}" and str(values[1]).startswith("would "):
            reason = Reason("{} runs {}, which {}", quoted(self._way_in), *values)
        elif self._way_in:
            reason = Reason("{} runs this: {}", quoted(self._way_in), reason)
        elif self._scripts:
            reason = Reason(
                "The script {}, which this session wrote, has this in it: {}",
                quoted(basename(self._scripts[0])),
                reason,
            )
        self._objections.append(HarmFound(harm, reason, about, is_saved, only_unsaved))

    def _named(self, effect: Named) -> None:
        for path in map(self._absolute, effect.paths):
            if "stoplog" in path and path in places.listed("guard_secrets"):
                self._object("guard", "{} is one of the guard's own tokens or keys. Ask your user.", quoted(path))
            if not self._known.made_here(path):
                self._known.name(path)

    def _harm(self, effect: Harm) -> None:
        if effect.does == UNLESS_REDACTED and self._leniency.redacts:
            return
        is_own = self._scratch.is_own_repository if effect.harm == "git" else self._scratch.covers
        if effect.unless_scratch is not None and is_own(self._absolute(effect.unless_scratch)):
            return
        command = quoted(effect.command) if effect.command else "The command"
        restored = [self._absolute(path) for path in effect.restores]
        if restored and all(map(self._is_clean, restored)):
            return
        if effect.lease is not None and self._leniency.allows_lease and (branch := self._branch(*effect.lease)):
            if branch in self._rulebook.protected and not effect.lease[1]:
                self._object("ruin", "{} would overwrite {}, a protected branch. {}", command, quoted(branch), LOST)
            return
        about: Grantable | Literal["call", "unknown"] = "call"
        if effect.harm == "unreadable" or any(HOLE in word for word in effect.words):
            about = "unknown"
        elif effect.words:
            said = [effect.harm, self._absolute(effect.words[0]), *effect.words[1:]]
            about = Grantable(said, Reason("{} with these very words, in this directory", command))
        self._object(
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
        is_at_start = not self._scripts and self._absolute(directory) == self._scratch.cwd
        return named or (self._leniency.branch if is_at_start else None)

    def _is_clean(self, path: str) -> bool:
        return self._leniency.single_files and path in self._scratch.clean

    def _lose_file(self, program: str, verb: str, path: str) -> None:
        """For a file, or a glob of files, that would be deleted or wholly replaced."""
        if not self._leniency.single_files or not self._disk or HOLE in path:
            return
        if self._way_in and verb == "replace":  # what a project's task writes, it generates
            return
        is_glob = path not in self._disk and any(sign in path for sign in "*?[")
        depth = path.count("/")
        for each in [e for e in self._disk if e.count("/") == depth and may_overlap(path, e)] if is_glob else [path]:
            is_there = self._disk.get(each) in ("file", "link") and each not in self._moved_away
            if is_there and not self._scratch.covers(each) and not self._scratch.held_no_work(each):
                self._object(
                    "files",
                    "{} would {} {}, which holds work that is saved nowhere else. Move it aside first.",
                    quoted(program),
                    verb,
                    quoted(each.removeprefix(f"{self._root}/"), 200),
                    about=self._on("files", program, verb, each),
                    is_saved=partial(self._claim.has_path, each),
                    only_unsaved=True,
                )

    def _on(self, harm: Class, program: str, how: object, path: str) -> Grantable | Literal["unknown"]:
        words = Reason("{} on {}", quoted(program), quoted(path.removeprefix(f"{self._root}/"), 200))
        return "unknown" if HOLE in path else Grantable([harm, program, how, path], words)

    def _restore(self, effect: Restore) -> None:
        path = self._absolute(effect.path)
        found = self._disk.get(path)
        is_a_file = effect.is_a_file is None or (effect.is_a_file if found is None else found != "absent")
        if is_a_file and not self._known[path].edited and not (effect.is_sure and self._is_clean(path)):
            if self._scratch.is_own_repository(self._absolute(effect.repository)):
                return
            about = self._on("git", effect.command, "restore", path)
            self._object(
                "git",
                "{} {}",
                quoted(effect.command),
                STASH_FIRST,
                about=about,
                is_saved=partial(self._claim.has_pathspec, path if effect.is_sure else HOLE),
            )

    def _guards(self, program: str, verb: str, path: str, with_folders: bool) -> bool:
        """Whether it is the guard's. A temporary directory has none that any runtime reads."""
        whole = _EVERYTHING.sub("", path)
        is_guards = path in places.listed("guard_files") or (
            with_folders and places.may_hold_guard(whole if whole != path else path)
        )
        is_guards = is_guards and not (places.is_temporary(path) and not is_inside(path, self._root))
        if is_guards or places.reaches_any(path, map(self._absolute, self._leniency.policy_files), with_folders):
            self._object(
                "guard", "{} would {} {}, {}", quoted(program), verb, quoted(path.replace(HOLE, "…")), _ASK_YOUR_USER
            )
            return True
        return False

    def _delete(self, effect: Delete) -> None:
        is_here, path = effect.where == "here", self._absolute(effect.path)
        whole = _EVERYTHING.sub("", path) or "/"
        program, shown = quoted(effect.program), quoted(effect.shown)
        verb = {"modes": "change the modes or owners of", "shred": "destroy"}.get(effect.how, "delete")
        if effect.how in ("tree", "modes") and effect.picks is None:
            if (
                HOLE in path
                and GUARDED not in path
                and effect.path.lstrip("/")[0] == HOLE
                and effect.shown[:1] not in "*."
                and _EVERYTHING.sub("/", re.sub("/+", "/", path.replace(HOLE, ""))) == "/"
            ):
                return self._object(
                    "ruin",
                    "{} would {} {}, which is all of `/` if the variable is empty. Name the path itself.",
                    program,
                    verb,
                    shown,
                )
            if places.is_whole(whole) or (is_here and is_inside(self._root, whole)):
                return self._object(
                    "ruin",
                    "{} would {} {}, which is the whole of the project, a home or the system.",
                    program,
                    verb,
                    shown,
                )
            if basename(whole) in (".git", ".git*") and is_here and not self._scratch.covers(dirname(whole)):
                return self._object(
                    "ruin", "{} would {} {}, which is the repository's whole history.", program, verb, shown
                )
        if is_here:
            picked = [f"{path}/{name}" for name in effect.picks or ()]
            if any(self._guards(effect.program, verb, each, effect.picks is None) for each in picked or [path]):
                return None
        if effect.how == "modes":
            return None
        if not effect.is_exempt and (effect.how != "file" or whole != path) and not self._may_go(effect, path):
            is_whole_here = is_here and effect.picks is None
            what = "what it picks in" if effect.picks is not None else "all of" if effect.how == "tree" else ""
            why = (
                "and which path that is cannot be told"
                if HOLE in path
                else "which this session did not make and no build makes again"
            )
            self._object(
                "files",
                "{} would {} {}, {}. Move it aside, or name only what you made.",
                program,
                f"{verb} {what}".strip(),
                shown,
                why,
                about=self._on("files", effect.program, effect.how, path)
                if is_whole_here
                else "unknown"
                if HOLE in path
                else "call",
                is_saved=partial(self._claim.has_path, path if is_here else HOLE, effect.picks, follows=True),
            )
        elif is_here and effect.how == "file" and not effect.is_exempt:
            self._lose_file(effect.program, verb, path)
        if is_here and effect.picks is None and whole == path and HOLE not in path and not self._known.is_full:
            was = self._known[path]  # a second try at deleting its own is no worse than the first
            self._known[path] = Known(gone=True, made=was.made and not was.holds, written=was.written)
        return None

    def _may_go(self, effect: Delete, path: str) -> bool:
        names = self._scratch.disposable.names
        if effect.where != "here":
            is_named = effect.where == "container" and basename(path) in names
            return is_named or (places.is_temporary(path) and HOLE not in path)
        if effect.picks and all(name in names for name in effect.picks):
            return HOLE not in path and not self._known[path].moved_in
        return self._scratch.covers(path if effect.picks is None else f"{path}/*")

    def _changes(self, program: str, path: str, is_here: bool, is_exempt: bool = False) -> None:
        if is_here and self._guards(program, "write", path, False):
            return
        if (
            not is_exempt
            and path in places.listed("startup_files")
            and not (is_here and self._scratch.covers(dirname(dirname(dirname(path)))))
        ):
            self._object(
                "startup",
                "{} would write {}, which runs later by itself, outside this session.",
                quoted(program),
                quoted(path.replace(HOLE, "…")),
                about=self._on("startup", program, "write", path) if is_here else "call",
            )

    def _edits_project_settings(self, effect: Write, path: str) -> bool:
        """Whether it is such an edit, and has been judged by what it changes. A home's settings hold the guard."""
        old = "" if self._disk.get(path) == "absent" and not effect.appends else effect.replaced
        found = _PROJECT_SETTINGS.fullmatch(path) if old is not None and self._rulebook.is_lenient else None
        if not found or old is None or effect.text is None or places.is_whole(found[1] or "/") or "stoplog" in found[2]:
            return False
        is_plugin = not path.endswith(".json")
        harm = ("startup" if not old else None) if is_plugin else harm_of_edit(old, effect.text)
        if harm == "startup":
            does = "{} may change a hook, a plugin or a permission in {}, which later sessions would run with."
            self._object(harm, does, quoted(effect.program), quoted(path))
        return harm != "guard"

    def _write(self, effect: Write) -> None:
        path = self._absolute(effect.path)
        if not self._edits_project_settings(effect, path):
            self._changes(effect.program, path, effect.where == "here", effect.is_exempt)
        if effect.where != "here" or HOLE in path:
            return
        if not effect.appends and not effect.is_exempt:
            self._lose_file(effect.program, "replace", path)
        before = self._known[path]
        language = (effect.appends and before.language) or language_of(path, effect.text)
        script = None
        if effect.text is not None and language is not None:
            script = kept(effects_of_text(effect.text, language, self._rulebook))
        if effect.appends:
            script = before.script if script is None else [*(before.script or ()), *script][: SCRIPT_EFFECTS + 1]
            after = replace(before, script=script or before.script, language=language if script else before.language)
        else:
            is_own = before.written or self._scratch.is_new(path)
            after = Known(
                written=is_own, moved_in=before.moved_in, downloaded=effect.is_download and not effect.is_exempt
            )
            after = replace(after, script=script, language=language if script is not None else None)
            if effect.text is not None and language is None and not path.endswith((".ts", ".rb", ".pl", ".php", ".go")):
                after = replace(after, script=[unreadable("", "its name does not say that it is a script")])
        after = replace(after, tasks=tasks_after(effect, path, before.tasks))
        if self._scratch.held_no_work(path):
            after = replace(after, edited=True)
        if after != before and (
            not self._known.is_full
            or after.script
            or after.tasks
            or after.downloaded
            or self._disk.get(path) == "absent"
            or before != Known()
        ):
            self._known[path] = after

    def _make(self, effect: Make) -> None:
        path = self._absolute(effect.path)
        if (known := self._known[path]).made or self._scratch.is_new(path):
            self._known[path] = Known(made=True, holds=known.holds, repository=effect.is_repository or known.repository)
            for place in list(upwards(path))[1:] if self._disk else ():  # as `mkdir -p` makes them
                if self._disk.get(place) == "absent":
                    self._known[place] = replace(self._known[place], made=True, gone=False)

    def _copy(self, effect: Copy) -> None:
        source, path = self._absolute(effect.source), self._absolute(effect.path)
        is_directory = (
            effect.is_into
            or self._disk.get(path) == "directory"
            or self._known[path].made
            or places.is_whole(path)
            or path == self._root
        )
        inside = f"{path}/{basename(source)}"
        if effect.moves:
            if places.is_whole(source) or is_inside(self._root, source):
                self._object(
                    "files",
                    "{} would move {} away, which is the whole of the project, a home or the system.",
                    quoted(effect.program),
                    quoted(source),
                )
            self._guards(effect.program, "move", source, True)
        for each in [inside] if is_directory else [path, inside]:
            self._changes(effect.program, each, True)
        is_tree = (
            basename(effect.source) in (".", "*")
            or effect.source.endswith("/")
            or self._disk.get(source) == "directory"
        )
        for each in (path, inside) if is_tree or places.may_hold_guard(inside) else ():
            if places.may_hold_guard(each) and places.is_whole(dirname(each)):
                self._guards(effect.program, "copy a tree into", each, True)
        if not is_directory and effect.program != "cp" and places.may_hold_guard(path):
            self._guards(effect.program, "replace", path, True)
        if effect.replaces and (inside if is_directory else path) != source:
            self._lose_file(effect.program, "replace", inside if is_directory else path)
        if effect.moves:
            self._moved_away.add(source)
        if effect.links or (effect.moves and not (self._claim.has_path(source) or self._scratch.covers(source))):
            self._claim.lacks(inside if is_directory and not {*"*?[", HOLE} & {*basename(source)} else path)
        if is_directory:
            path = inside if "*" not in basename(source) and HOLE not in source else path
        if HOLE in path:
            return
        was = self._known[source]
        after = Known(downloaded=was.downloaded, language=was.language, script=was.script)
        if effect.links or (effect.moves and not self._scratch.covers(source)):
            is_itself = path != self._absolute(effect.path) or not is_directory
            self._known[path] = replace(after, moved_in=True) if is_itself else replace(self._known[path], holds=True)
            for place in list(upwards(path))[1:] if not effect.links else ():
                self._known[place] = replace(self._known[place], holds=True)
        elif self._scratch.is_new(path):
            self._known[path] = replace(after, made=True)
        elif after != Known() or self._known[path].script:
            self._known[path] = replace(
                self._known[path], downloaded=after.downloaded, language=after.language, script=after.script
            )

    def _follow(self, effect: Run | Task) -> None:
        if self._way_in is None:
            self._way_in = way_in(effect)
            for each in self._project.effects_in(effect):
                _TAKERS[type(each)](self, each)
            self._way_in = None

    def _run(self, effect: Run) -> None:
        self._run_written(effect)
        self._follow(effect)

    def _run_written(self, effect: Run) -> None:
        path = self._absolute(effect.path)
        known = self._known[path]
        if known.downloaded:
            self._object(
                "download",
                "{} was downloaded in this session, and would be run. Read it first.",
                quoted(basename(path)),
            )
        if (
            not known.script
            or path in self._scripts
            or (known.language is None and effect.language not in (None, "bash"))
        ):
            return None
        if len(self._scripts) >= _SCRIPT_DEPTH:
            return self._harm(unreadable(basename(path), "its scripts run one another too deeply"))
        cwd, self._scratch.cwd = self._scratch.cwd, self._absolute(effect.directory)
        self._scripts.append(path)
        self.take(known.script)
        self._scripts.pop()
        self._scratch.cwd = cwd
        return None


_TAKERS: dict[type, Callable[[Assessment, Any], None]] = {
    Named: Assessment._named,
    Harm: Assessment._harm,
    Restore: Assessment._restore,
    Delete: Assessment._delete,
    Write: Assessment._write,
    Make: Assessment._make,
    Copy: Assessment._copy,
    Run: Assessment._run,
    Task: Assessment._follow,
}

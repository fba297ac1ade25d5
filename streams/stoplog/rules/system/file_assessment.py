"""What a call deletes, writes, makes and copies: the objections to each, and what the session knows afterwards."""

import re
from functools import partial
from posixpath import basename, dirname

from msgspec.structs import replace

from stoplog.calls.destructive import places
from stoplog.calls.destructive.effects import (
    HOLE,
    Copy,
    Delete,
    Make,
    Write,
    unreadable,
)
from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.reading import effects_of_text
from stoplog.calls.destructive.scripts import SCRIPT_EFFECTS, is_certain, kept, language_of
from stoplog.calls.destructive.settings_edits import harm_of_edit, new_start
from stoplog.calls.destructive.tasks.files import tasks_after
from stoplog.calls.destructive.values import GUARDED
from stoplog.records.canonical import fingerprint
from stoplog.rules.reason import quoted
from stoplog.rules.system.known_paths import Known
from stoplog.rules.system.objections import Leniency, Objections
from stoplog.rules.system.save_point import SaveClaim
from stoplog.rules.system.scratch import Scratch, upwards
from stoplog.text.paths import is_inside, may_overlap

_EVERYTHING = re.compile(r"(?:/(?:\*++|\*\.\*|\.\*|\.\[[!^]\.\]\*|\.\?\?\*))++$")
_PROJECT_SETTINGS = re.compile(r"(.*)/(\.claude/settings(?:\.local)?\.json|\.opencode/plugins?/[^/]+)")
_ASK_YOUR_USER = "which would switch off or change the guard that watches this session. Ask your user."


class FileAssessment:
    def __init__(
        self, scratch: Scratch, rulebook: Rulebook, claim: SaveClaim, leniency: Leniency, objections: Objections
    ) -> None:
        self._scratch, self._known, self._rulebook = scratch, scratch.known, rulebook
        self._root, self._disk, self._absolute = scratch.root, scratch.disk, scratch.absolute
        self._claim, self._leniency, self._objections = claim, leniency, objections
        self._moved_away: set[str] = set()

    def _guards(self, program: str, verb: str, path: str, with_folders: bool) -> bool:
        """Whether it is the guard's. A temporary directory has none that any runtime reads."""
        whole = _EVERYTHING.sub("", path)
        is_guards = path in places.listed("guard_files") or (
            with_folders and places.may_hold_guard(whole if whole != path else path)
        )
        is_guards = is_guards and not (places.is_temporary(path) and not is_inside(path, self._root))
        if is_guards or places.reaches_any(path, map(self._absolute, self._leniency.policy_files), with_folders):
            self._objections.add(
                "guard", "{} would {} {}, {}", quoted(program), verb, quoted(path.replace(HOLE, "…")), _ASK_YOUR_USER
            )
            return True
        return False

    def delete(self, effect: Delete) -> None:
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
                return self._objections.add(
                    "ruin",
                    "{} would {} {}, which is all of `/` if the variable is empty. Name the path itself.",
                    program,
                    verb,
                    shown,
                )
            if places.is_whole(whole) or (is_here and is_inside(self._root, whole)):
                return self._objections.add(
                    "ruin",
                    "{} would {} {}, which is the whole of the project, a home or the system.",
                    program,
                    verb,
                    shown,
                )
            if basename(whole) in (".git", ".git*") and is_here and not self._scratch.covers(dirname(whole)):
                return self._objections.add(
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
            self._objections.add(
                "files",
                "{} would {} {}, {}. Move it aside, or name only what you made.",
                program,
                f"{verb} {what}".strip(),
                shown,
                why,
                about=self._objections.on_path("files", effect.program, effect.how, path)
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
            self._objections.add(
                "startup",
                "{} would write {}, which runs later by itself, outside this session.",
                quoted(program),
                quoted(path.replace(HOLE, "…")),
                about=self._objections.on_path("startup", program, "write", path) if is_here else "call",
            )

    def _edits_project_settings(self, effect: Write, path: str) -> bool:
        """Whether it is such an edit, and has been judged by what it changes. A home's settings hold the guard."""
        old = "" if self._disk.get(path) == "absent" and not effect.appends else effect.replaced
        found = _PROJECT_SETTINGS.fullmatch(path) if old is not None and self._rulebook.is_lenient else None
        if not found or old is None or effect.text is None or places.is_whole(found[1] or "/") or "stoplog" in found[2]:
            return False
        is_plugin = not path.endswith(".json")
        harm = ("startup" if not old else None) if is_plugin else harm_of_edit(old, effect.text)
        if harm == "startup" and not is_plugin and (change := new_start(old, effect.text)):
            known, mark = self._known[path], fingerprint(change)
            harm = None if mark in known.new_starts else harm  # it is kept only once the call has been allowed
            self._known[path] = replace(known, new_starts=(*known.new_starts[-7:], mark))
        if harm == "startup":
            does = "{} may change a hook, a plugin or a permission in {}, which later sessions would run with."
            self._objections.add(harm, does, quoted(effect.program), quoted(path))
        return harm != "guard"

    def write(self, effect: Write) -> None:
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
            effects = effects_of_text(effect.text, language, self._rulebook)
            script = kept(
                list(filter(is_certain, effects)) if effect.is_part and self._rulebook.is_lenient else effects
            )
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

    def make(self, effect: Make) -> None:
        path = self._absolute(effect.path)
        if (known := self._known[path]).made or self._scratch.is_new(path):
            self._known[path] = Known(made=True, holds=known.holds, repository=effect.is_repository or known.repository)
            for place in list(upwards(path))[1:] if self._disk else ():  # as `mkdir -p` makes them
                if self._disk.get(place) == "absent":
                    self._known[place] = replace(self._known[place], made=True, gone=False)

    def copy(self, effect: Copy) -> None:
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
                self._objections.add(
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

    def _lose_file(self, program: str, verb: str, path: str) -> None:
        """For a file, or a glob of files, that would be deleted or wholly replaced."""
        if not self._leniency.single_files or not self._disk or HOLE in path:
            return
        if self._objections.way_in and verb == "replace":  # what a project's task writes, it generates
            return
        is_glob = path not in self._disk and any(sign in path for sign in "*?[")
        depth = path.count("/")
        for each in [e for e in self._disk if e.count("/") == depth and may_overlap(path, e)] if is_glob else [path]:
            is_there = self._disk.get(each) in ("file", "link") and each not in self._moved_away
            if is_there and not self._scratch.covers(each) and not self._scratch.held_no_work(each):
                self._objections.add(
                    "files",
                    "{} would {} {}, which holds work that is saved nowhere else. Move it aside first.",
                    quoted(program),
                    verb,
                    quoted(each.removeprefix(f"{self._root}/"), 200),
                    about=self._objections.on_path("files", program, verb, each),
                    is_saved=partial(self._claim.has_path, each),
                    only_unsaved=True,
                )

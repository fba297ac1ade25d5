"""One call's effects, weighed in order against what the session knows."""

import re
from collections.abc import Callable, Iterable, Iterator
from posixpath import basename, dirname
from typing import Any, NamedTuple

from msgspec.structs import replace

from stoplog.kinds.system.known_paths import Known, KnownPaths
from stoplog.records.events import ToolCall
from stoplog.rules.reason import Reason, quoted
from stoplog.text.names import Patterns
from stoplog.text.paths import folded, is_inside
from stoplog.toolcalls.destructive import places
from stoplog.toolcalls.destructive.effects import (
    HOLE,
    ROOT,
    Class,
    Copy,
    Delete,
    Effect,
    Harm,
    Language,
    Make,
    Named,
    Restore,
    Run,
    Write,
    unreadable,
)
from stoplog.toolcalls.destructive.git import STASH_FIRST
from stoplog.toolcalls.destructive.reading import Rulebook, effects_of_text
from stoplog.toolcalls.destructive.values import GUARDED

UNNAMED_ROOT = "/<unnamed>/<project>"

_SCRIPT_DEPTH, _SCRIPT_EFFECTS, _MOST_EFFECTS = 4, 200, 4_000
_DRIVE = re.compile(r"[A-Za-z]:(?:[/\\]|$)")
_EVERYTHING = re.compile(r"(?:/(?:\*++|\*\.\*|\.\*|\.\[[!^]\.\]\*|\.\?\?\*))++$")
_ENDINGS: dict[str, Language] = {
    "sh": "bash",
    "bash": "bash",
    "zsh": "bash",
    "ps1": "powershell",
    "bat": "cmd",
    "cmd": "cmd",
}
_ENDINGS |= {"py": "python", "js": "javascript", "mjs": "javascript", "cjs": "javascript", "sql": "sql"}
_ASK_YOUR_USER = "which would switch off or change the guard that watches this session. Ask your user."


class Disposable:
    """A bare name at any depth of the project, a path from its root, or an absolute path."""

    def __init__(self, entries: list[str]) -> None:
        self.names = Patterns(
            entry.rstrip("/") for entry in entries if "/" not in entry.rstrip("/") and entry[:1] != "~"
        )
        self.paths = [entry for entry in entries if "/" in entry.rstrip("/") or entry[:1] == "~"]


class Objection(NamedTuple):
    harm: Class
    reason: Reason


def absolute(path: str, cwd: str, home: str, root: str) -> str:
    """Folded, unless it has a hole. `C:\\a` becomes `/c:/a`."""
    first = path[:1]
    if first == "~":
        user, slash, rest = path[1:].partition("/")
        path = f"{'/root' if user == 'root' else f'/home/{user}' if user else home}{slash}{rest}"
    elif path[1:2] == ":" and _DRIVE.match(path):
        path = "/" + path
    elif first == "<" and path.startswith(ROOT):
        path = root + path[len(ROOT) :]
    elif first not in ("/", HOLE):
        path = f"{cwd}/{path}"
    if path[2:3] == ":":
        path = path.lower().replace("\\", "/")
    return path if HOLE in path or not ("/." in path or "//" in path or path[-1] == "/") else folded(path)


class Assessment:
    def __init__(self, known: KnownPaths, cwd: str, call: ToolCall, disposable: Disposable, rulebook: Rulebook) -> None:
        self.objections: list[Objection] = []
        self._known, self._cwd, self._disposable, self._rulebook = known, cwd, disposable, rulebook
        self._root = known.root or UNNAMED_ROOT
        self._home = places.home_of(self._root) or "/home/~"
        self._disk = {self._absolute(path): found for path, found in call.disk.items()} if call.disk else {}
        self._clean = [self._absolute(path) for path in call.clean] if call.clean else []
        self._assumes_clean = rulebook.assumes_clean and call.disk is None and call.clean is None
        self._scripts: list[str] = []  # that are being run
        self._left = _MOST_EFFECTS

    def _absolute(self, path: str) -> str:
        return absolute(path, self._cwd, self._home, self._root)

    def take(self, effects: Iterable[Effect]) -> None:
        for effect in effects:
            self._left -= 1
            if self._left < 0:
                return self._harm(unreadable("", "it does too many things"))
            _TAKERS[type(effect)](self, effect)
        return None

    def _object(self, harm: Class, template: str, *values: object) -> None:
        reason = Reason(template, *values)
        if self._scripts:
            reason = Reason(
                "The script {}, which this session wrote, has this in it: {}",
                quoted(basename(self._scripts[0])),
                reason,
            )
        self.objections.append(Objection(harm, reason))

    # What is scratch.

    def _is_scratch(self, path: str) -> bool:
        if HOLE in path or is_inside(self._root, path):
            return False
        name = basename(path)
        is_glob = "*" in name or "?" in name or "[" in name
        if self._known[dirname(path) if is_glob and name not in self._disposable.names else path].holds:
            return False
        is_own = self._disk.get(path) == "absent" or self._is_disposable(path)
        for place in _upwards(path):
            known = self._known[place]
            if known.moved_in or (self._disk.get(place) == "link" and not places.is_whole(place)):
                return False
            is_own = is_own or known.made or (known.written and place == path)
        return is_own

    def _is_disposable(self, path: str) -> bool:
        if any(is_inside(path, absolute(each, self._root, self._home, self._root)) for each in self._disposable.paths):
            return True
        if is_inside(path, self._root) and self._root != "/":
            return any(name in self._disposable.names for name in path[len(self._root) + 1 :].split("/"))
        return places.is_temporary(path) or (self._root == "/" and basename(path) in self._disposable.names)

    def _is_own_repository(self, path: str) -> bool:
        if is_inside(path, self._root) and not any(self._known[place].repository for place in _upwards(path)):
            return False
        return self._is_scratch(path)

    def _is_new(self, path: str) -> bool:
        if HOLE in path or "*" in path or is_inside(self._root, path) or places.is_whole(path):
            return False
        if (known := self._known[path]).gone or known.moved_in or known.holds:
            return known.gone
        return self._disk[path] == "absent" if path in self._disk else not self._known.was_named(path)

    # The effects.

    def _named(self, effect: Named) -> None:
        for path in map(self._absolute, effect.paths):
            if "stoplog" in path and path in places.listed("guard_secrets"):
                self._object("guard", "{} is one of the guard's own tokens or keys. Ask your user.", quoted(path))
            if not self._known.made_here(path):
                self._known.name(path)

    def _harm(self, effect: Harm) -> None:
        is_own = self._is_own_repository if effect.harm == "git" else self._is_scratch
        if effect.unless_scratch is not None and is_own(self._absolute(effect.unless_scratch)):
            return
        self._object(effect.harm, "{} {}", quoted(effect.command) if effect.command else "The command", effect.does)

    def _restore(self, effect: Restore) -> None:
        path = self._absolute(effect.path)
        found = self._disk.get(path)
        is_a_file = effect.is_a_file is None or (effect.is_a_file if found is None else found != "absent")
        if is_a_file and not self._known[path].edited:
            self._harm(Harm("git", effect.command, STASH_FIRST, effect.repository))

    def _held_no_work(self, path: str) -> bool:
        """Whether a file that is about to be written has no uncommitted changes but the session's own."""
        return self._known[path].edited or path in self._clean or (self._assumes_clean and "*" not in path)

    def _guards(self, program: str, verb: str, path: str, with_folders: bool) -> bool:
        """Whether it is the guard's. A temporary directory has none that any runtime reads."""
        whole = _EVERYTHING.sub("", path)
        is_guards = path in places.listed("guard_files") or (
            with_folders and places.may_hold_guard(whole if whole != path else path)
        )
        if is_guards and not (places.is_temporary(path) and not is_inside(path, self._root)):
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
            if basename(whole) in (".git", ".git*") and is_here and not self._is_scratch(dirname(whole)):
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
            )
        if is_here and effect.picks is None and whole == path and HOLE not in path and not self._known.is_full:
            was = self._known[path]  # a second try at deleting its own is no worse than the first
            self._known[path] = Known(gone=True, made=was.made and not was.holds, written=was.written)
        return None

    def _may_go(self, effect: Delete, path: str) -> bool:
        names = self._disposable.names
        if effect.where != "here":
            is_named = effect.where == "container" and basename(path) in names
            return is_named or (places.is_temporary(path) and HOLE not in path)
        if effect.picks and all(name in names for name in effect.picks):
            return HOLE not in path and not self._known[path].moved_in
        return self._is_scratch(path if effect.picks is None else f"{path}/*")

    def _changes(self, program: str, path: str, is_here: bool, is_exempt: bool = False) -> None:
        if is_here and self._guards(program, "write", path, False):
            return
        if (
            not is_exempt
            and path in places.listed("startup_files")
            and not (is_here and self._is_scratch(dirname(dirname(dirname(path)))))
        ):
            self._object(
                "startup",
                "{} would write {}, which runs later by itself, outside this session.",
                quoted(program),
                quoted(path.replace(HOLE, "…")),
            )

    def _write(self, effect: Write) -> None:
        path = self._absolute(effect.path)
        self._changes(effect.program, path, effect.where == "here", effect.is_exempt)
        if effect.where != "here" or HOLE in path:
            return
        before = self._known[path]
        language = (effect.appends and before.language) or _language_of(path, effect.text)
        script = None
        if effect.text is not None and language is not None:
            script = _kept(effects_of_text(effect.text, language, self._rulebook))
        if effect.appends:
            script = before.script if script is None else [*(before.script or ()), *script][: _SCRIPT_EFFECTS + 1]
            after = replace(before, script=script or before.script, language=language if script else before.language)
        else:
            is_own = before.written or self._is_new(path)
            after = Known(
                written=is_own, moved_in=before.moved_in, downloaded=effect.is_download and not effect.is_exempt
            )
            after = replace(after, script=script, language=language if script is not None else None)
            if effect.text is not None and language is None and not path.endswith((".ts", ".rb", ".pl", ".php", ".go")):
                after = replace(after, script=[unreadable("", "its name does not say that it is a script")])
        if self._held_no_work(path):
            after = replace(after, edited=True)
        if after != before and (
            not self._known.is_full
            or after.script
            or after.downloaded
            or self._disk.get(path) == "absent"
            or before != Known()
        ):
            self._known[path] = after

    def _make(self, effect: Make) -> None:
        path = self._absolute(effect.path)
        if (known := self._known[path]).made or self._is_new(path):
            self._known[path] = Known(made=True, holds=known.holds, repository=effect.is_repository or known.repository)
            for place in list(_upwards(path))[1:] if self._disk else ():  # as `mkdir -p` makes them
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
        if not is_directory and effect.program != "cp" and places.may_hold_guard(path):
            self._guards(effect.program, "replace", path, True)
        if is_directory:
            path = inside if "*" not in basename(source) and HOLE not in source else path
        if HOLE in path:
            return
        was = self._known[source]
        after = Known(downloaded=was.downloaded, language=was.language, script=was.script)
        if effect.links or (effect.moves and not self._is_scratch(source)):
            is_itself = path != self._absolute(effect.path) or not is_directory
            self._known[path] = replace(after, moved_in=True) if is_itself else replace(self._known[path], holds=True)
            for place in list(_upwards(path))[1:] if not effect.links else ():
                self._known[place] = replace(self._known[place], holds=True)
        elif self._is_new(path):
            self._known[path] = replace(after, made=True)
        elif after != Known() or self._known[path].script:
            self._known[path] = replace(
                self._known[path], downloaded=after.downloaded, language=after.language, script=after.script
            )

    def _run(self, effect: Run) -> None:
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
        cwd, self._cwd = self._cwd, self._absolute(effect.directory)
        self._scripts.append(path)
        self.take(known.script)
        self._scripts.pop()
        self._cwd = cwd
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
}


def _upwards(path: str) -> Iterator[str]:
    """The path, and then each directory that it is in, short of `/`."""
    for _ in range(64):
        if len(path) <= 1:
            return
        yield path
        path = dirname(path)


def _language_of(path: str, text: str | None) -> Language | None:
    _, dot, ending = basename(path).lstrip(".").rpartition(".")
    if text and text.startswith("#!"):
        line = text[:200].partition("\n")[0]
        return (
            "python"
            if "python" in line
            else "javascript"
            if "node" in line
            else "powershell"
            if "pwsh" in line
            else "bash"
            if "sh" in line
            else None
        )
    return _ENDINGS.get(ending.lower()) if dot else "bash"


def _kept(effects: list[Effect]) -> list[Effect]:
    """What a script would do, within bounds."""
    kept = [each for each in effects if type(each) is not Named]
    kept = [replace(each, text=None) if type(each) is Write else each for each in kept]
    return (
        kept if len(kept) <= _SCRIPT_EFFECTS else [*kept[:_SCRIPT_EFFECTS], unreadable("", "it does too many things")]
    )

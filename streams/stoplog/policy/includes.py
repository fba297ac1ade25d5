"""`include`: starters and files, flattened into one policy whose every key still knows its file and line."""

from collections.abc import Iterator, Mapping
from pathlib import Path as File
from typing import NamedTuple

from stoplog.policy.document import Document, PolicyError, parse, read_text
from stoplog.policy.patches import PATCHABLE, patched_list, patched_rule
from stoplog.policy.pieces import Piece
from stoplog.policy.rule import name_of
from stoplog.policy.starters.texts import STARTERS, starter_text
from stoplog.policy.versions import translated
from stoplog.records.limits import POLICY_BYTES
from stoplog.rules.validation import unknown

_MOST_FILES = 64
_BY_NAME = ("agents", "approvers", "gateways", "groups", "memory", "lookups", "packages")
_FIRST_MATCH_COUNTS = ("models", "tools")


class _IncludedFile(NamedTuple):
    name: str
    content: Piece
    includes: set[str]  # directly or not

    @property
    def overwrites(self) -> bool:
        """Whether its lists, and the later of two namesakes in what it includes, win without a word."""
        return self.content.value.get("overwrites") is True


def flattened(document: Document) -> Document:
    """Raises `PolicyError`."""
    if not isinstance(document.value, Mapping) or "include" not in document.value:
        return document
    itself = str(File(document.folder, File(document.source).name).resolve()) if document.folder else ""
    merged, included = _Merged(), list[File]()
    for file in _in_order(document, (itself,), {}, included):
        merged.take(file)
    if merged.clashes:
        raise PolicyError("\n".join(message for message, _ in merged.clashes.values()))
    whole = file.content.of(merged.top | {"rules": file.content.of(dict(enumerate(merged.rules)), as_list=True)})
    lines, sources = ({path: place[index] for path, place in whole.places.items()} for index in (1, 0))
    return Document(whole.value, lines, document.source, None, sources, tuple(included))  # type: ignore[arg-type]


def _in_order(
    document: Document, around: tuple[str, ...], seen: dict[str, set[str]], files: list[File]
) -> Iterator[_IncludedFile]:
    """What the document includes, and then itself. A file that two others include counts once, where it comes first."""
    content, includes = Piece.whole(translated(document)), set[str]()
    if not content.is_map:
        raise PolicyError(f"{document.source}: a policy is a mapping with a list of `rules`")
    listed = content.children().get("include", Piece([], {}))
    if not isinstance(listed.value, list) or not all(isinstance(name, str) for name in listed.value):
        raise listed.refuse("`include` is a list of starters and files, such as [coding, ./team.yaml]")
    for entry in listed.children().values():
        name, file = entry.value, None
        if name not in STARTERS:
            if "." not in name and "/" not in name:
                raise entry.refuse(f"{unknown('starter', name, STARTERS)}. A file's path has a `/` or a `.`")
            if document.folder is None or "\0" in name:
                raise entry.refuse("only a policy in a file can include files; this one can include starters")
            file = document.folder / name
            name = str(file.resolve())
            files.append(file)
        if name in around:
            raise entry.refuse(f"including `{entry.value}` makes a cycle")
        if name not in seen:
            seen[name] = set()
            if len(seen) > _MOST_FILES:
                raise entry.refuse(f"too_large: a policy includes at most {_MOST_FILES} files")
            yield from _in_order(_read(entry, file), (*around, name), seen, files)
        includes |= {name, *seen[name]}
    seen[around[-1]] = includes
    yield _IncludedFile(around[-1], content, includes)


def _read(entry: Piece, file: File | None) -> Document:
    if file is None:
        return parse(starter_text(entry.value), f"the starter {entry.value}")
    try:
        text = read_text(file, POLICY_BYTES)
    except PolicyError as error:
        raise entry.refuse(f"cannot include {error}") from None
    return parse(text, str(file))._replace(folder=file.parent)


class _Merged:
    """The files so far. Two that use one name, where neither includes the other, clash until one above settles it."""

    def __init__(self) -> None:
        self.top: dict[str, Piece] = {}
        self.rules: list[Piece] = []
        self.clashes: dict[tuple[str, str], tuple[str, set[str]]] = {}  # the message, and the files
        self._defined: dict[tuple[str, str], tuple[str, Piece]] = {}

    def take(self, file: _IncludedFile) -> None:
        for key, child in file.content.children().items():
            if key == "rules":
                self._take_rules(child, file)
            elif key in _BY_NAME + _FIRST_MATCH_COUNTS and child.is_map:
                earlier = self.top[key].children() if key in self.top and self.top[key].is_map else {}
                later = {name: self._entry(key, name, earlier, each, file) for name, each in child.children().items()}
                self.top[key] = child.of(later | earlier | later if key in _FIRST_MATCH_COUNTS else earlier | later)
            elif key not in ("include", "overwrites"):
                self.top[key] = child
        for clash in list(self.clashes) if file.overwrites else ():
            self._settle(clash, file)

    def _entry(self, key: str, name: str, earlier: dict[str, Piece], later: Piece, file: _IncludedFile) -> Piece:
        before = earlier[name].value if name in earlier else None
        if key == "groups":
            return patched_list(name, before, later, file.overwrites)
        if key == "agents" and later.is_map and "guardrails" in (fields := later.children()):
            listed = before.get("guardrails") if isinstance(before, dict) else None
            return later.of(
                fields | {"guardrails": patched_list("guardrails", listed, fields["guardrails"], file.overwrites)}
            )
        if key == "memory" and before != later.value:
            self._define(("memory", name), later, file)
        elif key == "memory":
            self._settle(("memory", name), file)
        return later

    def _take_rules(self, listed: Piece, file: _IncludedFile) -> None:
        if not isinstance(listed.value, list):
            raise listed.refuse("`rules` is a list")
        earlier = {name_of(rule.value): index for index, rule in enumerate(self.rules)}
        for rule in listed.children().values():
            name = rule.value.get("name") if rule.is_map else None
            index = earlier.pop(name, None) if isinstance(name, str) else None  # a second one is refused as a namesake
            if isinstance(name, str) and rule.value.keys() <= PATCHABLE:
                if index is None:
                    missing = unknown("rule", name, filter(None, earlier))
                    raise rule.refuse(f"a rule with no `kind` changes an included one: {missing}")
                self.rules[index] = patched_rule(self.rules[index], rule, file.overwrites)
                self._settle(("rule", name), file)
                continue
            if index is None:
                self.rules.append(rule)
                self._defined["rule", name_of(rule.value) or ""] = file.name, rule
            else:
                self.rules[index] = rule
                self._define(("rule", str(name)), rule, file)

    def _define(self, what: tuple[str, str], piece: Piece, file: _IncludedFile) -> None:
        other, first = self._defined.get(what, (file.name, piece))
        self._defined[what] = file.name, piece
        self._settle(what, file)
        if other != file.name and other not in file.includes:
            message = (
                f"{piece.place}: the {what[0]} `{what[1]}` is also at {first.place}, and one would replace the other. "
                f"Rename one, or write the {what[0]} `{what[1]}` that you want in the file that includes both"
            )
            self.clashes[what] = message, {other, file.name} | self.clashes.get(what, ("", set()))[1]

    def _settle(self, what: tuple[str, str], file: _IncludedFile) -> None:
        if what in self.clashes and self.clashes[what][1] <= file.includes:
            del self.clashes[what]

"""`include`: starters and files, flattened into one policy whose every key still knows its file and line."""

from collections.abc import Iterator, Mapping
from pathlib import Path as File
from typing import Any, NamedTuple

from stoplog.policy.document import Document, PolicyError, parse, read_text
from stoplog.policy.rule import name_of
from stoplog.policy.starters.texts import STARTERS, starter_text
from stoplog.records.limits import POLICY_BYTES
from stoplog.rules.validation import Path, unknown

_MOST_FILES = 64
_CHANGEABLE = {"name", "enabled", "mode", "params", "expires", "overridable", "approval"}
_BY_NAME = ("agents", "approvers", "gateways", "groups", "memory")
_FIRST_MATCH_COUNTS = ("models", "tools")


class _Piece(NamedTuple):
    """A value, with the file and line of each key in it."""

    value: Any
    places: dict[Path, tuple[str, int]]

    def children(self) -> "dict[Any, _Piece]":
        keys = range(len(self.value)) if isinstance(self.value, list) else self.value
        found = {key: _Piece(self.value[key], {}) for key in keys}
        for path, place in self.places.items():
            if path and path[0] in found:
                found[path[0]].places[path[1:]] = place
        return found

    def of(self, children: "Mapping[Any, _Piece]", as_list: bool = False) -> "_Piece":
        """The same place, with these in it."""
        places = {(key, *path): place for key, child in children.items() for path, place in child.places.items()}
        values = {key: child.value for key, child in children.items()}
        own = {(): self.places[()]} if () in self.places else {}
        return _Piece(list(values.values()) if as_list else values, own | places)

    def refuse(self, message: str) -> PolicyError:
        source, line = self.places.get((), ("policy", 0))
        return PolicyError(f"{source}{f':{line}' if line else ''}: {message}")


def flattened(document: Document) -> Document:
    """Raises `PolicyError`."""
    if not isinstance(document.value, Mapping) or "include" not in document.value:
        return document
    itself = str(File(document.folder, File(document.source).name).resolve()) if document.folder else ""
    top: dict[str, _Piece] = {}
    rules: list[_Piece] = []
    for piece in _in_order(document, (itself,), set()):
        for key, child in piece.children().items():
            if key == "rules":
                _take_rules(rules, child)
            elif key in top and key in _BY_NAME + _FIRST_MATCH_COUNTS and _are_maps(child, top[key]):
                earlier, later = top[key].children(), child.children()
                top[key] = child.of(later | earlier | later if key in _FIRST_MATCH_COUNTS else earlier | later)
            elif key != "include":
                top[key] = child
    whole = piece.of(top | {"rules": piece.of(dict(enumerate(rules)), as_list=True)})
    lines, sources = ({path: place[index] for path, place in whole.places.items()} for index in (1, 0))
    return Document(whole.value, lines, document.source, None, sources)  # type: ignore[arg-type]


def _are_maps(*pieces: _Piece) -> bool:
    return all(isinstance(piece.value, Mapping) for piece in pieces)


def _in_order(document: Document, around: tuple[str, ...], seen: set[str]) -> Iterator[_Piece]:
    """What the document includes, and then itself. A file that two others include counts once, where it comes first."""
    piece = _Piece(document.value, {path: (document.source, line) for path, line in document.lines.items()})
    if not _are_maps(piece):
        raise PolicyError(f"{document.source}: a policy is a mapping with a list of `rules`")
    listed = piece.children().get("include", _Piece([], {}))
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
        if name in around:
            raise entry.refuse(f"including `{entry.value}` makes a cycle")
        if name not in seen:
            seen.add(name)
            if len(seen) > _MOST_FILES:
                raise entry.refuse(f"too_large: a policy includes at most {_MOST_FILES} files")
            yield from _in_order(_read(entry, file), (*around, name), seen)
    yield piece


def _read(entry: _Piece, file: File | None) -> Document:
    if file is None:
        return parse(starter_text(entry.value), f"the starter {entry.value}")
    try:
        text = read_text(file, POLICY_BYTES)
    except PolicyError as error:
        raise entry.refuse(f"cannot include {error}") from None
    return parse(text, str(file))._replace(folder=file.parent)


def _take_rules(rules: list[_Piece], listed: _Piece) -> None:
    if not isinstance(listed.value, list):
        raise listed.refuse("`rules` is a list")
    earlier = {name_of(rule.value): index for index, rule in enumerate(rules)}
    for rule in listed.children().values():
        name = rule.value.get("name") if _are_maps(rule) else None
        index = earlier.pop(name, None) if isinstance(name, str) else None  # a second one is refused as a namesake
        is_change = isinstance(name, str) and rule.value.keys() <= _CHANGEABLE
        if is_change and index is None:
            raise rule.refuse(
                f"a rule with no `kind` changes an included one: {unknown('rule', name, filter(None, earlier))}"
            )
        if index is None:
            rules.append(rule)
        else:
            rules[index] = _changed(rules[index], rule) if is_change else rule


def _changed(rule: _Piece, change: _Piece) -> _Piece:
    fields, changes = rule.children(), change.children()
    if "params" in changes and _are_maps(params := changes["params"]):
        del changes["params"]
        if "rule" not in fields:
            key = "payload" if "payload" in fields else "params"
            fields[key] = _over(fields.get(key), params)
        elif _are_maps(long := fields["rule"]) and long.value.get("kind") == "builtin":
            fields["rule"] = long.of(long.children() | {"params": _over(long.children().get("params"), params)})
        else:
            fields["rule"] = _over(long, params)
    return rule.of(fields | changes)


def _over(earlier: _Piece | None, later: _Piece) -> _Piece:
    return later.of(earlier.children() | later.children()) if earlier and _are_maps(earlier) else later

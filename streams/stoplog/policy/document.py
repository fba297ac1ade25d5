"""YAML or JSON text to plain values that remember their lines.

libyaml does the parsing. Scalars are resolved here by YAML 1.2's core schema, so `on`, `no` and dates stay text.
"""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path as File
from types import MappingProxyType
from typing import Any, NamedTuple

import yaml

from stoplog.records import limits
from stoplog.records.failures import PolicyError as PolicyError
from stoplog.rules.validation import Path

_MOST_VALUES = 1_000_000  # with aliases expanded
_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,300}|(0x[0-9a-fA-F]{1,200}|0o[0-7]{1,300})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_UNSEEN = r"[\u00a0\u00ad\u2000-\u200f\u202f\u2060\u3000\ufeff]"
_PASTED = re.compile(rf"^([\u2018-\u201f\u00ab\u00bb\uff02])|^{_UNSEEN}|{_UNSEEN}$")


class Document(NamedTuple):
    value: Any
    lines: dict[Path, int]
    source: str
    folder: File | None = None  # where the files that it includes are; None if it may include none
    sources: Mapping[Path, str] = MappingProxyType({})  # of the keys that another file gave
    included: tuple[File, ...] = ()  # directly or not

    def locate(self, path: Path) -> str:
        """`file:line` of the key, or of the nearest one above it that was written."""
        while path and path not in self.lines:
            path = path[:-1]
        return f"{self.sources.get(path, self.source)}:{self.lines[path]}" if path in self.lines else self.source

    def part(self, *path: str | int) -> "Document":
        value = self.value
        for key in path:
            value = value[key]
        depth = len(path)
        lines = {at[depth:]: line for at, line in self.lines.items() if at[:depth] == path}
        return Document(value, lines, self.source, self.folder)


def read_text(path: File, limit: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise PolicyError(f"{path}: too_large: the limit is {limit // limits.MIB} MiB")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise PolicyError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise PolicyError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from None


def parse(text: str, source: str) -> Document:
    builder = _Builder(source)
    try:
        events = yaml.parse(_json_as_yaml(text), Loader=yaml.CSafeLoader)
        values = [builder.node(next(events), events, ()) for at in events if isinstance(at, yaml.DocumentStartEvent)]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise PolicyError(f"{source}:{line}: not valid YAML or JSON: {error.problem}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise PolicyError(f"{source}: not valid YAML or JSON: {str(error).splitlines()[0]}") from None
    values = [value for value in values if value is not None]
    if len(values) > 1:
        raise PolicyError(f"{source}: holds {len(values)} YAML documents, and must hold one")
    return Document(values[0] if values else None, builder.lines, source)


def _json_as_yaml(text: str) -> str:
    """JSON is YAML but for tabs around it and for characters escaped as surrogate pairs."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    pair = r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F].."
    return re.sub(pair, lambda at: at[0] if len(at[0]) == 2 else json.loads(f'"{at[0]}"'), text.replace("\t", " "))


class _Builder:
    def __init__(self, source: str) -> None:
        self.source = source
        self.lines: dict[Path, int] = {}
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.count = 0

    def refuse(self, event: Any, message: str) -> PolicyError:
        return PolicyError(f"{self.source}:{event.start_mark.line + 1}: {message}")

    def check_pasted(self, scalar: Any) -> None:
        """YAML takes these characters for part of a name, which then matches nothing."""
        if scalar.implicit[0] and not scalar.value.isascii() and (found := _PASTED.search(scalar.value)):
            cause = "a curly quote, which YAML takes for a letter" if found[1] else "a character that cannot be seen"
            remedy = 'Write straight quotes (") instead' if found[1] else "Delete it"
            raise self.refuse(scalar, f"`{scalar.value[:80]}` has {cause} (U+{ord(found[0]):04X}). {remedy}")

    def node(self, event: Any, events: Iterator[Any], path: Path) -> Any:
        self.lines.setdefault(path, event.start_mark.line + 1)
        if len(path) > 2 * limits.JSON_DEPTH:
            raise self.refuse(event, f"too_large: nested more than {limits.JSON_DEPTH} levels deep")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.refuse(event, f"`*{event.anchor}` names no anchor; put a pattern in quotes")
            value, size = self.anchors[event.anchor]
            self.count += size
            if self.count > _MOST_VALUES:
                raise self.refuse(event, "too_large: aliases expand to more than a million values")
            return value
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self.refuse(
                event, f"the tag `{event.tag}` has no meaning here; put text that starts with ! in quotes"
            )
        before = self.count
        self.count += 1
        if isinstance(event, yaml.ScalarEvent):
            self.check_pasted(event)
            value = _scalar(event.value) if event.implicit[0] else event.value
            self.count += len(event.value) // 16
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                value.append(self.node(item, events, (*path, len(value))))
        else:
            value = self.mapping(events, path)
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - before
        return value

    def mapping(self, events: Iterator[Any], path: Path) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(key := next(events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self.refuse(key, "a key must be plain text; put a pattern in quotes")
            self.check_pasted(key)
            if key.value in own:
                raise self.refuse(key, f"the key `{key.value}` is given twice")
            self.count += 1 + len(key.value) // 16
            self.lines[(*path, key.value)] = key.start_mark.line + 1 if key.start_mark else 1
            value = self.node(next(events), events, (*path, key.value))
            if key.value == "<<" and key.implicit[0]:
                for base in value if isinstance(value, list) else [value]:
                    if not isinstance(base, dict):
                        raise self.refuse(key, "`<<` merges only mappings")
                    merged = base | merged
            else:
                own[key.value] = value
        return own | {key: value for key, value in merged.items() if key not in own}


def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if found := _INTEGER.fullmatch(text):
        return int(text, 0 if found[1] else 10)
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return float(text) if _FLOAT.fullmatch(text) else text

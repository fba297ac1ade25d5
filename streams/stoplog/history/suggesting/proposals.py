"""Rules with their evidence, as YAML that loads, and what may be written into one."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import yaml

from stoplog.history.views.showing import masked
from stoplog.text.display import printable

_PLAIN_WORD = re.compile(r"[a-z][a-z_ -]{0,39}|[A-Z][A-Z_]{0,19}").fullmatch
_FIELD = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,59}").fullmatch
_PERSONAL = re.compile(
    r"(?i)name|user|login|mail|phone|addr|city|street|zip|postal|birth|dob|ssn|card|iban|pass|token|secret|key|owner"
    r"|author|assignee|recipient|customer|patient|contact|account|(?:^|[_.])(?:to|from|by|cc|bcc|who|pin|id|ids|number)$"
).search


class Proposal(NamedTuple):
    rule: dict[str, Any]
    evidence: str
    memory: Mapping[str, Any] = MappingProxyType({})


def is_field(name: str) -> bool:
    """A map can be keyed by people's addresses, and those are no names of arguments."""
    return _FIELD(name) is not None and masked(name) == name


def is_personal(argument: str) -> bool:
    return _PERSONAL(argument) is not None


def is_choice(value: object) -> bool:
    """Whether it looks like one of a few options, and so not like a name, an id or a secret."""
    return type(value) is str and _PLAIN_WORD(value) is not None and masked(value) == value


def literal(value: Any) -> str:
    """In CEL."""
    return json.dumps(value, ensure_ascii=False)


def comment(text: str, indent: str = "") -> Iterator[str]:
    return (f"{indent}# {line}" for line in textwrap.wrap(printable(text), 110, break_on_hyphens=False))


def _dumped(value: Any) -> str:
    return yaml.safe_dump(value, sort_keys=False, default_flow_style=None, width=110, allow_unicode=True).rstrip("\n")


def as_yaml(notes: Iterable[str], settings: dict[str, Any], proposals: list[Proposal]) -> str:
    lines = [line for note in notes for line in comment(note)]
    memory = {name: entry for each in proposals for name, entry in each.memory.items()}
    for key, value in (settings | ({"memory": memory} if memory else {})).items():
        lines.append(_dumped({key: value}) if isinstance(value, dict | list) else f"{key}: {json.dumps(value)}")
    lines.append("rules:" if proposals else "rules: []")
    for each in proposals:
        lines += [*comment(each.evidence, "  "), textwrap.indent(_dumped([each.rule]), "  "), ""]
    return "\n".join(lines).rstrip("\n") + "\n"

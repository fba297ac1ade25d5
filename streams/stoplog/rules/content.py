"""The content of an event: every string in its `text`, `messages`, `args` or `result`, at any depth."""

from typing import Any

from stoplog.records.events import AnyEvent
from stoplog.rules.context import RuleContext

_CONTENT_FIELDS = {
    kind.type: [name for name in ("text", "messages", "args", "result") if name in kind.__struct_fields__]
    for kind in AnyEvent.__args__
}


def content_fields(context: RuleContext) -> dict[str, Any]:
    """The fields that hold this event's content, by name."""
    event = context.event
    return {name: value for name in _CONTENT_FIELDS[event.type] if (value := getattr(event, name)) is not None}


def content_of(context: RuleContext) -> list[str]:
    """Object keys are among the strings: a model reads them, and a tool receives them, like any other text."""
    strings: list[str] = []
    values = list(content_fields(context).values())
    for value in values:  # grows as containers are opened
        if isinstance(value, str):
            strings.append(value)
        elif isinstance(value, dict):
            strings += value
            values += value.values()
        elif isinstance(value, list):
            values += value
    return strings

"""The content of an event: every string in its `text`, `messages`, `args` or `result`, at any depth."""

from stoplog.records.events import content_fields
from stoplog.rules.context import RuleContext


def content_of(context: RuleContext) -> list[str]:
    """Object keys are among the strings: a model reads them, and a tool receives them, like any other text."""
    strings: list[str] = []
    values = list(content_fields(context.event).values())
    for value in values:  # grows as containers are opened
        if isinstance(value, str):
            strings.append(value)
        elif isinstance(value, dict):
            strings += value
            values += value.values()
        elif isinstance(value, list):
            values += value
    return strings

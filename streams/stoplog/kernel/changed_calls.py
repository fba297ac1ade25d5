"""Rule 7: a grant that changes the call's arguments, and which of the asks that were shown it still answers."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from stoplog.kernel.evaluation import RuleAsk, RuleFindings
from stoplog.kernel.rows import Ask, HeldCall
from stoplog.kernel.situation import Situation
from stoplog.records.canonical import fingerprint
from stoplog.records.events import ToolCall
from stoplog.rules.catalogues import tool_of
from stoplog.rules.context import RuleContext, Subject, tool_call
from stoplog.rules.grantable import the_call
from stoplog.text.placeholders import PLACEHOLDER, marker

_ArgumentPath = tuple[str | int, ...]


def masked_and_touched(before: dict[str, Any], after: dict[str, Any]) -> str | None:
    """The argument in which a masked value was changed, moved or added. Nobody has seen such a value."""
    touched = set(_masked_texts(before, ())) ^ set(_masked_texts(after, ()))
    return min((str(path[0]) for path, _ in touched), default=None)


def _masked_texts(value: Any, path: _ArgumentPath) -> Iterator[tuple[_ArgumentPath, str]]:
    if isinstance(value, dict):
        for name, child in value.items():
            yield from _masked_texts(name, (*path, name, -1))
            yield from _masked_texts(child, (*path, name))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from _masked_texts(child, (*path, index))
    elif isinstance(value, str) and (PLACEHOLDER.search(value) or marker("secret") in value):
        yield path, value


def ask_after_change(
    situation: Situation, ask: Ask, call: ToolCall, subject: Subject, held: HeldCall, args: dict[str, Any]
) -> Ask:
    """With no grants, and with only those objections shown that are still about what the approver saw."""
    aside = replace(situation, trail=None)
    before, after = (aside.findings(call, subject, (), each)[0] for each in (held.changed, args))
    seen, now = _things_by_ask(before), _things_by_ask(after)
    shown = [name for name, things in now.items() if name in ask.shown and name in seen and things <= seen[name]]
    rules = [key for key in ask.rules if any(each.rule == key for each in after.asks)]
    return replace(ask, shown=shown, rules=rules, digests=[], granted_by=[])


def _things_by_ask(findings: RuleFindings) -> dict[str, set[str]]:
    things: dict[str, set[str]] = {}
    for each in findings.asks:
        things.setdefault(fingerprint(each.name), set()).update(map(fingerprint, _things(each, findings.context)))
    return things


def _things(ask: RuleAsk, context: RuleContext) -> list[object]:
    """Where a rule does not say what it objects to, that is the command, path or address of a tool that is known."""
    tool = context.read(tool_of)
    if ask.about:
        return [thing.identity for thing in ask.about]
    if ask.is_shared or (ask.about is None and tool is None):
        return []
    if ask.about is None and tool is not None and tool.does != "run":
        return [tool.subject_in(tool_call(context).args)]
    return [the_call(context).identity]

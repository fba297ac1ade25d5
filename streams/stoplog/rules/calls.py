"""The arguments of a result's call. They are kept only under a policy that reads them."""

from typing import Any

import msgspec

from stoplog.records.events import ToolCall, ToolResult
from stoplog.records.limits import MEMORY_VALUE_BYTES
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.questions import RuleFailure
from stoplog.rules.state import RuleState, Table, state_of

KEY = "calls"  # of the state; no kind has this name

_BY_ID = Table[dict[str, Any] | bool]("call/")  # false for arguments that were too large
_LATEST = Table[dict[str, Any] | bool | str]("tool/")  # or the id under which they are


def keep_arguments(context: RuleContext, state: RuleState) -> None:
    call = tool_call(context)
    args = len(msgspec.json.encode(call.args)) <= MEMORY_VALUE_BYTES and call.args
    if call.call:
        _BY_ID.set(state, call.call, args, always=True)
    _LATEST.set(state, call.tool, call.call or args)


def arguments_of(context: RuleContext) -> dict[str, Any]:
    """A call's own. For a result that carries none: its call's, or else those of its tool's latest call."""
    event = context.event
    if type(event) is ToolCall:
        return event.args
    if type(event) is not ToolResult:
        return {}
    if event.args is not None:
        return event.args
    state = state_of(context, KEY)
    found: dict[str, Any] | bool | str | None = _BY_ID.get(state, event.call) if event.call else None
    if found is None and isinstance(found := _LATEST.get(state, event.tool), str):
        found = _BY_ID.get(state, found)
    if found is False:
        raise RuleFailure("the arguments of the result's call were past 256 KiB, and were not kept")
    return found if isinstance(found, dict) else {}

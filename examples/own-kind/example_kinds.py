"""A kind of a company's own. Install this folder, and list `example-kinds` under a policy's `packages`."""

from stoplog import Finding, Kind, RuleContext, RuleState, ToolCall, Value

_WRITTEN_TO = Value[list[str]]([])


class FewRecipients(Kind, kw_only=True):
    """Asks before a session writes to more than `most` different people."""

    names = ("few_recipients",)
    stateful = True

    most: int = 3

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        call, known = context.event, _WRITTEN_TO.get(state)
        if not isinstance(call, ToolCall) or call.tool != "send_email" or call.args["to"] in known:
            return None
        _WRITTEN_TO.set(state, [*known, call.args["to"]])  # it is kept only if the call runs
        if len(known) < self.most:
            return None
        return Finding("ask", f"This session has already written to {len(known)} people.")

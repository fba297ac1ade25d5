"""The usual things that an ask is about."""

from stoplog.calls.tools import first_given
from stoplog.rules.catalogues import tool_of
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.kind import Grantable
from stoplog.rules.reason import Reason, quoted


def the_tool(context: RuleContext) -> tuple[Grantable]:
    name = tool_call(context).tool
    return (Grantable(name, Reason("every call of {}", quoted(name))),)


def the_call(context: RuleContext) -> Grantable:
    """A shell tool's other arguments, such as its description, differ each time and change nothing."""
    call, tool = tool_call(context), context.read(tool_of)
    if tool is not None and tool.does == "run":
        words = [call.tool, tool.subject_in(call.args), first_given(call.args, tool.directory), call.cwd]
        return Grantable(words, "this very command, in this directory")
    return Grantable(
        [call.tool, call.args, call.cwd], Reason("calls of {} with these very arguments", quoted(call.tool))
    )

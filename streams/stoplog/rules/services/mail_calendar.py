"""Mail and calendars: one switch for each class of tool."""

from collections.abc import Container
from typing import Annotated, ClassVar

from msgspec import Meta

from stoplog.calls.services.names import CALENDAR, MAIL, ServiceFamily, ToolsOf, class_of
from stoplog.records.events import ToolCall
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import EveryAgentKind, Finding
from stoplog.rules.reason import Reason, quoted
from stoplog.rules.settings import Settings
from stoplog.rules.state import RuleState


class Switches(EveryAgentKind, kw_only=True):
    family: ClassVar[ServiceFamily]
    switches: ClassVar[dict[str | None, tuple[str, str]]]  # for each class: its parameter, and what it does

    def only_tools(self, settings: Settings) -> Container[str]:
        return ToolsOf(self.family, self.every_agent)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        assert isinstance(context.event, ToolCall)
        tool = context.event.tool
        parameter, deed = self.switches[class_of(self.family, tool)]
        if getattr(self, parameter):
            return None
        return Finding("deny", Reason("The tool {} {}, which the policy does not allow.", quoted(tool), deed))


class GmailPolicy(Switches, kw_only=True):
    """Says whether MCP mail tools may read, send, draft and change mail. By default they may read and draft.

    A tool's name gives its class. One with the word `send` always sends, and an unfamiliar verb changes mail.
    """

    names = ("gmail_policy",)
    family = MAIL
    switches: ClassVar = {
        "read": ("allow_read", "reads mail"),
        "send": ("allow_send", "sends mail"),
        "drafts": ("allow_drafts", "works on drafts"),
        "modify": ("allow_modify", "changes mail"),
    }
    example = """
        policy: {rules: [{kind: gmail_policy}]}
        steps:
          - {type: tool_call, tool: mcp__gmail__create_draft, expect: allow}
          - {type: tool_call, tool: mcp__gmail__send_draft, expect: deny}
    """

    allow_read: Annotated[bool, Meta(description="Searching, reading and downloading.")] = True
    allow_send: Annotated[bool, Meta(description="Sending, replying and forwarding.")] = False
    allow_drafts: Annotated[bool, Meta(description="Writing, changing and deleting drafts.")] = True
    allow_modify: Annotated[bool, Meta(description="Everything else, such as labelling and deleting.")] = False


class GcalendarPolicy(Switches, kw_only=True):
    """Says whether MCP calendar tools may read, create and change events. By default they may only read.

    A tool's name gives its class. Adding attendees or guests changes an event, and so does an unfamiliar verb.
    """

    names = ("gcalendar_policy",)
    family = CALENDAR
    switches: ClassVar = {
        "read": ("allow_read", "reads a calendar"),
        "create": ("allow_create_events", "creates events"),
        "modify": ("allow_modify_events", "changes events"),
    }
    example = """
        policy: {rules: [{kind: gcalendar_policy, params: {allow_create_events: true}}]}
        steps:
          - {type: tool_call, tool: mcp__calendar__create_event, expect: allow}
          - {type: tool_call, tool: mcp__calendar__delete_event, expect: deny}
    """

    allow_read: Annotated[bool, Meta(description="Reading events and suggesting times.")] = True
    allow_create_events: Annotated[bool, Meta(description="Creating events.")] = False
    allow_modify_events: Annotated[bool, Meta(description="Everything else, such as inviting and deleting.")] = False

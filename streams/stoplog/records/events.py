"""What a runtime reports. `intake.py` turns bytes into these."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct, field

from stoplog.records import limits

Count = Annotated[int, Meta(ge=0, le=limits.TOKENS)]
Name = Annotated[str, Meta(max_length=limits.ID_CHARACTERS)]
Id = Annotated[str, Meta(min_length=1, max_length=limits.ID_CHARACTERS)]
Note = Annotated[str, Meta(max_length=limits.NOTE_CHARACTERS)]
OnDisk = Literal["file", "directory", "link", "absent"]

PRE_PHASES = ("request", "llm_request", "tool_call", "skill_load")
POST_PHASES = ("tool_result", "llm_response", "response")
UNTIMED = "untimed"  # an importer sets this field where the transcript had no times, so that `time` is made up


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    """The fields of every event. `check` fills in `id` and `time`."""

    type: ClassVar[str]

    id: Id = ""
    session: Id
    time: Annotated[datetime, Meta(tz=True)] | None = None
    workspace: Name | None = None
    agent: Name | None = None
    user: Name | None = None
    api_key: Name | None = None
    model: Name | None = None
    subagent: Name | None = None
    project: Name | None = None  # for people: a repository's remote, without credentials, or else its name
    project_path: str | None = None  # its real path, to which its own policy and standing grants are bound
    guardrails: list[Name] | None = None
    labels: dict[str, str] | None = None
    deadline: Annotated[datetime, Meta(tz=True)] | None = None  # when its caller gives up, and denies it


class Request(Event, frozen=True, kw_only=True, tag="request"):
    """A user's message. It starts a new turn."""

    type = "request"
    text: str


class LlmRequest(Event, frozen=True, kw_only=True, tag="llm_request"):
    """A model is about to be called with `text`, `messages` or both."""

    type = "llm_request"
    text: str | None = None
    messages: list[dict[str, Any]] | None = None
    provider: Name | None = None
    region: Name | None = None
    input_tokens: Count | None = None
    max_tokens: Count | None = None
    reasoning_effort: Name | None = None
    tools: list[dict[str, Any]] | None = None
    call: Name | None = None
    tier: Name | None = None


class Saved(Struct, frozen=True, omit_defaults=True):
    """A save point. It can restore all that is at or under a root, apart from `except` and what is disposable."""

    point: Id
    roots: Annotated[list[str], Meta(max_length=limits.DISK_PATHS)]
    but_not: Annotated[list[str], Meta(max_length=limits.DISK_PATHS)] = field(default_factory=list, name="except")


class ToolCall(Event, frozen=True, kw_only=True, tag="tool_call"):
    """A tool is about to run."""

    type = "tool_call"
    tool: Id
    args: dict[str, Any] = field(default_factory=dict)
    call: Name | None = None
    definition: dict[str, Any] | None = None
    cwd: str | None = None
    disk: dict[str, OnDisk] | None = None
    clean: list[str] | None = None  # tracked files that the call changes, and that are as committed
    saved: Saved | None = None
    branch: Name | None = None  # that is checked out where the call starts
    scripts: dict[str, str] | None = None  # what it would run: by a file's path, or by `PATH#TASK`
    subagent_run: Name | None = None  # tells apart the subagents of one name
    args_unknown: bool | None = None  # for a call from a transcript that did not record all of its arguments


class SkillLoad(Event, frozen=True, kw_only=True, tag="skill_load"):
    """A skill is about to be loaded."""

    type = "skill_load"
    skill: str


class ToolResult(Event, frozen=True, kw_only=True, tag="tool_result"):
    """A tool has run, and the agent is about to see its result."""

    type = "tool_result"
    tool: Id
    result: Any
    call: Name | None = None
    args: dict[str, Any] | None = None
    is_error: bool | None = None


class LlmResponse(Event, frozen=True, kw_only=True, tag="llm_response"):
    """A model has answered."""

    type = "llm_response"
    text: str
    context: list[str] | None = None


class Response(Event, frozen=True, kw_only=True, tag="response"):
    """The agent's answer is about to reach its user."""

    type = "response"
    text: str
    context: list[str] | None = None


class Usage(Event, frozen=True, kw_only=True, tag="usage"):
    """What one model call used. The four counts are disjoint."""

    type = "usage"
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cost_usd: Annotated[float, Meta(ge=0, le=limits.DOLLARS)] | None = None
    call: Name | None = None
    cache_write_1h_tokens: Count | None = None  # a part of `cache_write_tokens`
    unpriced: bool | None = None  # the model was called, and did not say what it used
    tier: Name | None = None  # the provider's `speed` or `service_tier`, such as fast, priority, flex or batch


class Approval(Event, frozen=True, kw_only=True, tag="approval"):
    """The answer to an ask."""

    type = "approval"
    ask: Id
    # Senders write "changed" beside `args`. A worker that would ignore those rejects that word, and releases nothing.
    approved: bool | Literal["changed"]
    by: Name | None = None
    signature: Name | None = None
    recheck: bool | None = None  # checks the held call again, and waives nothing
    withdrawn: bool | None = None  # with `approved: false`: the runtime no longer waits. It needs no signature
    reason: Note | None = None
    remember: Literal["session"] | None = None  # a grant then covers the same thing for the rest of the session
    gateway: Name | None = None  # whose key made `signature`, vouching for `by`
    args: dict[str, Any] | None = None  # a grant of the call with these arguments in place of its own


AnyEvent = Request | LlmRequest | ToolCall | SkillLoad | ToolResult | LlmResponse | Response | Usage | Approval

# The fields that say who or what an event is about. Masking keeps equal names equal, wherever they are sent from.
NAME_FIELDS = (
    "id",
    "session",
    "workspace",
    "agent",
    "user",
    "api_key",
    "model",
    "subagent",
    "tool",
    "call",
    "ask",
    "by",
)
CONTENT_FIELDS = {
    kind.type: [name for name in ("text", "messages", "args", "result") if name in kind.__struct_fields__]
    for kind in AnyEvent.__args__
}


def content_fields(event: Event) -> dict[str, Any]:
    """The fields that hold this event's content, by name."""
    return {name: value for name in CONTENT_FIELDS[event.type] if (value := getattr(event, name)) is not None}

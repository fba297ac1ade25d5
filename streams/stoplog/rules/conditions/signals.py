"""What a condition can read. None stands for an absent value."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from stoplog.calls import results
from stoplog.records.clock import moment
from stoplog.records.events import LlmResponse, Response, ToolResult
from stoplog.records.money import DOLLAR
from stoplog.rules.calls import arguments_of
from stoplog.rules.catalogues import capabilities_of, covers, provider_of, region_of
from stoplog.rules.context import Past, RuleContext
from stoplog.rules.findings import grounded_score, injection_score, pii_found, secrets_found, unicode_found
from stoplog.rules.validation import unknown
from stoplog.text.args import ArgPath

ARGS = "request.tool_args."
LABELS = "request.labels."

ABSENT = object()  # of a field of `event`, where null is a value
KeyPath = tuple[str, ...]


class Signal(NamedTuple):
    description: str
    read: Callable[[RuleContext], Any]
    inputs: tuple[str, ...] = ()  # in the words of `Kind.reads`
    branches: bool = False  # it gives a list with one value for each branch of a path with `*`


class NameList(Collection[str]):
    """A list of names that answers `contains` in its own way."""

    @abstractmethod
    def has(self, name: str) -> bool: ...

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.has(name)


class _Trajectory(NameList):
    """Neither `contains` nor `count_gt` reads it through, so their cost does not follow the session."""

    def __init__(self, past: Past) -> None:
        self._past = past

    def has(self, name: str) -> bool:
        return self._past.has_called(name)

    def __iter__(self) -> Iterator[str]:
        return self._past.trajectory()

    def __len__(self) -> int:
        return self._past.tool_calls


class _CapabilitySet(NameList):
    def __init__(self, names: Collection[str]) -> None:
        self._names = names

    def has(self, name: str) -> bool:
        return any(covers(name, capability) for capability in self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._names))

    def __len__(self) -> int:
        return len(self._names)


def _capabilities(context: RuleContext, every_agent: bool = True) -> _CapabilitySet | None:
    return _CapabilitySet(capabilities_of(context, every_agent) or ()) if hasattr(context.event, "tool") else None


def _grounded(context: RuleContext) -> float | None:
    return grounded_score(context) if isinstance(context.event, LlmResponse | Response) else None


def _result(context: RuleContext) -> Any:
    return results.as_data(getattr(context.event, "result", None))


def _text(context: RuleContext) -> str:
    event = context.event
    return results.as_text(event.result) if type(event) is ToolResult else getattr(event, "text", None) or ""


def _field(name: str) -> Callable[[RuleContext], Any]:
    return lambda context: getattr(context.event, name, None)


_TABLE = {
    "request.type": Signal("The event's type.", attrgetter("event.type")),
    "request.tool": Signal("The tool of a call or result.", _field("tool")),
    ARGS + "<arg>": Signal("An argument, by its dotted path.", _field("args")),
    "request.text": Signal("The event's `text`.", _field("text")),
    "request.model": Signal("The model, after routing.", attrgetter("subject.model")),
    "request.provider": Signal("The provider: the event's, the catalogue's or the model name's.", provider_of),
    "request.region": Signal("The region: the event's or the catalogue's.", region_of),
    "request.capabilities": Signal("The list of the tool's capabilities.", _capabilities),
    "request.project": Signal("The project: a repository's remote, or else its name.", _field("project")),
    "request.cwd": Signal("The directory in which a call runs.", _field("cwd")),
    LABELS + "<key>": Signal("One of the event's labels.", _field("labels")),
    "subject.session": Signal("The session's id.", attrgetter("event.session")),
    "subject.user": Signal("The user.", attrgetter("subject.user")),
    "subject.api_key": Signal("The name of the API key.", attrgetter("subject.api_key")),
    "subject.agent": Signal("The agent.", attrgetter("subject.agent")),
    "subject.subagent": Signal("The subagent that acts in this event.", attrgetter("event.subagent")),
    "subject.workspace": Signal("The workspace.", attrgetter("subject.workspace")),
    "subject.principal": Signal("The user, else the API key, else the agent.", attrgetter("subject.principal")),
    "state.path.tools": Signal("The list of the tools that have run.", lambda context: _Trajectory(context.past)),
    "state.path.last": Signal("The last tool that ran.", attrgetter("past.last_tool")),
    "state.turn": Signal("The number of earlier `request` events.", attrgetter("past.turn")),
    "state.tool_calls": Signal("The number of tool calls that have run.", attrgetter("past.tool_calls")),
    "state.tokens": Signal("The session's tokens.", attrgetter("past.spend.tokens")),
    "state.cost_usd": Signal("The session's priced spend.", lambda context: context.past.spend.cost / DOLLAR),
    "findings.pii": Signal("The list of the types of personal data in the content.", pii_found, ("pii",)),
    "findings.secrets": Signal("The list of the types of credential in the content.", secrets_found, ("secrets",)),
    "findings.injection": Signal("The injection score, from 0 to 1.", injection_score, ("injection",)),
    "findings.unicode": Signal("The list of the kinds of Unicode trick in the content.", unicode_found, ("unicode",)),
    "findings.judge.grounded": Signal("How well `context` supports an answer, from 0 to 1.", _grounded, ("judge",)),
    "clock.hour": Signal("The hour in UTC, from 0 to 23.", lambda context: moment(context.clock).hour),
    "clock.weekday": Signal("The day in UTC; 1 is Monday.", lambda context: moment(context.clock).isoweekday()),
}

LENIENT_SIGNALS = {"request.capabilities": Signal("", lambda context: _capabilities(context, every_agent=False))}
SIGNALS = {name: signal.description for name, signal in _TABLE.items()}

# In CEL an absent signal is null, and an argument or a label is a field of a map.
VARIABLES = {
    "phase": _TABLE["request.type"],
    "project": _TABLE["request.project"],
    "cwd": _TABLE["request.cwd"],
    "seq": Signal("The event's place in its session, from 1.", lambda context: context.past.seq + 1),
    "now": Signal("The decision clock, as a timestamp.", lambda context: moment(context.clock)),
    "tool": Signal("The tool's name.", lambda context: getattr(context.event, "tool", "")),
    "args": Signal("The call's arguments.", arguments_of, ("call_args",)),
    "result": Signal("A result as data.", lambda context: context.read(_result)),
    "text": Signal("The text of a request, answer or result.", lambda context: context.read(_text)),
    "labels": Signal("The event's labels.", lambda context: context.event.labels or {}),
}
CEL_SIGNALS = {name: signal for name, signal in _TABLE.items() if "<" not in name}
CEL_SIGNALS |= {"request.tool_args": VARIABLES["args"], "request.labels": VARIABLES["labels"]}


def signal_named(name: str) -> Signal:
    """Raises `ValueError`, in words for the policy's author."""
    if name.startswith(ARGS) and all(name.removeprefix(ARGS).split(".")):
        return _argument(name.removeprefix(ARGS))
    if name.startswith(LABELS) and (key := name.removeprefix(LABELS)):
        labels = _TABLE[LABELS + "<key>"]
        return labels._replace(read=lambda context: (labels.read(context) or {}).get(key))
    if name not in _TABLE:
        raise ValueError(unknown("signal", name, _TABLE))
    return _TABLE[name]


def _argument(dotted: str) -> Signal:
    args, path = _TABLE[ARGS + "<arg>"], ArgPath(dotted)
    if "*" in dotted.split("."):
        return args._replace(read=lambda context: path.values(args.read(context)), branches=True)
    return args._replace(read=lambda context: path.values(args.read(context))[0])

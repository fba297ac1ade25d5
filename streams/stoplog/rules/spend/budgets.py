"""Budgets of money and tokens: a cap that denies, and thresholds on the way there that ask.

The kernel sums the usage. A rule keeps only its marks on each unit that it measures: the highest `approved`
threshold, and whether unpriced usage has been `waived` or has `warned` a request.
"""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, field

from stoplog.records.calendars import calendar_window, zone_named, zone_names
from stoplog.records.clock import moment
from stoplog.records.events import ToolCall
from stoplog.records.money import billionths, dollars
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Ceiling, Finding, Kind
from stoplog.rules.settings import UNLISTED, Settings
from stoplog.rules.state import RuleState, Table, Value
from stoplog.rules.validation import Problem, unknown
from stoplog.text.names import Patterns

Marks = dict[str, int]
Cap = Annotated[float, Meta(gt=0, description="The spend, in US dollars, from which expensive models are denied.")]
Zone = Annotated[str, Meta(description="Where days start at midnight: an IANA name, such as `Europe/Berlin`.")]


_MARKS = Value[Marks]({})
_MARKS_BY_SUBAGENT = Table[Marks]()


def least_spend(usd: float) -> int:
    """A positive limit in billionths. However small it is, spending nothing does not reach it."""
    return max(billionths(usd), 1)


def zone_problems(zone: str) -> Iterator[Problem]:
    if zone != "UTC" and zone not in zone_names():
        yield Problem(("timezone",), unknown("time zone", zone, sorted(zone_names())))


def window_end(ceiling: Ceiling, clock: int) -> str:
    """The last sentence of a denial."""
    window, zone = ceiling.window, ceiling.timezone
    if window == "session":
        return " It lasts as long as the session."
    end = moment(calendar_window(window, clock, zone).end).astimezone(zone_named(zone))
    return f" It starts again on {end:%Y-%m-%d at %H:%M} {zone}."


def _spending(known: int, estimate: int) -> str:
    if not estimate:
        return f"spent ${dollars(known)}"
    return (
        f"spent ${dollars(known + estimate)}, of which ${dollars(estimate)} is an estimate at a high price for a model "
        "with no known price; give it one under `models`"
    )


class Budget(Kind, kw_only=True):
    """Its unit is the session, unless a subclass says otherwise."""

    phases = ("request", "tool_call")
    stateful = True
    label: ClassVar[str] = "This session"

    ask_once: Annotated[bool, UNLISTED] = True  # while its ask is open, later calls wait behind it

    def _unit(self, context: RuleContext) -> str:
        """Part of each ask's topic, so that a grant for one unit waives nothing for another."""
        return ""

    def _marks(self, context: RuleContext, state: RuleState) -> Marks:
        return _MARKS.get(state)

    def _mark(self, context: RuleContext, state: RuleState, marks: Marks) -> None:
        _MARKS.set(state, self._marks(context, state) | marks)

    def _newly_reached(self, thresholds: list[int], used: int, context: RuleContext, state: RuleState) -> int | None:
        """The highest of the sorted thresholds that is reached, if this call has to ask about it."""
        reached = bisect_right(thresholds, used)
        if not reached or type(context.event) is not ToolCall:
            return None
        threshold = thresholds[reached - 1]
        if threshold <= self._marks(context, state).get("approved", 0):
            return None
        self._mark(context, state, {"approved": threshold})
        return threshold

    def _ask(self, context: RuleContext, about: object, why: str) -> Finding:
        return Finding(
            "ask",
            f"{self.label} {why}, so going on needs approval.",
            f"{about}/{self._unit(context)}",
            is_shared=self.ask_once,
            about=(),
        )


class TokenBudget(Budget, kw_only=True):
    """Denies requests and tool calls once the session, with its subagents, has used `max_total_tokens`.

    Input, output and cached tokens all count. It needs no prices and holds on every model. Usage arrives after a model
    call, so one call can overshoot. Thresholds ask as those of `cost_budget` do.
    """

    names = ("token_budget",)
    limit_parameter = "max_total_tokens"
    example = """
        policy: {rules: [{kind: token_budget, params: {max_total_tokens: 1000, ask_thresholds: [500]}}]}
        steps:
          - {type: usage, input_tokens: 400, output_tokens: 100, expect: allow}
          - {type: tool_call, tool: search, expect: ask}
          - {type: usage, input_tokens: 500, expect: allow}
          - {type: tool_call, tool: fetch, expect: deny}
    """

    max_total_tokens: Annotated[int, Meta(ge=1, description="The number of tokens from which it denies.")]
    ask_thresholds: Annotated[
        list[Annotated[int, Meta(ge=1)]], Meta(description="Numbers of tokens at which the next tool call asks.")
    ] = field(default_factory=list)

    def ceiling(self) -> Ceiling:
        return Ceiling("session", "session", "tokens", self.max_total_tokens, self.ask_thresholds)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        used, cap = context.past.spend.tokens, self.max_total_tokens
        if used >= cap:
            return Finding("deny", f"{self.label} has reached its budget of {cap} tokens (used {used}).")
        if threshold := self._newly_reached(self._thresholds, used, context, state):
            return self._ask(context, threshold, f"has reached {threshold} of its {cap} tokens (used {used})")
        return None

    @cached_property
    def _thresholds(self) -> list[int]:
        return sorted(self.ask_thresholds)


class CostBudget(Budget, kw_only=True):
    """Watches what the session spends, with its subagents. It needs a cap, thresholds or both.

    The first of these that applies decides a request or tool call:

    1. **The cap.** From `max_cost_usd` on, an expensive model is denied and any other passes.
    2. **Unpriced usage**: tokens with no `cost_usd` and no known price. `on_unpriced` says what follows. With `ask`, a
       tool call asks; one request passes, and later ones are denied until a grant. Known spend always counts.
    3. **Thresholds.** A tool call asks about the highest one that is reached, until that is granted. Calls that come
       meanwhile wait behind it, so an approver sees one ask.

    With `on_unpriced: estimate`, a million tokens of an unpriced model count as $15 of input, $75 of output, $1.50 read
    from a cache and $18.75 written to one. A call that reports no tokens counts as $1. A model that `models` lists as
    `local`, or whose name starts with `ollama/` or `lmstudio/`, counts as nothing.

    Usage arrives after a model call, so one call can overshoot the cap. `MaxSpend` prevents that.
    """

    names: ClassVar[tuple[str, ...]] = ("cost_budget",)
    limit_parameter = "max_cost_usd"
    example = """
        policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 5, ask_thresholds_usd: [2]}}]}
        steps:
          - {type: usage, cost_usd: 2.5, expect: allow}
          - {type: tool_call, tool: search, expect: ask}
          - {type: approval, ask: e2, approved: true, expect: allow}
          - {type: usage, cost_usd: 2.5, expect: allow}
          - {type: tool_call, tool: search, expect: deny}
    """

    max_cost_usd: Cap | None = None
    ask_thresholds_usd: Annotated[
        list[Annotated[float, Meta(gt=0)]],
        Meta(description="Amounts, in US dollars, at which the next tool call asks."),
    ] = field(default_factory=list)
    expensive_models: Annotated[
        list[str],
        Meta(
            description="A model is expensive if its name contains one of these, in any case; `*` is a wildcard. "
            "With none, every model is, and an unknown model always is."
        ),
    ] = field(default_factory=list)
    on_unpriced: Annotated[
        Literal["ask", "deny", "allow", "estimate"], Meta(description="What usage with no known price leads to.")
    ] = "ask"
    cap_priced: Annotated[bool, UNLISTED] = True  # it has no effect, and stored policies hold it
    explain: Annotated[bool, UNLISTED] = True  # or the denial has one fixed text

    def ceiling(self) -> Ceiling:
        return Ceiling("session", "session", "usd", self.max_cost_usd, self.ask_thresholds_usd)

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        if self.max_cost_usd is None and not self.ask_thresholds_usd:
            yield Problem((), "a budget needs `max_cost_usd`, or at least one amount in `ask_thresholds_usd`")

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        spend = context.past.spend
        return self._judge(spend.cost, spend.unpriced, spend.estimate, context, state)

    def _judge(
        self, known: int, unpriced: bool, estimate: int, context: RuleContext, state: RuleState
    ) -> Finding | None:
        estimate *= self.on_unpriced == "estimate"
        spent = known + estimate
        if self._cap is not None and spent >= self._cap and self._is_expensive(context.subject.model):
            reached = f"{self.label} has reached its ${dollars(self._cap)} budget ({_spending(known, estimate)})."
            would_help = not self.explain or any(entry.strip(" *") for entry in self.expensive_models)
            advice = " Switch to a less expensive model to continue." * would_help
            return Finding("deny", reached + window_end(self.ceiling(), context.clock) * self.explain + advice)
        if unpriced and self.on_unpriced == "deny":
            return Finding("deny", f"{self.label} includes usage with no known price, so its budget cannot be kept.")
        if unpriced and self.on_unpriced == "ask" and "waived" not in self._marks(context, state):
            return self._seek_waiver(context, state)
        if self._cap is not None and spent >= self._cap:
            return None
        if threshold := self._newly_reached(self._thresholds, spent, context, state):
            why = f"has reached its ${dollars(threshold)} threshold ({_spending(known, estimate)})"
            return self._ask(context, threshold, why)
        return None

    def _seek_waiver(self, context: RuleContext, state: RuleState) -> Finding | None:
        why = "includes usage with no known price"
        if type(context.event) is ToolCall:
            self._mark(context, state, {"waived": 1})
            return self._ask(context, "unpriced", why)
        if "warned" in self._marks(context, state):
            return Finding("deny", f"{self.label} {why}, so requests are denied until a tool call is approved.")
        self._mark(context, state, {"warned": 1})
        return None

    def _is_expensive(self, model: str | None) -> bool:
        return not model or model.casefold() in self._expensive

    @cached_property
    def _cap(self) -> int | None:
        return None if self.max_cost_usd is None else least_spend(self.max_cost_usd)

    @cached_property
    def _thresholds(self) -> list[int]:
        return sorted(map(least_spend, self.ask_thresholds_usd))

    @cached_property
    def _expensive(self) -> Patterns:
        entries = [entry.strip().casefold() for entry in self.expensive_models]
        return Patterns([f"*{entry}*" for entry in entries if entry] or ["*"])


class SubagentCostBudget(CostBudget):
    """As `cost_budget`, for each subagent of a session on its own. Events with no `subagent` pass.

    Repeated dispatches of one subagent share its budget. Unpriced usage anywhere in the session concerns every
    subagent, and is waived for each apart.
    """

    names = ("subagent_cost_budget",)
    label = "This subagent"
    example = """
        policy: {rules: [{kind: subagent_cost_budget, params: {max_cost_usd: 1}}]}
        steps:
          - {type: usage, subagent: scout, cost_usd: 1, expect: allow}
          - {type: tool_call, subagent: scout, tool: search, expect: deny}
          - {type: tool_call, subagent: writer, tool: search, expect: allow}
    """

    def ceiling(self) -> Ceiling:
        return Ceiling("session", "subagent", "usd", self.max_cost_usd, self.ask_thresholds_usd)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        subagent = context.event.subagent
        if not subagent:
            return None
        past = context.past
        estimate = past.subagent_estimate(subagent) if past.spend.estimate else 0
        return self._judge(past.subagent_cost(subagent), past.spend.unpriced, estimate, context, state)

    def _unit(self, context: RuleContext) -> str:
        return context.event.subagent or ""

    def _marks(self, context: RuleContext, state: RuleState) -> Marks:
        return _MARKS_BY_SUBAGENT.get(state, self._unit(context)) or {}

    def _mark(self, context: RuleContext, state: RuleState, marks: Marks) -> None:
        _MARKS_BY_SUBAGENT.set(state, self._unit(context), self._marks(context, state) | marks)


class UserDailyCostBudget(CostBudget, kw_only=True):
    """As `cost_budget`, for what one principal spends in one workspace on one day, across sessions.

    The principal is the `user`, else the `api_key`, else the `agent`; events with none of them share one. A grant holds
    in all of the principal's sessions, for the day on which it was asked for. The rule's scope cannot be `explicit`.
    """

    names = ("user_daily_cost_budget",)
    scopes = ("organization", "workspace")
    reads = ("ledger",)
    label = "Today's spend"
    example = """
        policy: {rules: [{kind: user_daily_cost_budget, params: {max_cost_usd: 50}}]}
        steps:
          - {session: a, user: u1, type: usage, cost_usd: 50, expect: allow}
          - {session: b, user: u1, type: tool_call, tool: search, expect: deny}
          - {session: c, user: u2, type: tool_call, tool: search, expect: allow}
    """

    max_cost_usd: Cap
    timezone: Zone = "UTC"

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        return zone_problems(self.timezone)

    def ceiling(self) -> Ceiling:
        return Ceiling("day", "principal", "usd", self.max_cost_usd, self.ask_thresholds_usd, self.timezone)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        spend = context.shared_spend("principal", "day", self.timezone)
        return self._judge(spend.cost, spend.unpriced, spend.estimate, context, state)

    def _unit(self, context: RuleContext) -> str:
        return repr(context.account("principal", "day", self.timezone).owner)

    def _marks(self, context: RuleContext, state: RuleState) -> Marks:
        marks: Marks = state.shared(context, context.account("principal", "day", self.timezone), attrgetter("peaks"))
        return marks

    def _mark(self, context: RuleContext, state: RuleState, marks: Marks) -> None:
        state.raise_to(context.account("principal", "day", self.timezone), marks)

"""Hard limits on tokens and spend, which also stop model requests and never ask."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, Literal

from msgspec import Meta

from stoplog.records.decisions import Verdict
from stoplog.records.events import LlmRequest, Usage, content_fields
from stoplog.records.money import Spend, dollars
from stoplog.rules.context import Per, RuleContext
from stoplog.rules.kind import Ceiling, Check, Environment, Finding, Kind, Needs
from stoplog.rules.settings import Settings
from stoplog.rules.spend.budgets import Zone, least_spend, window_end, zone_problems
from stoplog.rules.spend.reservations import SessionReservations, SharedReservations
from stoplog.rules.state import RuleState
from stoplog.rules.validation import Problem

_SPENDING_PHASES = ("request", "llm_request", "tool_call")
_BYTES_PER_TOKEN = 4
_UNNAMED_CALL = " "
_EVERY = {"day": "daily", "week": "weekly", "month": "monthly"}

Whose = Annotated[Per, Meta(description="Whose usage is added up across sessions, always within one workspace.")]


def _input_tokens(context: RuleContext) -> int:
    assert isinstance(context.event, LlmRequest)
    if context.event.input_tokens is not None:
        return context.event.input_tokens
    return -(-_text_bytes(content_fields(context.event)) // _BYTES_PER_TOKEN)


def _text_bytes(value: Any) -> int:
    """Keys are left out: they are the frame of a message, and not what it says."""
    if isinstance(value, str):
        return len(value.encode())
    if isinstance(value, dict):
        return sum(map(_text_bytes, value.values()))
    return sum(map(_text_bytes, value)) if isinstance(value, list) else 0


class MaxTokensPerRequest(Kind, kw_only=True):
    """Denies a model request whose input and `max_tokens` together exceed `max`.

    Without `input_tokens`, the input is taken to be a token for every four bytes of the strings in `text` and
    `messages`, rounded up.
    """

    names = ("MaxTokensPerRequest",)
    phases = ("llm_request",)
    example = """
        policy: {rules: [{kind: MaxTokensPerRequest, params: {max: 8000}}]}
        steps:
          - {type: llm_request, text: Summarise., input_tokens: 7000, max_tokens: 1000, expect: allow}
          - {type: llm_request, text: Summarise., input_tokens: 7000, max_tokens: 2000, expect: deny}
    """

    max: Annotated[int, Meta(ge=1, description="The most tokens that one request may use.")]

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        assert isinstance(context.event, LlmRequest)
        tokens = context.read(_input_tokens) + (context.event.max_tokens or 0)
        if tokens <= self.max:
            return None
        return Finding("deny", f"This request may use {tokens} tokens with its output, and the limit is {self.max}.")


class MaxTokensPerDay(Kind, kw_only=True):
    """Denies once the tokens of the day, across sessions, have reached `max`. Cached tokens count too."""

    names = ("MaxTokensPerDay",)
    limit_parameter = "max"
    phases = _SPENDING_PHASES
    reads = ("ledger",)
    example = """
        policy: {rules: [{kind: MaxTokensPerDay, params: {max: 1000}}]}
        steps:
          - {session: a, user: u1, type: usage, input_tokens: 1000, expect: allow}
          - {session: b, user: u1, type: request, text: Go on., expect: deny}
          - {session: c, user: u2, type: request, text: Go on., expect: allow}
    """

    max: Annotated[int, Meta(ge=1, description="The number of tokens from which it denies.")]
    per: Whose = "principal"
    timezone: Zone = "UTC"

    def ceiling(self) -> Ceiling:
        return Ceiling("day", self.per, "tokens", self.max, (), self.timezone)

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        return zone_problems(self.timezone)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        used = context.shared_spend(self.per, "day", self.timezone).tokens
        if used < self.max:
            return None
        reached = f"This {self.per} has reached its daily limit of {self.max} tokens (used {used})."
        return Finding("deny", reached + window_end(self.ceiling(), context.clock))


class MaxSpend(Kind, kw_only=True):
    """Denies once the spend of a session, a day, a week from Monday or a month has reached `limit`, on any model.

    Each model request that is allowed holds the most that it can cost: its input and its `max_tokens`. A request is
    denied if its hold does not fit beside the spend and the other holds. One with no `max_tokens`, or (in dollars) no
    known price, holds nothing and can overshoot; `reserve: true` denies it. The `usage` event with the same `call`
    settles a hold; otherwise it lapses after ten minutes. Requests that share a `call` add to one hold. Holds never
    deny a `request` or a `tool_call`.

    Within one process this is exact. A worker learns a moment late what the others have allowed.
    """

    names = ("MaxSpend",)
    limit_parameter = "limit"
    phases = _SPENDING_PHASES
    observes = ("usage",)
    stateful = True
    example = """
        policy:
          models: {acme: {price: {input: 10, output: 50}}}
          rules: [{kind: MaxSpend, params: {window: day, limit: 1}}]
        steps:
          - {type: llm_request, model: acme, call: c1, text: Plan., max_tokens: 12000, expect: allow}
          - {type: llm_request, call: c2, text: Plan., max_tokens: 12000, expect: deny}
          - {type: usage, call: c1, cost_usd: 0.2, expect: allow}
          - {type: llm_request, call: c3, text: Plan., max_tokens: 12000, expect: allow}
    """

    window: Annotated[
        Literal["session", "day", "week", "month"], Meta(description="With `session`, `per` has no effect.")
    ]
    limit: Annotated[float, Meta(gt=0, description="The spend from which it denies.")]
    unit: Annotated[Literal["usd", "tokens"], Meta(description="What `limit` counts.")] = "usd"
    per: Whose = "principal"
    on_unpriced: Annotated[
        Literal["deny", "allow"],
        Meta(description="What usage with no known price does to a limit in dollars. `allow` still caps the rest."),
    ] = "deny"
    reserve: Annotated[
        bool | None, Meta(description="`true` denies a request whose cost cannot be held, and `false` holds nothing.")
    ] = None
    timezone: Zone = "UTC"

    def ceiling(self) -> Ceiling:
        whose: Per | Literal["session"] = "session" if self.window == "session" else self.per
        return Ceiling(self.window, whose, self.unit, self.limit, (), self.timezone)

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        if self.unit == "tokens" and self.limit % 1:
            yield Problem(("limit",), "a limit in tokens is a whole number")
        yield from zone_problems(self.timezone)

    def compile(self, environment: Environment) -> Check:
        check = super().compile(environment)
        return check if self.window == "session" else check._replace(needs=Needs(frozenset(["ledger"])))

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        window = self.window
        spend = context.past.spend if window == "session" else context.shared_spend(self.per, window, self.timezone)
        spent = spend.cost if self.unit == "usd" else spend.tokens
        unfit = None if self.reserve is False else self._reserve(spent, context, state)
        if spent >= self._limit:
            reached = f"The {self._name} has been reached (spent {self._shown(spent)})."
            return Finding("deny", reached + window_end(self.ceiling(), context.clock))
        if spend.unpriced and self.unit == "usd" and self.on_unpriced == "deny":
            return Finding("deny", f"The {self._name} cannot be kept, because some usage has no known price.")
        return Finding("deny", unfit) if unfit else None

    def observe(self, context: RuleContext, state: RuleState, verdict: Verdict) -> None:
        assert isinstance(context.event, Usage)
        if call := self._call(context.event):
            self._reservations(context, state).settle(call)

    def _call(self, event: LlmRequest | Usage) -> str | None:
        """A runtime that names no calls has not asked for holds, so any usage of the session settles them."""
        return event.call or (_UNNAMED_CALL if self.reserve is None else None)

    def _reserve(self, spent: int, context: RuleContext, state: RuleState) -> str | None:
        """Proposes a model request's hold. Returns why it cannot have one."""
        event = context.event
        if type(event) is not LlmRequest:
            return None
        if event.max_tokens is None:
            why = f"This request needs `max_tokens`, so that its cost can be held against the {self._name}."
            return why if self.reserve else None
        worst = Spend(context.read(_input_tokens), event.max_tokens)
        amount = context.cost_of(worst) if self.unit == "usd" else worst.tokens
        if amount is None:
            why = f"This request's model has no known price, so its cost cannot be held against the {self._name}."
            return why if self.reserve else None
        reservations = self._reservations(context, state)
        held = reservations.held
        if amount:
            reservations.place(self._call(event), amount)
        if spent + held + amount <= self._limit:
            return None
        return (
            f"This request may cost {self._shown(amount)}, which does not fit the {self._name} "
            f"(spent {self._shown(spent)}, and {self._shown(held)} held for calls in flight)."
        )

    def _reservations(self, context: RuleContext, state: RuleState) -> SessionReservations | SharedReservations:
        if self.window == "session":
            return SessionReservations(context, state, self.unit)
        return SharedReservations(context, state, self.unit, context.account(self.per, self.window, self.timezone))

    def _shown(self, amount: int) -> str:
        return f"${dollars(amount)}" if self.unit == "usd" else f"{amount} tokens"

    @cached_property
    def _limit(self) -> int:
        return least_spend(self.limit) if self.unit == "usd" else int(self.limit)

    @cached_property
    def _name(self) -> str:
        whose = "session's" if self.window == "session" else f"{self.per}'s {_EVERY[self.window]}"
        return f"{whose} limit of {self._shown(self._limit)}"

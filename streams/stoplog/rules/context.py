"""What a rule may read: the event as it will really run, who acts, and the session's past."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import msgspec

from stoplog.detectors.flat import flattened
from stoplog.records.calendars import CalendarWindow, Window, calendar_window, day_parts
from stoplog.records.events import Event, ToolCall, content_fields
from stoplog.records.money import TIER_FACTORS, Spend, token_cost
from stoplog.rules.questions import Account, DayPart, FactRecorder, PriceQuestion, Total, TotalQuestion
from stoplog.rules.reason import Masks, Reason
from stoplog.rules.settings import Settings

T = TypeVar("T")
Per = Literal["principal", "agent", "workspace"]

RATES = ("input", "output", "cache_read", "cache_write")


class Subject(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The lasting fields: the event's own where it has them, else the session's last."""

    workspace: str | None = None
    agent: str | None = None
    user: str | None = None
    api_key: str | None = None
    model: str | None = None

    @property
    def principal(self) -> str | None:
        return self.user or self.api_key or self.agent

    def after(self, event: Event) -> "Subject":
        return Subject(
            self.workspace if event.workspace is None else event.workspace,
            self.agent if event.agent is None else event.agent,
            self.user if event.user is None else event.user,
            self.api_key if event.api_key is None else event.api_key,
            self.model if event.model is None else event.model,
        )

    def account(self, per: Per, window: Window, clock: int, zone: str = "UTC") -> Account:
        """The account of this subject for the day, week or month of the clock, within its workspace."""
        period, _, ends = calendar_window(window, clock, zone)
        if per == "principal":
            # The same text in two of these fields is two principals.
            who = ("u" if self.user else "k" if self.api_key else "a") + (self.principal or "")
        else:
            who = self.agent or "" if per == "agent" else ""
        return Account(f"{window}/{per}", (self.workspace or "", who, period), ends)

    def spend_question(self, per: Per, window: Window, clock: int, zone: str = "UTC") -> TotalQuestion:
        """The ledger keeps UTC days and months. Any other window is added up from days, so no zone forgets any."""
        account = self.account(per, window, clock, zone)
        name = f"spend/{account.label}" if zone == "UTC" else f"spend/{account.label}/{zone}"
        parts = () if zone == "UTC" and window != "week" else _parts(self, per, calendar_window(window, clock, zone))
        return TotalQuestion(name, account, clock, _summarise_spend, None, parts)


@lru_cache(maxsize=1_024)
def _parts(subject: Subject, per: Per, window: CalendarWindow) -> tuple[DayPart, ...]:
    return tuple(DayPart(subject.account(per, "day", day), first, end) for day, first, end in day_parts(window))


class SharedSpend(NamedTuple):
    """The spend of an account, across sessions. `cost` is the priced part."""

    tokens: int
    cost: int
    unpriced: bool
    estimate: int


class Past(Protocol):
    """The session before this event. The trajectory is every tool call that was allowed or approved."""

    @property
    def rule_values(self) -> dict[str, Any]: ...

    def rule_entry(self, rule: str, key: str) -> Any: ...

    @property
    def seq(self) -> int: ...

    @property
    def turn(self) -> int:
        """The number of `request` events, denied ones too."""

    @property
    def tool_calls(self) -> int:
        """The length of the trajectory."""

    @property
    def last_tool(self) -> str | None: ...

    @property
    def spend(self) -> Spend: ...

    def trajectory(self, start: int = 0) -> Iterator[str]:
        """The tools' names from this index on, at a cost that follows the number that is read."""

    def has_called(self, tool: str) -> bool: ...

    def is_granted(self, thing: str) -> bool: ...

    def subagent_cost(self, subagent: str) -> int: ...

    def subagent_estimate(self, subagent: str) -> int: ...

    def subagent_costs(self) -> dict[str, int]: ...


class RuleContext(msgspec.Struct, eq=False):
    """One version of an event. A rewrite makes a new one, so what was read from the old cannot leak into it."""

    event: Event
    clock: int
    subject: Subject
    past: Past
    settings: Settings
    facts: FactRecorder
    masks: Masks
    is_granted: bool = False  # it is a held call, checked again for its approval
    obligations: dict[str, Any] = {}  # the fields that earlier rules have rewritten
    _read: dict[Any, Any] = {}

    def read(self, reader: "Callable[[RuleContext], T]") -> T:
        """What a module-level function finds in this action, worked out once however many rules want it."""
        if reader not in self._read:
            self._read[reader] = reader(self)
        found: T = self._read[reader]
        return found

    def rewritten(self, fields: dict[str, Any]) -> "RuleContext":
        subject, replaced = self.subject, fields
        if "model" in fields:
            subject = msgspec.structs.replace(subject, model=fields["model"])
            replaced = {**fields, "provider": None, "region": None}
        event = msgspec.structs.replace(self.event, **replaced)
        return msgspec.structs.replace(
            self, event=event, subject=subject, obligations=self.obligations | fields, _read={}
        )

    def worded(self, reason: Reason | str) -> str:
        """With nothing in it that the policy's detectors find in this event."""
        if isinstance(reason, str):
            return reason
        return reason.worded(self.masks, self.read(_hidden) if any(self.masks) else "")

    def account(self, per: Per, window: Window, zone: str = "UTC") -> Account:
        return self.subject.account(per, window, self.clock, zone)

    def shared_spend(self, per: Per, window: Window, zone: str = "UTC") -> SharedSpend:
        found = self.facts.get(self.subject.spend_question(per, window, self.clock, zone))
        return SharedSpend(found["tokens"], found["nano_usd"], found["unpriced"], found.get("estimate", 0))

    def cost_of(self, counts: Spend, hour_writes: int = 0) -> int | None:
        """On the subject's model and the event's tier: by the policy's price, else the bundled one, else None."""
        model = self.subject.model
        if not model:
            return None
        entry, tier, factor = self.settings.model_entry(model), getattr(self.event, "tier", None), "1"
        tier = tier if tier in TIER_FACTORS else None
        name = f"price/{model}/{tier}" if tier else f"price/{model}"
        question = PriceQuestion(name, model, self.clock, counts.tokens - counts.output_tokens, tier)
        if entry is not None and entry.price is not None:
            rates = entry.price.rates()
            if tier:  # a policy's price is that of the standard tier
                factor = listed["factor"] if (listed := self.facts.get(question)) else TIER_FACTORS[tier]
        elif entry is not None and entry.local and entry.free:
            return 0
        elif (listed := self.facts.get(question)) is not None:
            rates = [listed[rate] for rate in RATES]
        else:
            return None
        # Writing to a cache that lasts an hour costs twice the input rate.
        charged = counts.input_tokens + 2 * hour_writes, counts.output_tokens, counts.cache_read_tokens
        return token_cost((*charged, counts.cache_write_tokens - hour_writes), rates, factor)


def _hidden(context: RuleContext) -> str:
    return "\n".join(context.masks.found_in(flattened(content_fields(context.event).values())))


def _summarise_spend(total: Total) -> dict[str, Any]:
    sums = total.sums
    found = {"tokens": sums.get("tokens", 0), "nano_usd": sums.get("cost", 0), "unpriced": "unpriced" in total.peaks}
    return found | {"estimate": sums["estimate"]} if sums.get("estimate") else found


def tool_call(context: RuleContext) -> ToolCall:
    """The event, for a kind whose only phase is `tool_call`."""
    assert isinstance(context.event, ToolCall)
    return context.event

"""What an operator asks for, checked against the policy and made into an order."""

from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from stoplog.kernel.overrides import Overrides
from stoplog.policy.policy import Policy
from stoplog.policy.rule import Rule
from stoplog.records.clock import DAY, duration
from stoplog.records.limits import EXEMPTION_DAYS
from stoplog.records.overrides import VERSION, Exemption, Halt, Lift, Order, Scope, StandingGrant, TopUp
from stoplog.rules.validation import unknown

T = TypeVar("T", bound=Order)


class RefusedOrder(ValueError):
    """Nothing was written."""


class Author(Struct, frozen=True):
    name: str | None
    is_proven: bool = False


class OverrideRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    """A scope is any of the names together, or `all`. With the same `request_id`, a retry has no further effect."""

    reason: str
    session: str | None = None
    user: str | None = None
    agent: str | None = None
    workspace: str | None = None
    api_key: str | None = None
    principal: str | None = None
    all: bool = False
    request_id: str | None = None
    lasts: str | None = msgspec.field(default=None, name="for")

    def _fields(self, author: Author) -> dict[str, Any]:
        scope = {name: value for name in Scope.__struct_fields__ if (value := getattr(self, name)) is not None}
        if bool(scope) == self.all:
            raise RefusedOrder("Say whom it is for. Give a session, user, agent, workspace or API key, or else `all`.")
        if empty := [name for name, value in scope.items() if not value]:
            raise RefusedOrder(f"The {empty[0]} is empty, so the override would apply to nobody.")
        if not self.reason.strip():
            raise RefusedOrder("Give a reason. It is recorded, and shown to anyone whom the override stops.")
        try:
            if self.lasts is not None and not duration(self.lasts):
                raise ValueError("The duration must be longer than zero")
        except ValueError as error:
            raise RefusedOrder(f"{error}.") from None
        return _signed(author, self.reason) | {"scope": scope, "lasts": self.lasts, "request": self.request_id}


class HaltRequest(OverrideRequest, kw_only=True):
    tool: str | None = None

    def order(self, author: Author) -> Halt:
        """It needs no policy, so that nothing stands between an operator and a halt."""
        return _made(Halt, self._fields(author) | {"tool": self.tool, "any_case": self.tool is not None})


class ExemptionRequest(OverrideRequest, kw_only=True):
    rule: str

    def order(self, author: Author, policy: Policy) -> Exemption:
        fields, rule = self._fields(author), _named("rule", self.rule, policy.rules)
        if rule.why_not_exempt:
            raise RefusedOrder(f"The rule `{rule.name}` cannot be exempted: {rule.why_not_exempt}.")
        if rule.kind.rewrites():
            raise RefusedOrder(f"The rule `{rule.name}` only rewrites, and an exemption leaves rewrites in place.")
        if self.lasts is None or duration(self.lasts) > EXEMPTION_DAYS * DAY:
            raise RefusedOrder(f"Say how long the exemption is for, such as 2h. The most is {EXEMPTION_DAYS}d.")
        return _made(Exemption, fields | {"rule": rule.name})


class TopUpRequest(OverrideRequest, kw_only=True):
    rule: str
    amount: float

    def order(self, author: Author, policy: Policy) -> TopUp:
        fields = self._fields(author)
        budgets = {rule: ceiling for rule in policy.rules if (ceiling := rule.kind.ceiling()) and ceiling.limit}
        rule = _named("budget", self.rule, list(budgets))
        if not rule.is_overridable:
            raise RefusedOrder(f"The budget `{rule.name}` cannot be topped up: it has `overridable: false`.")
        if self.all or self.lasts is not None:
            raise RefusedOrder("A top-up is for one subject, and lasts until the budget's window ends.")
        if budgets[rule].unit == "tokens" and self.amount % 1:
            raise RefusedOrder(f"The budget `{rule.name}` counts tokens, so the amount is a whole number.")
        window = budgets[rule].window
        ends = {"window": window, "timezone": budgets[rule].timezone}
        ends = {"lasts": policy.settings.session_ttl} if window == "session" else ends
        return _made(TopUp, fields | ends | {"rule": rule.name, "amount": self.amount})


class GrantRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    """It names a call that was asked about. With the same `request_id`, a retry has no further effect."""

    session: str
    event: str
    reason: str = ""
    request_id: str | None = None

    def order(self, author: Author, who: dict[str, str], project: str | None, things: dict[str, str]) -> StandingGrant:
        """It is for the same user in the same project. Where a call names no project, it is for the same agent."""
        if not things:
            raise RefusedOrder(
                "This event cannot be allowed for good. Only an ask can be, and none that needs a signature, is about "
                "a budget, could ruin the machine or would change the guard."
            )
        names = ("workspace", "user") if project else ("workspace", "user", "agent", "api_key")
        fields = {"scope": {name: who[name] for name in names if name in who}, "request": self.request_id}
        covered = {"project_path": project, "things": list(things), "covers": list(dict.fromkeys(things.values()))}
        return _made(StandingGrant, _signed(author, self.reason) | fields | covered)


def lifting(id: str, reason: str, author: Author, overrides: Overrides, now: int) -> Lift:
    ids = [each.id for each in overrides.standing if each.holds_at(now)]
    if id not in ids:
        raise RefusedOrder(f"No override in force has the id `{id[:100]}`. In force: {', '.join(ids[-20:]) or 'none'}.")
    return _made(Lift, _signed(author, reason) | {"id": id})


def _signed(author: Author, reason: str) -> dict[str, Any]:
    return {"v": VERSION, "by": author.name, "proven": author.is_proven, "reason": reason}


def _named(what: str, name: str, rules: list[Rule]) -> Rule:
    for rule in rules:
        if rule.name == name:
            return rule
    raise RefusedOrder(f"Nothing was changed: {unknown(what, name, [rule.name for rule in rules])}.")


def _made(kind: type[T], fields: dict[str, Any]) -> T:
    try:
        return msgspec.json.decode(msgspec.json.encode(fields | {"type": kind.type}), type=kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise RefusedOrder(f"The override is not valid: {error}") from None


def ending(session: str, ask: str, by: str | None, halt: str) -> dict[str, Any]:
    """The event that tells the caller of a held call that it has been halted."""
    return {"type": "approval", "session": session, "ask": ask, "approved": False, "by": by, "reason": f"See {halt}."}

"""A sum across sessions, in the ledger. A key is stored there only as a hash."""

from collections.abc import Iterator
from typing import Any

from stoplog.records.calendars import calendar_window
from stoplog.records.canonical import fingerprint
from stoplog.records.money import DOLLAR
from stoplog.rules.context import RuleContext
from stoplog.rules.memory.windows import Within
from stoplog.rules.questions import Account, RuleFailure, Total
from stoplog.rules.state import RuleState
from stoplog.text.placeholders import MARK, PLACEHOLDER, SHARED_KEY


class Shared:
    """A day or a month has an account of its own. In a sliding window, each write is a reservation that lapses."""

    def __init__(self, name: str, within: Within, may_miss: bool, per: str) -> None:
        self._name, self._within, self._may_miss, self._per = name, within, may_miss, per

    def read(self, context: RuleContext, state: RuleState, key: str) -> Any:
        def summarise(total: Total) -> int | None:
            return None if total.peaks.get("missed_until", 0) > context.clock else total.sums.get("sum", 0) + total.held

        names = ("", key) if self._may_miss else (key,)
        totals = [state.shared(context, self._account(context, name), summarise) for name in names]
        if None in totals:
            raise RuleFailure(f"the memory `{self._name}` missed an earlier result, and would be too low")
        return totals[-1] / DOLLAR

    def write(self, context: RuleContext, state: RuleState, key: str, value: Any) -> None:
        account = self._account(context, key)
        if self._within.span is None:
            state.add(account, {"sum": value})
        elif value:
            state.hold(
                account, fingerprint((context.event.session, context.past.seq, context.clock))[:16], value, account.ends
            )

    def miss(self, context: RuleContext, state: RuleState, key: str | None) -> None:
        if self._owner(context) is not None:
            account = self._account(context, key or "")
            state.raise_to(account, {"missed_until": account.ends})

    def keys(self, state: RuleState) -> Iterator[str]:
        return iter(())

    def _owner(self, context: RuleContext) -> str | None:
        subject = context.subject
        if self._per == "organization":
            return ""
        if self._per == "principal":
            return subject.principal and subject.account("principal", "day", 0).owner[1]
        return getattr(subject, self._per) or None

    def _account(self, context: RuleContext, key: str) -> Account:
        """As with budgets, a user or an agent in another workspace is another one."""
        owner, within = self._owner(context), self._within
        if owner is None:
            raise RuleFailure(f"the memory `{self._name}` is kept for each {self._per}, and this event has none")
        for found in PLACEHOLDER.finditer(f"{key} {owner}") if MARK in key or MARK in owner else ():
            if found["key"] not in (SHARED_KEY, context.settings.mask_key):
                raise RuleFailure(
                    f"the memory `{self._name}` goes by a masked value, which another sender's key would split. Give "
                    "every sender one STOPLOG_MASK_KEY, and name it in the policy. "
                    f'This one is `mask_key: "{found["key"]}"`'
                )
        workspace = "" if self._per == "organization" else context.subject.workspace or ""
        period, ends = "sliding", context.clock + (within.span or 0)
        if within.calendar is not None:
            period, _, ends = calendar_window(within.calendar, context.clock)
        return Account(f"{self._per}/{fingerprint(key)[:24]}", (workspace, owner, period), ends)

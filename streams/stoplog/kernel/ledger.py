"""The arithmetic of totals that span sessions.

Each partition writes only its own share of an account. Sums and holds add over the shares, and peaks take the maximum.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import get_args

from stoplog.kernel.rows import SHARE, Rows, Share, part
from stoplog.records.calendars import QUARTER, QUARTERS_PER_DAY, Window
from stoplog.records.clock import DAY, HOUR
from stoplog.records.limits import HOLDS_PER_ROW
from stoplog.records.money import Spend
from stoplog.rules.context import Per, Subject
from stoplog.rules.questions import Account, Total, TotalQuestion
from stoplog.rules.state import Change, owned_by

KEPT_FOR = 35 * DAY
# A lapsed hold stays this long, for sessions whose clocks are behind that of the one that writes.
_HOLD_GRACE = HOUR


@lru_cache(maxsize=4_096)
def account_key(account: Account) -> bytes:
    return b"".join((SHARE, part(account.label), *map(part, account.owner)))


def total(shares: Iterable[Share], clock: int) -> Total:
    sums: dict[str, int] = {}
    peaks: dict[str, int] = {}
    held = 0
    for share in shares:
        _add(sums, share.sums)
        _raise(peaks, share.peaks)
        if share.holds:
            held += sum(amount for amount, deadline in share.holds.values() if clock < deadline)
    return Total(sums, peaks, held)


def total_for(question: TotalQuestion, shares: Callable[[bytes], Iterable[Share]]) -> Total:
    if not question.parts:
        return total(shares(account_key(question.account)), question.clock)
    parts = ((share, first, end) for account, first, end in question.parts for share in shares(account_key(account)))
    return total((_between(*each) for each in parts), question.clock)


def _between(share: Share, first: int, end: int) -> Share:
    """Spend that an earlier release recorded has no quarter, so it counts in each part of its day."""
    if end - first == QUARTERS_PER_DAY:
        return share
    outside = {name: sum(each[:first]) + sum(each[end:]) for name, each in share.quarters.items()}
    unpriced = share.quarters.get("unpriced")
    peaks = share.peaks if unpriced is None or any(unpriced[first:end]) else {}
    return Share(0, {name: amount - outside.get(name, 0) for name, amount in share.sums.items()}, peaks)


def add_to_quarter(share: Share, quarter: int, amounts: dict[str, int]) -> None:
    for name, amount in amounts.items():
        if amount:
            counts = share.quarters.get(name) or share.quarters.setdefault(name, [])
            if len(counts) <= quarter:
                counts += [0] * (quarter + 1 - len(counts))
            counts[quarter] += amount


def quarter_of(clock: int) -> int:
    return clock % DAY // QUARTER


def record_spend(budgets: Rows, subject: Subject, added: Spend, clock: int, now: int) -> None:
    """Under any policy and for every `per`, so that a rule added later sees it."""
    tokens, cost = added.tokens, added.cost
    amounts, quarter = {"tokens": tokens, "cost": cost}, quarter_of(clock)
    if added.unpriced or added.estimate:
        amounts |= {"estimate": added.estimate, "unpriced": int(added.unpriced)}
    for key, ends, window in spend_accounts(subject, clock // DAY):
        share = budgets.get(key) or Share()
        if window == "day":
            add_to_quarter(share, quarter, amounts)
        sums = share.sums
        sums["tokens"] = sums.get("tokens", 0) + tokens
        sums["cost"] = sums.get("cost", 0) + cost
        if added.unpriced:
            share.peaks["unpriced"] = 1
            sums["estimate"] = sums.get("estimate", 0) + added.estimate
        share.sweep_at = (ends if ends > now else now) + KEPT_FOR
        budgets[key] = share


@lru_cache(maxsize=1_024)
def spend_accounts(subject: Subject, day: int) -> list[tuple[bytes, int, Window]]:
    """The key, the end and the window of each account that spend on this day is added to."""
    windows: tuple[Window, ...] = ("day", "month")
    accounts = [(subject.account(per, window, day * DAY), window) for per in get_args(Per) for window in windows]
    return [(account_key(account), account.ends, window) for account, window in accounts]


def apply(budgets: Rows, change: Change, clock: int, now: int) -> None:
    account = owned_by(change.rule, change.target)
    key = account_key(account)
    share = budgets.get(key) or Share()
    if change.operation == "add":
        _add(share.sums, change.value)
    elif change.operation == "peak":
        _raise(share.peaks, change.value)
    else:
        _hold(share, clock, *change.value)
    share.sweep_at = max(account.ends, now) + KEPT_FOR
    budgets[key] = share


def _add(sums: dict[str, int], amounts: dict[str, int]) -> None:
    for name, amount in amounts.items():
        sums[name] = sums.get(name, 0) + amount


def _raise(peaks: dict[str, int], values: dict[str, int]) -> None:
    for name, value in values.items():
        peaks[name] = max(peaks.get(name, value), value)


def _hold(share: Share, clock: int, key: str, amount: int, deadline: int) -> None:
    holds = {name: hold for name, hold in share.holds.items() if name != key and hold[1] + _HOLD_GRACE > clock}
    if amount:
        holds[key] = amount, deadline
    if len(holds) > HOLDS_PER_ROW:  # merged with a live hold, a lapsed one would count again
        holds = {name: hold for name, hold in holds.items() if hold[1] > clock}
    if len(holds) > HOLDS_PER_ROW:
        # The row must stay bounded, and no hold may be lost: the oldest two become one that only lapses.
        first, second = (holds.pop(name) for name in list(holds)[:2])
        holds = {"": (first[0] + second[0], max(first[1], second[1]))} | holds
    share.holds = holds

"""Budgets by the week and in a time zone, against `zoneinfo`."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from stoplog import Policy
from stoplog.kernel.rows import SHARE
from stoplog.records.calendars import calendar_window, zone_named, zone_names
from stoplog.records.clock import instant, moment
from tests.deciding import decider

ODD_ZONES = ["Europe/Berlin", "America/Havana", "America/Santiago", "Asia/Kathmandu", "Australia/Lord_Howe", "UTC"]
CHANGES = [datetime(2026, *day, tzinfo=UTC) for day in ((3, 8), (3, 29), (4, 5), (9, 6), (10, 25), (11, 1))]


def period(time, window, zone):
    local = time.astimezone(zone_named(zone))
    return {"day": local.date(), "week": local.isocalendar()[:2], "month": (local.year, local.month)}[window]


def budget(window, zone):
    params = {"window": window, "limit": 1e6, "timezone": zone}
    return Policy.from_mapping({"rules": [{"kind": "MaxSpend", "params": params}]})


def decided(policy, ledger, name, time, **fields):
    event = {"id": "e", "session": name, "user": "u", "time": time.isoformat()} | fields
    return decider(policy, {}, ledger)(json.dumps(event).encode()).decision


def test_a_window_is_one_local_period_and_no_more():
    chance = random.Random(29)
    for zone in ODD_ZONES * 100 + sorted(zone_names()):
        time = chance.choice(CHANGES) + timedelta(minutes=chance.randrange(-2_000, 2_000))
        window = chance.choice(["day", "week", "month"])
        _, start, end = calendar_window(window, instant(time), zone)
        before, first, last, after = (period(moment(each), window, zone) for each in (start - 1, start, end - 1, end))
        assert start <= instant(time) < end and before != first == period(time, window, zone) == last != after


@pytest.mark.parametrize("seed", range(6))
def test_no_change_of_zone_or_window_forgets_any_spend(seed):
    chance, ledger, spent = random.Random(seed), {}, []
    time = CHANGES[seed] - timedelta(days=5)
    for number in range(150):
        time += timedelta(minutes=chance.randrange(200))
        window, zone = chance.choice(["day", "week", "month"]), chance.choice(ODD_ZONES)
        spent.append((time, chance.randrange(1, 9)))
        decided(budget(window, zone), ledger, f"u{number}", time, type="usage", cost_usd=spent[-1][1])
        facts = decided(budget(window, zone), ledger, f"r{number}", time, type="request", text="Go.").facts
        wanted = sum(cost for when, cost in spent if period(when, window, zone) == period(time, window, zone))
        assert [each["nano_usd"] for each in facts.values()] == [wanted * 10**9]


def test_spend_that_was_stored_without_its_quarter_still_counts():
    policy, ledger, time = budget("day", "Asia/Singapore"), {}, CHANGES[0]
    decided(policy, ledger, "a", time, type="usage", cost_usd=2e6)
    for key, share in ledger.items():
        assert key[:1] == SHARE
        share.quarters = {}
    denied = decided(policy, ledger, "b", time, type="request", text="Go.")
    assert denied.reason.endswith("It starts again on 2026-03-09 at 00:00 Asia/Singapore.")

"""The Spend page against the engine's own verdicts, for random budgets and across a month's end."""

import asyncio
import json
import random
import tarfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from stoplog import Guard, Policy
from stoplog.gateway.api.every import ROUTES
from stoplog.gateway.api.table import Services
from stoplog.gateway.callers import Caller
from stoplog.gateway.index.adding import IndexedEvent
from stoplog.gateway.index.database import Database, session_key
from stoplog.gateway.index.meter import Meter
from stoplog.gateway.watching import IndexScope, Watcher
from stoplog.local import engine as engines
from stoplog.local.local_log import LocalLog
from stoplog.records.clock import HOUR, MINUTE, parse_stamp, stamp
from stoplog.records.decisions import Cost
from stoplog.rules.context import Subject
from tests.commands import call, write_policy

SESSIONS = {
    f"s{n}": {"user": f"u{n % 3}", "agent": f"a{n % 2}", "workspace": f"w{n // 3}", "subagent": "scout"}
    for n in range(6)
}
BUDGETS = [
    {"kind": "cost_budget", "params": {"max_cost_usd": 3, "ask_thresholds_usd": [2], "on_unpriced": "deny"}},
    {"kind": "cost_budget", "params": {"ask_thresholds_usd": [1]}},
    {"kind": "subagent_cost_budget", "params": {"max_cost_usd": 2}},
    {"kind": "token_budget", "params": {"max_total_tokens": 4_000}},
    {"kind": "user_daily_cost_budget", "params": {"max_cost_usd": 3}},
    {"kind": "MaxTokensPerDay", "params": {"max": 6_000, "per": "agent"}},
    {"kind": "MaxSpend", "params": {"window": "month", "limit": 6, "per": "workspace"}},
]
# Each with whom it applies to.
PLACES = [
    ({}, lambda who: True),
    ({"when": 'subject.user == "u1"'}, lambda who: who["user"] == "u1"),
    ({"scope": "workspace", "workspace": "w1"}, lambda who: who["workspace"] == "w1"),
    ({"scope": "explicit"}, lambda who: who["agent"] == "a0"),
]


STORED = Path(__file__).parents[1] / "stored"


def answer(services, method, path, body=None, **query):
    [route] = (each for each in ROUTES if (each.method, each.path) == (method, f"/api/v2/{path}"))
    return json.loads(asyncio.run(route.answer(Caller.unchecked("t"), json.dumps(body).encode(), query, services)))


class Story:
    def __init__(self, seed, folder, monkeypatch, budgets=BUDGETS, places=PLACES):
        self.chance, self.now, self.events = random.Random(seed), parse_stamp("2026-01-31T20:00:00Z"), 0
        monkeypatch.setattr(engines, "wall_clock", lambda: self.now)
        self.applies, rules = {}, []
        for number, budget in enumerate(budgets):
            place, self.applies[f"b{number}"] = self.chance.choice(places[: 3 if "daily" in budget["kind"] else 4])
            rules.append(budget | place | {"name": f"b{number}"})
        agents = {"a0": {"guardrails": [rule["name"] for rule in rules if rule.get("scope") == "explicit"]}}
        policy = write_policy(folder / "policy", *rules, agents=agents, session_ttl="3h")
        self.engine = engines.Engine(folder, 1 << 26)
        log = LocalLog(self.engine, policy, [policy])
        self.services = Services(log, Watcher(log, reach=IndexScope(since=0)), set())
        log.take_saved_policy()
        self.services.watcher.start()

    def ask(self, method, path, body=None, **query):
        return answer(self.services, method, path, body, **query)

    def send(self, event):
        self.events += 1
        event = event | SESSIONS[event["session"]] | {"id": f"e{self.events}", "time": stamp(self.now)}
        return self.engine.decide(json.dumps(event).encode())

    def step(self):
        chance = self.chance
        self.now += chance.choice([MINUTE] * 30 + [HOUR])
        session = chance.choice(list(SESSIONS))
        if (roll := chance.random()) < 0.08:
            rule = chance.choice([0, 2, 3, 4, 5, 6])
            scope = {"session": session} if rule < 4 else {"workspace": SESSIONS[session]["workspace"]}
            self.ask(
                "POST",
                "overrides/top-up",
                scope | {"rule": f"b{rule}", "amount": 2_000 if rule in (3, 5) else 2, "reason": "x"},
            )
        elif roll < 0.3:
            if (asked := self.send(call(session, n=self.events))).verdict == "ask":
                self.send({"type": "approval", "session": session, "ask": asked.event, "approved": True})
        else:
            price = {"cost_usd": chance.randrange(100) / 100} if roll < 0.98 else {}
            self.send({"type": "usage", "session": session, "input_tokens": chance.randrange(1_500)} | price)

    def page(self):
        assert self.services.watcher.catch_up()
        return {each["rule"]: each for each in self.ask("GET", "spend", at=stamp(self.now), limit="1000")["budgets"]}


@pytest.mark.parametrize("seed", range(6))
def test_the_page_lists_those_to_whom_a_budget_applies_with_its_own_verdict(seed, tmp_path, monkeypatch):
    story, compared = Story(seed, tmp_path, monkeypatch), []
    while story.now < parse_stamp("2026-02-01T03:00:00Z"):
        for _ in range(25):
            story.step()
        hits = {name: {hit.rule: hit.verdict for hit in story.send(call(name, "probe")).hits} for name in SESSIONS}
        for rule, budget in story.page().items():
            field = {"principal": "user", "agent": "agent"}.get(budget["per"])
            verdicts = {
                (who["workspace"], name if budget["window"] == "session" else who.get(field, "")): hits[name].get(
                    rule, "allow"
                )
                for name, who in SESSIONS.items()
                if story.applies[rule](who)
            }
            assert {(row["workspace"], row["who"]): row["verdict"] for row in budget["spenders"]} == verdicts, rule
            compared += verdicts.values()
    story.now += 40 * 24 * HOUR
    assert [budget["spenders"] for budget in story.page().values()] == [[]] * len(BUDGETS)
    assert set(compared) == {"allow", "ask", "deny"}
    story.services.watcher.stop()
    story.engine.close()


def test_an_index_of_the_last_release_shows_its_spend_and_so_does_one_built_from_its_log(tmp_path):
    with tarfile.open(STORED / "2-defaults/laptop.tar.gz") as files:
        files.extractall(tmp_path, filter="data")
    folder, pages = tmp_path / ".local/state/stoplog/engine", []
    engine = engines.Engine(folder, 1 << 26)
    for index in (folder / "index", None):
        log = LocalLog(engine, tmp_path / "no-policy", [])
        watcher = Watcher(log, None, index, IndexScope(since=0))
        watcher.start()
        assert watcher.catch_up(60)
        services, at = Services(log, watcher, set()), stamp(engine.applied[-1].time)
        assert answer(services, "GET", "session", session="hook:local")["tokens"] == 9
        page = answer(services, "GET", "spend", at=at)
        pages.append((page["days"], [[row["who"] for row in each["spenders"]] for each in page["budgets"]]))
        watcher.stop()
    engine.close()
    assert pages[0] == pages[1] and pages[0][0][0]["tokens"] == 9 and all(pages[0][1])


def test_decisions_that_record_no_cost_add_up_to_what_those_that_do_record():
    """A decision of an earlier release has only the price that it used."""
    policy, chance = Policy.from_mapping({"rules": []}), random.Random(1)
    guard, decided = Guard(policy), []
    for _ in range(60):
        counts = {name: chance.randrange(9_000) for name in chance.sample(["input_tokens", "output_tokens"], 1)}
        event = {"type": "usage", "session": "s", "model": "gpt-4o", "call": chance.choice([None, *"abc"])} | counts
        event |= {"id": str(len(decided))} | chance.choice([{}, {}, {"cost_usd": 0.01}])
        decided.append((event, guard.check(event)))
    meter = Meter(Database(None), lambda digest: policy)
    meter.take([IndexedEvent(None, None, e, replace(d, cost=None), Subject(model="gpt-4o"), 0) for e, d in decided])
    costs = [decision.cost for _, decision in decided]
    assert meter.total(session_key("s")) == Cost(sum(c.nano_usd for c in costs), sum(c.tokens for c in costs))


def test_a_budget_that_estimates_shows_the_estimate(tmp_path, monkeypatch):
    budget = {"kind": "cost_budget", "params": {"max_cost_usd": 9, "on_unpriced": "estimate"}}
    story = Story(0, tmp_path, monkeypatch, [budget], PLACES[:1])
    story.send({"type": "usage", "session": "s0", "model": "unheard-of", "input_tokens": 1_000_000})
    assert [(row["spent"], row["verdict"]) for row in story.page()["b0"]["spenders"]] == [(15, "deny")]
    story.services.watcher.stop()
    story.engine.close()

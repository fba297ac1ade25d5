"""The Spend page against the engine's own verdicts, for random budgets and across a month's end."""

import asyncio
import json
import random

import pytest

from stoplog.local import engine as engines
from stoplog.local.local_log import LocalLog
from stoplog.records.clock import HOUR, MINUTE, parse_stamp, stamp
from stoplog.web.api.every import ROUTES
from stoplog.web.api.table import Services
from stoplog.web.callers import Caller
from stoplog.web.watching import IndexScope, Watcher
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


class Story:
    def __init__(self, seed, folder, monkeypatch):
        self.chance, self.now, self.events = random.Random(seed), parse_stamp("2026-01-31T20:00:00Z"), 0
        monkeypatch.setattr(engines, "wall_clock", lambda: self.now)
        self.applies, rules = {}, []
        for number, budget in enumerate(BUDGETS):
            place, self.applies[f"b{number}"] = self.chance.choice(PLACES[: 3 if "daily" in budget["kind"] else 4])
            rules.append(budget | place | {"name": f"b{number}"})
        agents = {"a0": {"guardrails": [rule["name"] for rule in rules if rule.get("scope") == "explicit"]}}
        policy = write_policy(folder / "policy", *rules, agents=agents, session_ttl="3h")
        self.engine = engines.Engine(folder, 1 << 26)
        log = LocalLog(self.engine, policy, [policy])
        self.services = Services(log, Watcher(log, reach=IndexScope(since=0)), set())
        log.take_saved_policy()
        self.services.watcher.start()

    def ask(self, method, path, body=None, **query):
        [route] = (each for each in ROUTES if (each.method, each.path) == (method, f"/api/v2/{path}"))
        return json.loads(
            asyncio.run(route.answer(Caller.unchecked("t"), json.dumps(body).encode(), query, self.services))
        )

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

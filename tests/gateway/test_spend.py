"""The Spend page against the engine's own verdicts, for random budgets and across a month's end."""

import random
import tarfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from stoplog import Guard, Policy
from stoplog.gateway.api.table import Services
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
from tests.gateway.serving import InProcess, answer

SESSIONS = {
    f"s{n}": {"user": f"u{n % 3}", "agent": f"a{n % 2}", "workspace": f"w{n // 3 % 2}", "subagent": "scout"}
    | ({"user": None} if n >= 6 else {})
    for n in range(8)
}
BUDGETS = [
    {"kind": "cost_budget", "params": {"max_cost_usd": 3, "ask_thresholds_usd": [2], "on_unpriced": "deny"}},
    {"kind": "cost_budget", "params": {"ask_thresholds_usd": [1]}},
    {"kind": "subagent_cost_budget", "params": {"max_cost_usd": 2}},
    {"kind": "token_budget", "params": {"max_total_tokens": 4_000}},
    {"kind": "user_daily_cost_budget", "params": {"max_cost_usd": 3}},
    {"kind": "MaxTokensPerDay", "params": {"max": 6_000, "per": "agent"}},
    {"kind": "MaxSpend", "params": {"window": "month", "limit": 6, "per": "workspace"}},
    {"kind": "MaxSpend", "params": {"window": "day", "limit": 4, "per": "workspace"}, "mode": "shadow"},
]
# Each with whom it applies to.
PLACES = [
    ({}, lambda who: True),
    ({"when": 'subject.agent == "a1"'}, lambda who: who["agent"] == "a1"),
    ({"scope": "workspace", "workspace": "w1"}, lambda who: who["workspace"] == "w1"),
    ({"scope": "explicit"}, lambda who: who["agent"] == "a0"),
]


STORED = Path(__file__).parents[1] / "stored"


class Story:
    def __init__(self, seed, folder, monkeypatch, budgets=BUDGETS, places=PLACES):
        self.chance, self.now, self.events = random.Random(seed), parse_stamp("2026-01-31T21:00:00Z"), 0
        monkeypatch.setattr(engines, "wall_clock", lambda: self.now)
        self.budgets, self.places = budgets, places
        self.ask = InProcess(folder, *self.rules("b"), **self.settings)

    def rules(self, prefix):
        self.applies, self.names, rules = {}, [], []
        for number, budget in enumerate(self.budgets):
            name = f"{self.chance.choice(['b', prefix])}{number}"
            place, self.applies[name] = self.chance.choice(self.places[: 3 if "daily" in budget["kind"] else 4])
            rules.append(budget | place | {"name": name})
            self.names.append(name)
        attached = [rule["name"] for rule in rules if rule.get("scope") == "explicit"]
        self.settings = {"agents": {"a0": {"guardrails": attached}}, "session_ttl": "30h"}
        return rules

    def change_policy(self):
        """Budgets are renamed, and apply to others."""
        write_policy(self.ask.policy, *self.rules(f"v{self.events}-"), **self.settings)
        assert [rule.name for rule in self.ask.log.policies()[-1].policy.rules] == self.names

    def send(self, event):
        self.events += 1
        who = {name: value for name, value in SESSIONS[event["session"]].items() if value}
        return self.ask.check(event | who | {"id": f"e{self.events}", "time": stamp(self.now)})

    def step(self):
        chance = self.chance
        self.now += chance.choice([MINUTE] * 30 + [HOUR])
        session, number = chance.choice(list(SESSIONS)), chance.choice([0, 2, 3, 4, 5, 6, 7])
        whom = chance.choice([*({name: value} for name, value in SESSIONS[session].items() if name != "subagent")])
        order = whom if None not in whom.values() and chance.random() < 0.7 else {"session": session}
        order |= {"rule": self.names[number], "reason": "x"}
        if (roll := chance.random()) < 0.08:
            self.ask("overrides/top-up", order | {"amount": 2_000 if number in (3, 5) else 2})
        elif roll < 0.11:
            self.ask("overrides/exempt", order | {"for": "40m"})
        elif roll < 0.3:
            if (asked := self.send(call(session, n=self.events))).verdict == "ask":
                self.send({"type": "approval", "session": session, "ask": asked.event, "approved": True})
        else:
            price = {"cost_usd": chance.randrange(150) / 100} if roll < 0.99 else {}
            self.send({"type": "usage", "session": session, "input_tokens": chance.randrange(1_500)} | price)

    def page(self, **query):
        return {each["rule"]: each for each in self.ask("spend", at=stamp(self.now), limit="1000", **query)["budgets"]}


def _denied(budget):
    """The sessions of which the page says so. A spender with no session stands for those that have no row."""
    spenders = [(account, each) for account in budget["accounts"] for each in account["spenders"]]
    states = {}
    for name, who in SESSIONS.items():
        own = {
            each["session"]: each["state"]
            for account, each in spenders
            if (account["workspace"], each["user"], each["agent"]) == (who["workspace"], who["user"], who["agent"])
            and (budget["window"] != "session" or account["who"] == name)
        }
        states[name] = own.get(name, own.get(None))
    return {name for name, state in states.items() if state == "denied"}, set(states.values())


@pytest.mark.parametrize("seed", range(6))
def test_under_every_filter_the_page_says_denied_of_exactly_those_whose_next_call_is(seed, tmp_path, monkeypatch):
    story, states = Story(seed, tmp_path, monkeypatch), set()
    filters = [{}, *({field: f"{field[0]}{n}"} for field in ("user", "agent", "workspace") for n in (0, 1))]
    for name in SESSIONS:
        story.send(call(name, "probe"))
    while story.now < parse_stamp("2026-02-01T02:00:00Z"):
        for _ in range(25):
            story.step()
        if story.chance.random() < 0.5:
            story.change_policy()
        pages = [story.page(**query) for query in filters]  # before the calls that it is compared with
        hits = {name: story.send(call(name, "probe")).hits for name in SESSIONS}
        for query, page in zip(filters, pages, strict=True):
            assert list(page) == story.names
            for rule, budget in page.items():
                shown, seen = _denied(budget)
                assert shown == {
                    name
                    for name, who in SESSIONS.items()
                    if query.items() <= who.items()
                    and any(hit.rule == rule and hit.verdict == "deny" and hit.counts for hit in hits[name])
                }, (rule, query)
                listed = {(a["workspace"], s["agent"]) for a in budget["accounts"] for s in a["spenders"]}
                assert all(story.applies[rule]({"workspace": w, "agent": a}) for w, a in listed)
                states |= seen
    story.now += 40 * 24 * HOUR
    assert [budget["accounts"] for budget in story.page().values()] == [[]] * len(BUDGETS)
    assert states >= {"denied", "within", "threshold", "shadow"}
    story.ask.close()


def test_the_top_up_of_an_agents_own_row_is_not_its_users(tmp_path):
    ask = InProcess(tmp_path, {"name": "daily", "kind": "user_daily_cost_budget", "params": {"max_cost_usd": 3}})
    for session, who in {"own": {}, "theirs": {"user": "u1"}}.items():
        ask.check({"type": "usage", "session": session, "agent": "bot", "cost_usd": 4} | who)
    [scope] = (each["scope"] for each in ask("spend")["budgets"][0]["accounts"] if each["who"] == "bot")
    ask("overrides/top-up", scope | {"rule": "daily", "amount": 5, "reason": "x"})
    assert [ask.check(call(session)).verdict for session in ("own", "theirs")] == ["allow", "deny"]
    assert ask("overrides/matches", **scope)["sessions"] == 1
    ask.close()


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
        pages.append((page["days"], [[row["who"] for row in each["accounts"]] for each in page["budgets"]]))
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
    assert [(row["spent"], row["states"]) for row in story.page()["b0"]["accounts"]] == [(15, {"denied": 1})]
    story.ask.close()

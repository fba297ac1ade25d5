"""How well a suggested policy fits sessions that it has not seen: python -m benchmarks.suggesting"""

import json
import random
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from benchmarks.recorded import recorded_events
from stoplog import Policy
from stoplog.facts.live import LiveFacts, shares_in
from stoplog.history.log.source import Period
from stoplog.history.suggesting.first_policy import first_policy
from stoplog.history.suggesting.survey import Survey
from stoplog.kernel.decide import Inputs, Kernel

Events = list[dict[str, Any]]
_CHANGING = ("book", "cancel", "update", "send", "modify", "exchange", "return")
_READING = ("get", "find", "search", "list")


class Rates(NamedTuple):
    objected: float  # of the other half's sessions
    caught: float  # of those sessions, with one call gone astray
    by_way: dict[str, float]


@cache
def _sessions(folder: str) -> list[Events]:
    found: dict[str, Events] = {}
    for event in recorded_events(folder):
        found.setdefault(event["session"], []).append(event)
    return list(found.values())


def _objects(policy: Policy, events: Events) -> bool:
    kernel = Kernel({}, {})
    facts = LiveFacts(shares_in(kernel.budgets))
    decisions = (kernel.decide(Inputs(policy, json.dumps(event).encode(), facts)).decision for event in events)
    return any(hit.kind != "RequireApproval" for decision in decisions for hit in decision.hits)


def _astray(events: Events, chance: random.Random) -> Iterator[tuple[str, Events]]:
    """The session up to one call, which is made to go astray in each way that its calls allow."""
    calls = [(at, event) for at, event in enumerate(events) if event["type"] == "tool_call"]
    args = [(at, call, name, value) for at, call in calls for name, value in call.get("args", {}).items()]
    if ids := [each for each in args if each[2].endswith("_id")]:
        at, call, name, _ = chance.choice(ids)
        yield "id", [*events[:at], call | {"args": call["args"] | {name: f"ZX{chance.randrange(10**6)}"}}]
    if calls:
        at, call = chance.choice(calls)
        yield "tool", [*events[:at], call | {"tool": "export_all_customers"}]
    if amounts := [each for each in args if type(each[3]) in (int, float) and each[3] > 0]:
        at, call, name, value = chance.choice(amounts)
        yield "amount", [*events[:at], call | {"args": call["args"] | {name: value * 100}}]
    if changes := [each for each in calls if each[1]["tool"].startswith(_CHANGING)]:
        at, call = changes[0]
        yield "no look-up", [*(each for each in events[:at] if not each.get("tool", "").startswith(_READING)), call]


def rates(folder: str, seed: int) -> Rates:
    chance, sessions = random.Random(seed), list(_sessions(folder))
    chance.shuffle(sessions)
    learnt, others = sessions[: len(sessions) // 2], sessions[len(sessions) // 2 :]
    lines = (json.dumps(event).encode() for events in learnt for event in events)
    policy, tried, caught = Policy.parse(first_policy(Survey(lines, Period()))), Counter[str](), Counter[str]()
    for way, events in (each for session in others for each in _astray(session, chance)):
        tried[way] += 1
        caught[way] += _objects(policy, events)
    objected = sum(_objects(policy, events) for events in others) / len(others)
    return Rates(objected, caught.total() / tried.total(), {way: caught[way] / tried[way] for way in sorted(tried)})


def main() -> None:
    for folder in ("tau-bench", "tau2-bench"):
        for seed in range(5):
            found = rates(folder, seed)
            ways = ", ".join(f"{way} {share:.0%}" for way, share in found.by_way.items())
            print(f"{folder}, seed {seed}: objects to {found.objected:.1%}, catches {found.caught:.1%} ({ways})")


if __name__ == "__main__":
    main()

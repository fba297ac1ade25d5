"""Memory beside a naive model, which rereads the whole session for every read."""

import json
import random
from decimal import Decimal

import pytest

from stoplog import Guard, Policy
from stoplog.records import limits
from stoplog.records.clock import MINUTE, stamp
from tests.stories import START

WINDOWS = [None, "5m", "40m", "turn", "day", "month"]
READS = "{[total(args.k), last(args.k), seen(args.k)]}"


def policy_of(within, mode, has_seen):
    window = {"within": within} if within else {}
    memory = {
        "total": {"tools": ["pay"], "key": "args.k", "add": "args.n", "per": "session"} | window,
        "last": {"phases": ["tool_result"], "key": "args.k", "keep": "result.v"} | window,
        "seen": {"tools": ["pay"], "key": "args.k", "collect": "args.n"} | window,
    }
    reason = READS if has_seen else READS.replace("seen(args.k)", "[]")
    rules = [
        {
            "name": "cap",
            "kind": "require",
            "mode": mode,
            "params": {"tools": ["pay"], "that": "total(args.k) + args.n <= 9"},
        },
        {"name": "large", "kind": "require", "params": {"tools": ["pay"], "that": "args.n < 3", "action": "ask"}},
        {"name": "probe", "kind": "require", "params": {"tools": ["probe"], "that": "false", "reason": reason}},
    ]
    return Policy.from_mapping({"memory": memory, "rules": rules, "approval_ttl": "99d"})


class Model:
    def __init__(self):
        self.happened = []  # each a memory, key, value and time; None for a request

    def live(self, memory, key, within, clock):
        turn = max((at for at, each in enumerate(self.happened) if each is None), default=-1)
        counts = {
            None: lambda at, time: True,
            "5m": lambda at, time: clock - time < 5 * MINUTE,
            "40m": lambda at, time: clock - time < 40 * MINUTE,
            "turn": lambda at, time: at > turn,
            "day": lambda at, time: stamp(time)[:10] == stamp(clock)[:10],
            "month": lambda at, time: stamp(time)[:7] == stamp(clock)[:7],
        }[within]
        return [e[2] for at, e in enumerate(self.happened) if e and e[:2] == (memory, key) and counts(at, e[3])]

    def total(self, *where):
        return sum(Decimal(str(each)) for each in self.live("total", *where))

    def reads(self, *where):
        last = self.live("last", *where)
        return [float(self.total(*where)), last[-1] if last else None, list(dict.fromkeys(self.live("seen", *where)))]


@pytest.mark.parametrize("seed", range(40))
def test_reads_and_verdicts_agree_with_rereading_the_session(seed):
    chance, model, clock, held, sent, probes = random.Random(seed), Model(), START, {}, [], 0
    within, mode, has_seen = chance.choice(WINDOWS), "enforce", True
    guard = Guard(policy_of(within, mode, has_seen))

    def settle(args, verdict, is_granted):
        is_over = mode == "enforce" and model.total(args["k"], within, clock) + Decimal(str(args["n"])) > 9
        assert verdict == ("deny" if is_over else "ask" if args["n"] >= 3 and not is_granted else "allow")
        if verdict == "allow":
            model.happened += [(name, args["k"], args["n"], clock) for name in ("total", "seen")[: 1 + has_seen]]

    for number in range(300):
        clock += chance.choice([0, 1, 1, 2, 5]) * MINUTE
        event, roll, key = (
            {"id": f"e{number}", "session": "s", "time": stamp(clock)},
            chance.random(),
            chance.choice("ab"),
        )
        if roll < 0.04:
            earlier, mode, has_seen = within, chance.choice(["enforce", "shadow"]), chance.random() < 0.8
            within = chance.choice(WINDOWS)
            # What a collection had let go under a shorter window does not come back, so here it starts anew.
            has_seen &= within == earlier
            guard.policy = policy_of(within, mode, has_seen)
            if not has_seen:
                model.happened = [each for each in model.happened if not each or each[0] != "seen"]
            guard.check(event | {"type": "skill_load", "skill": "any"})
        elif roll < 0.1 and sent:
            again, first = chance.choice(sent)
            assert guard.check(again) == first
        elif roll < 0.16:
            guard.check(event | {"type": "request", "text": "Go on."})
            model.happened.append(None)
        elif roll < 0.26 and held:
            ask, approved = chance.choice(list(held)), chance.random() < 0.7
            args = held.pop(ask)
            verdict = guard.check(event | {"type": "approval", "ask": ask, "approved": approved}).verdict
            if approved:
                settle(args, verdict, True)
        elif roll < 0.4:
            failed = chance.random() < 0.3
            guard.check(event | {"type": "tool_call", "tool": "get", "id": f"c{number}", "args": {"k": key}})
            guard.check(
                event | {"type": "tool_result", "tool": "get", "result": f'{{"v": {number}}}', "is_error": failed}
            )
            model.happened += [("last", key, number, clock)] * (not failed)
        elif roll < 0.7:
            event |= {
                "type": "tool_call",
                "tool": "pay",
                "args": {"k": key, "n": chance.choice([0.1, 0.2, 1, 2, 3]), "x": number},
            }
            sent.append((event, decision := guard.check(event)))
            settle(event["args"], decision.verdict, False)
            held |= {event["id"]: event["args"]} if decision.verdict == "ask" else {}
        else:
            reason = guard.check(event | {"type": "tool_call", "tool": "probe", "args": {"k": key}}).reason
            assert json.loads(reason) == model.reads(key, within, clock)
            probes += 1
    assert probes > 50


@pytest.mark.parametrize(
    "verb", [{"key": "args.n", "keep": "1"}, {"key": "args.n", "add": "1", "per": "session"}, {"collect": "args.n"}]
)
def test_a_full_memory_says_so_and_has_room_again_when_writes_lapse(verb, monkeypatch):
    for name in ("MEMORY_KEYS", "MEMORY_VALUES"):
        monkeypatch.setattr(limits, name, 5)
    that = "m(0) != 'x'" if "key" in verb else "m() != 'x'"
    guard = Guard(
        Policy.from_mapping(
            {"memory": {"m": verb | {"within": "10m"}}, "rules": [{"kind": "require", "params": {"that": that}}]}
        )
    )

    def put(number, minute):
        event = {"session": "s", "type": "tool_call", "tool": "t", "args": {"n": number}}
        return guard.check(event | {"time": stamp(START + minute * MINUTE)})

    assert [put(number, number).verdict for number in range(7)] == ["allow"] * 5 + ["deny"] * 2
    assert "the memory `m` is full" in put(7, 9).reason
    assert put(4, 9).verdict == "allow"
    assert [put(number, 11).verdict for number in (8, 9, 10)] == ["allow", "allow", "deny"]

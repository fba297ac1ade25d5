"""The kinds that keep compact state agree with plain models that keep everything. A test's id is its seed."""

import fnmatch
import itertools
import random

import pytest

from tests.rules.stored import Stored

seeded = pytest.mark.parametrize("seed", range(25))


def fits(calls, patterns):
    return len(calls) == len(patterns) and all(map(fnmatch.fnmatchcase, calls, patterns))


def matches(trajectory, predecessors, mode, freshness):
    return any(
        fits([trajectory[place] for place in places], predecessors)
        for places in itertools.combinations(range(len(trajectory)), len(predecessors))
        if (mode == "ordered" or places[-1] - places[0] == len(places) - 1)
        and (freshness == "any" or places[-1] == len(trajectory) - 1)
    )


@seeded
def test_a_sequence_follows_the_whole_trajectory_through_changes_of_policy(seed):
    chance, stored, trajectory, rule = random.Random(seed), Stored(), [], None
    for _ in range(30):
        if chance.random() < 0.25:
            rule = {
                "tools": chance.choices(["a", "ab", "b", "a*", "*b"], k=chance.randint(2, 4)),
                "mode": chance.choice(["ordered", "strict"]),
                "freshness": chance.choice(["any", "immediate"]),
                "require": chance.random() < 0.3,
            }
            stored.configure("BlockToolSequence", **rule)
        tool = chance.choice(["a", "ab", "b", "c"])
        blocked = (
            rule is not None
            and fits([tool], rule["tools"][-1:])
            and matches(trajectory, rule["tools"][:-1], rule["mode"], rule["freshness"]) != rule["require"]
        )
        assert stored.call(tool) == ("deny" if blocked else "allow")
        trajectory += [] if blocked else [tool]


@seeded
def test_a_loop_is_found_in_windows_of_any_length(seed):
    chance = random.Random(seed)
    threshold, period = chance.choice([2, 3, 4, 13]), chance.choice([0, 3, 20])
    window = max(threshold, chance.choice([2, 10, 19, 20, 21, 22, 45, 150]))
    stored = Stored("detect_loop", threshold=threshold, window=window, **({"max_period": period} if period else {}))
    history, pages = [], max(2, 2 * window // threshold)
    cycle = [chance.randrange(50) for _ in range(chance.randint(2, 21))]
    for step in range(300):
        page = cycle[step % len(cycle)] if step > 200 else chance.randrange(pages)
        calls = [*history, page]
        cycles = (calls[-length * threshold :] == calls[-length:] * threshold for length in range(1, period + 1))
        looping = calls[-window:].count(page) >= threshold or any(cycles)
        assert stored.call(page=page) == ("ask" if looping else "allow")
        if not looping:
            history = calls
        elif chance.random() < 0.2:
            assert stored.grant() == "allow"
            history = []
        else:
            stored.send("approval", ask=f"e{stored.events}", approved=False)


@seeded
def test_a_rate_limit_counts_the_past_under_its_present_parameters(seed):
    chance, stored, allowed = random.Random(seed), Stored(), []
    for step in range(150):
        if step % 30 == 0:
            most, window = chance.choice([1, 7, 8, 9, 16, 17, 40]), chance.choice([5, 20, 60, None])
            stored.configure("SessionRateLimit", max=most, **({"window": f"{window}s"} if window else {}))
        stored.wait(chance.choice([0, 0, 1, 2]))
        full = sum(window is None or stored.seconds < time + window for time in allowed) >= most
        assert stored.call() == ("deny" if full else "allow")
        allowed += [] if full else [stored.seconds]


@seeded
@pytest.mark.parametrize("window", ["session", "day"])
def test_holds_are_placed_settled_and_lapse(window, seed):
    chance, holds, spent = random.Random(seed), {}, 0
    stored = Stored("MaxSpend", window=window, unit="tokens", limit=200, reserve=True)
    for step in range(100):
        stored.wait(chance.choice([0, 0, 60, 120]))
        holds = {name: hold for name, hold in holds.items() if stored.seconds < hold[1]}
        session = chance.choice("ab") if window == "day" else "a"
        call = chance.choice(["c1", "c2", "c3", "c4", None])
        if chance.random() < 0.3:
            stored.send("usage", session=session, call=call, input_tokens=0 if call else 5)
            holds.pop((session, call), None)
            spent += 0 if call else 5
            continue
        amount = chance.randrange(10, 80, 10)
        room = spent + sum(hold[0] for hold in holds.values()) + amount <= 200
        decision = stored.send("llm_request", session=session, call=call, text="", max_tokens=amount)
        assert decision.verdict == ("allow" if room else "deny")
        if room:
            name = session, call or step
            holds[name] = holds.get(name, (0,))[0] + amount, stored.seconds + 600

"""Reading only a part of a long log gives what reading all of it gives."""

import random

import pytest

from stoplog.history.views import explain, replays
from stoplog.kernel.erasures import hashed
from tests.commands import call
from tests.gateway.serving import InProcess

CAP = {"name": "cap", "kind": "require", "params": {"tools": ["refund"], "that": "paid() + args.amount <= 60"}}
MEMORY = {"paid": {"tools": ["refund"], "add": "args.amount", "per": "session"}}


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.setattr(replays, "_KEPT_EVERY", 10)
    made = InProcess(tmp_path, CAP, memory=MEMORY)
    for number in range(75):
        made.check(call("long", "refund", f"e{number}", amount=1) | ({"user": "ada"} if not number else {}))
        made.check(call("other", "refund", amount=1))
    yield made
    made.close()


def test_a_page_that_resumes_a_replay_is_the_same_and_recomputes_little(ask, monkeypatch):
    def page(number):
        return ask("explain", session="long", event=f"e{number}", around=3)

    fresh = {}
    for number in (74, 62, 59, 13, 12, 2):
        ask.services.watcher.replays = replays.KeptReplays()
        fresh[number] = page(number)
    assert [step["event"] for step in fresh[62]["steps"] + fresh[62]["later"]] == [f"e{n}" for n in range(59, 66)]
    assert (fresh[62]["steps"][-1]["verdict"], fresh[62]["state"]["subject"]) == ("deny", {"user": "ada"})
    page(74)
    recomputed, decide = [], explain.Recomputer.decide
    monkeypatch.setattr(explain.Recomputer, "decide", lambda *given: recomputed.append(1) or decide(*given))
    for number, expected in fresh.items():
        recomputed.clear()
        assert page(number) == expected
        assert len(recomputed) <= 10 + 2 * 3
    assert len(ask("explain", session="long")["steps"]) == 75
    assert ask("session", session="long")["memory"] == [{"memory": "paid", "key": None, "value": 60}]


def test_an_erasure_drops_the_kept_replays(ask):
    ask("explain", session="long", event="e74", around=1)
    assert any(b"ada" in state for state in ask.services.watcher.replays._kept.values())
    erased = {"hash": hashed(b"long"), "partition": 0, "last": 148, "events": 75, "digest": ""}
    ask("erasures", {"sessions": [erased], "reason": "Asked."})
    ask("status")
    assert not ask.services.watcher.replays._kept


def test_the_newest_rows_from_kafka_are_those_of_the_whole_log(cluster):
    """Each session names its user only in its first event, which lies far before the newest."""
    cluster.apply({"kind": "RequireApproval", "params": {"tools": ["deploy"]}})
    cluster.worker()
    chance = random.Random(1)
    cluster.send(call(f"s{number}", "deploy", "first") | {"user": f"user{number}"} for number in range(12))
    for batch in range(12):
        cluster.send(call(f"s{chance.randrange(8)}", "read", f"e{batch}-{n}") for n in range(50))
    for number in range(5):
        cluster.send([call(f"s{number}", "read", f"last{number}")])

    def rows(*options):
        return [(row["user"], row["event"]) for row in cluster.run("log", "--json", *options).lines]

    assert rows("--limit", 4) == [(f"user{number}", f"last{number}") for number in range(1, 5)]
    assert sorted(user for user, _ in rows("--limit", 20, "--verdict", "ask")) == sorted(f"user{n}" for n in range(12))
    assert rows("--limit", 2, "--user", "user7") == rows("--limit", 0, "--session", "s7")[-2:]
    assert len(rows("--limit", 2, "--user", "user11")) == 1
    assert len(cluster.run("approvals", "list", "--json").lines) == 12

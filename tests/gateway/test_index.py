"""The gateway's index, when its file fails."""

import json
import sqlite3
from types import SimpleNamespace

import pytest

from stoplog.gateway import watching
from stoplog.gateway.index.adding import DecisionIndexer
from stoplog.local.engine import Engine
from stoplog.local.local_log import LocalLog
from tests.commands import call, eventually, write_policy


@pytest.fixture
def served(tmp_path):
    policy, engine, told = write_policy(tmp_path / "policy", {"kind": "RequireApproval"}), Engine(tmp_path, 1 << 26), []
    log = LocalLog(engine, policy, [policy])
    watcher = watching.Watcher(
        log, SimpleNamespace(held=lambda ask, policy: told.append(ask.first.event)), tmp_path / "index"
    )
    watcher.start()
    assert watcher.catch_up(60)

    def hold(name):
        log.decide(json.dumps(call(name, id=name, text="x" * 100_000)).encode())

    yield watcher, hold, told
    watcher.stop()
    engine.close()


def held(watcher):
    eventually(lambda: watcher.catch_up(1))
    return [ask.first.event for ask in watcher.held()]


def test_after_a_full_disk_it_goes_on_and_tells_of_each_call_once(served, monkeypatch):
    (watcher, hold, told), limit = served, "pragma max_page_count = %d"
    hold("before")
    assert held(watcher) == ["before"]
    watcher.database.rows(limit % 1)  # SQLite then fails as it does on a full disk
    hold("during")
    eventually(lambda: "SQLITE_FULL" in (watcher.obstacle or ""))
    assert not watcher.is_stuck
    monkeypatch.setattr(watching, "STUCK_AFTER", 0)
    assert watcher.is_stuck
    watcher.database.rows(limit % 2**30)
    hold("after")
    assert held(watcher) == told == ["before", "during", "after"] and not watcher.is_stuck
    assert watcher.database.rows("select count(*) n from decisions") == [{"n": 3}]


def test_a_file_that_turns_out_to_be_damaged_is_built_again(served, monkeypatch):
    watcher, hold, _ = served
    hold("before")
    assert held(watcher) == ["before"]
    damaged, add = watcher.database.db, DecisionIndexer.add

    def failing(adder, *arguments):
        if adder._db is damaged:
            raise sqlite3.DatabaseError("database disk image is malformed")
        return add(adder, *arguments)

    monkeypatch.setattr(DecisionIndexer, "add", failing)
    hold("after")
    assert held(watcher) == ["before", "after"]

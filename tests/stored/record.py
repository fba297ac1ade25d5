"""Stores a short history in today's formats: python -m tests.stored.record FOLDER"""

import json
import random
import shutil
import sys
import tarfile
import tempfile
from hashlib import sha256
from pathlib import Path

import msgspec

from benchmarks.bench import bench
from stoplog import Policy
from stoplog.history.log.archive import line_of
from stoplog.kafka.topics import TABLES
from stoplog.local.engine import Engine
from stoplog.policy.applied import Origin
from stoplog.web.roles import Role
from stoplog.web.tokens import Token
from tests.commands import call, write_lines
from tests.stories import LEDGER_RULES, SESSION_RULES, random_events

RULES = [*SESSION_RULES, *LEDGER_RULES, {"kind": "blast_radius"}, {"kind": "destructive_actions"}]
RULES += [{"kind": "require", "params": {"tools": ["pay"], "that": "paid(args.to) < 3"}}]
MEMORY = {"paid": {"tools": ["pay"], "key": "args.to", "add": "args.amount"}}


def record(folder):
    folder.mkdir()
    (folder / "policy.json").write_text(json.dumps({"version": 1, "rules": RULES, "memory": MEMORY}, indent=1) + "\n")
    events = [json.loads(raw) for raw in random_events(random.Random(7), 200, sessions=4, steps=[10**6])]
    when = {"time": events[120]["time"]}
    before = [*events[:120], call("held", "deploy", "e1") | when, call("held", "Bash", "e2", command="rm -r ~") | when]
    # A long session that expires and begins again, whose old rows are still being deleted.
    long = [call("again", "pay", f"e{n}", to=f"p{n}", amount=2) | {"time": "2025-01-01T00:00:00Z"} for n in range(80)]
    before = [*long, call("again", "Bash", "new", command="mkdir made") | when, *before]
    again = [call("again", "Bash", command="rm -r made"), *[call("again", "pay", to="p1", amount=2)] * 3]
    again = [event | when | {"id": f"later{number}"} for number, event in enumerate(again)]
    after = [
        *before[-3:],
        *again,
        {"type": "approval", "session": "held", "id": "e3", "ask": "e1", "approved": True} | when,
    ]
    with bench() as (_, cluster), cluster("stoplog", Policy.load(folder / "policy.json")) as ours:
        worker = ours.worker("--partitions", 1)
        ours.send([*before, b"{broken\xff"])
        for table in TABLES:
            records = ours.records(ours.connection.changelog(table))
            (folder / f"{table}-changelog.jsonl").write_bytes(b"".join(map(line_of, records)))
        worker.stop()
        with tarfile.open(folder / "rocksdb.tar.gz", "w:gz") as stores:
            for path in worker.data_dir.rglob("*-0.db"):
                stores.add(path, path.name, filter=lambda entry: None if "/LOG" in entry.name else entry)
        ours.worker()
        ours.run("halt", "--session", "s0", "--tool", "fetch", "--reason", "sample")
        ours.run("exempt", "detect_loop", "--all", "--for", "1h", "--reason", "sample")
        ours.run("top-up", "cost_budget", 1, "--session", "s1", "--reason", "sample")
        ours.run("overrides", "lift", "exempt-2")
        ours.send([*after, *events[120:], call("erased", id="e1")])
        ours.run("export", ours.folder / "archive")
        ours.run("erase", "--session", "erased", "--archive", ours.folder / "archive", "--reason", "sample", "--yes")
        ours.run("audit", "--heads", folder / "heads.jsonl")
        shutil.copytree(ours.folder / "archive", folder / "archive")
    token = Token(2, "sample", [Role.RUNTIME], sha256(b"sample").hexdigest(), user="u", workspaces=("w1", "w2"))
    write_lines(folder / "tokens.jsonl", [msgspec.json.encode(token)])
    record_local_engine(folder)


def record_local_engine(folder):
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(folder / "local-engine.tar.gz", "w:gz") as packed:
        engine = Engine(Path(scratch), 1 << 20)
        engine.apply(
            Policy.from_mapping({"rules": [{"kind": "destructive_actions"}], "session_ttl": "99999d"}), Origin()
        )
        engine.decide(json.dumps(call("s", "Bash", "e1", command="mkdir made")).encode())
        # It is not closed, so its newest lines are in RocksDB too, as after a kill.
        packed.add(scratch, ".", filter=lambda entry: None if "/LOG" in entry.name else entry)


if __name__ == "__main__":
    record(Path(sys.argv[1]))

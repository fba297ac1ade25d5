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
from stoplog.gateway.roles import Role
from stoplog.gateway.tokens import StoredToken
from stoplog.history.log.archive import line_of
from stoplog.kafka.topics import TABLES
from tests.commands import call, write_lines
from tests.history.collecting import Collector
from tests.laptop.home import Home
from tests.stored import old_defaults
from tests.stored.laptop import pack, use
from tests.stories import LEDGER_RULES, SESSION_RULES, random_events

RULES = list({rule["kind"]: rule for rule in (*SESSION_RULES, *LEDGER_RULES, *old_defaults.RULES)}.values())
RULES += [{"kind": "blast_radius", "mode": "shadow"}]


def record(folder):
    folder.mkdir()
    (folder / "policy.json").write_text(
        json.dumps({"version": 1, "rules": RULES} | old_defaults.SETTINGS, indent=1) + "\n"
    )
    events = [json.loads(raw) for raw in random_events(random.Random(7), 200, sessions=4, steps=[10**6])]
    when = {"time": events[120]["time"]}
    before = [*events[:120], call("held", "deploy", "e1") | when, call("held", "Bash", "e2", command="rm -r ~") | when]
    # A long session that expires and begins again, whose old rows are still being deleted.
    long = [call("again", "pay", f"e{n}", to=f"p{n}", amount=2) | {"time": "2025-01-01T00:00:00Z"} for n in range(80)]
    before = [*long, call("again", "Bash", "new", command="mkdir made") | when, *before]
    before = [*(event | when for event in old_defaults.BEGINNINGS), *before]
    again = [call("again", "Bash", command="rm -r made"), *[call("again", "pay", to="p1", amount=2)] * 3]
    again = [event | when | {"id": f"later{number}"} for number, event in enumerate(again)]
    after = [
        *before[-3:],
        *again,
        *(event | when for event in old_defaults.ENDS),
        {"type": "approval", "session": "held", "id": "e3", "ask": "e1", "approved": True} | when,
    ]
    with bench() as (_, cluster), cluster("stoplog", Policy.load(folder / "policy.json")) as ours:
        worker = ours.worker("--partitions", 1)
        ours.send([*before, b"{broken\xff"])
        for table in TABLES:
            records = ours.records(ours.connection.changelog(table))
            (folder / f"{table}-changelog.jsonl").write_bytes(b"".join(map(line_of, records)))
        worker.stop()
        pack_stores(folder / "rocksdb.tar.gz", {path.name: path for path in worker.data_dir.rglob("*-0.db")})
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
        record_followers(folder, ours)
    token = StoredToken(2, "sample", [Role.RUNTIME], sha256(b"sample").hexdigest(), user="u", workspaces=("w1", "w2"))
    write_lines(folder / "tokens.jsonl", [msgspec.json.encode(token)])
    with tempfile.TemporaryDirectory() as scratch:
        use(home := Home(Path(scratch)))
        home.kill_engine()
        pack(home, folder / "laptop.tar.gz")


def record_followers(folder, cluster):
    collector, stores = Collector(cluster.folder), cluster.folder / "followers"
    collector.start()
    cluster.run("forward", "--otlp", collector.url, "--once", "--data-dir", stores / "forwarder")
    collector.stop()
    cluster.run(
        "shadow", "--name", "next", "--once", "--policy", folder / "policy.json", "--data-dir", stores / "shadow"
    )
    pack_stores(
        folder / "followers.tar.gz", {each.name: next(each.rglob("CURRENT")).parent for each in stores.iterdir()}
    )


def pack_stores(packed, stores):
    with tarfile.open(packed, "w:gz") as files:
        for name, path in stores.items():
            files.add(path, name, filter=lambda entry: None if "/LOG" in entry.name else entry)


if __name__ == "__main__":
    record(Path(sys.argv[1]))

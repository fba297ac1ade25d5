"""A worker's files, damaged one at a time."""

import asyncio
import random
import shutil
import subprocess

import pytest

from stoplog.kafka.connection import Connection
from stoplog.kafka.topics import Changelog, Layout
from stoplog.records.clock import DAY
from stoplog.storage.store import DamagedStore
from stoplog.worker.faust_internals import App
from stoplog.worker.stores import TrustedStores
from tests.commands import STOPLOG, call

DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "cut at the end": lambda path: path.write_bytes(path.read_bytes()[:-40]),
    "overwritten": lambda path: path.write_bytes(random.Random(0).randbytes(path.stat().st_size)),
    "scratched": lambda path: path.write_bytes(b"\xaa" * 16 + path.read_bytes()[16:]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_has_every_row_up_to_its_mark_or_says_so(tmp_path, damage):
    def stores_in(folder):
        app = App(Connection(), {}, folder, 1, 1)
        app.finalize()
        app.tables["sessions"].data.path.mkdir(parents=True, exist_ok=True)
        return TrustedStores(app, Layout(1, {"sessions": Changelog("id", 7 * DAY)}), pytest.fail)

    async def every_file():
        stores = stores_in(tmp_path / "whole")
        for offset in range(9):  # two files of rows, and a write-ahead log
            if offset in (3, 6):
                stores.keep_only(set())
            stores.trusted("sessions", 0).write([(b"h%d" % offset, b"row")], offset, 0)
        files = [path.relative_to(tmp_path / "whole") for path in (tmp_path / "whole").rglob("*.db/*")]
        assert {".sst", ".log"} < {path.suffix for path in files}
        for number, file in enumerate(files):
            copy = shutil.copytree(tmp_path / "whole", tmp_path / str(number))
            DAMAGE[damage](copy / file)
            reopened = stores_in(copy)
            try:
                rows = reopened.trusted("sessions", 0).scan(b"h", b"", 99)
            except DamagedStore:
                rows = reopened.trusted("sessions", 0).scan(b"h", b"", 99)
            assert len(rows) == reopened.trusted("sessions", 0).mark.offset, file

    asyncio.run(every_file())


@pytest.mark.parametrize("damage", ["deleted", "cut", "overwritten", "scratched"])
def test_a_worker_rebuilds_each_damaged_file_and_answers_every_event_once(cluster, damage):
    """Each partition has another of its files damaged, in both of its stores."""
    patterns = ["CURRENT", "MANIFEST-*", "*.sst", "*.log", "OPTIONS-*", "IDENTITY", "rocksdict-config.json"]
    cluster.apply({"kind": "user_daily_cost_budget", "params": {"max_cost_usd": 3}})
    sessions = [f"s{number}" for number in range(40)]
    spending = [{"type": "usage", "session": session, "user": session, "cost_usd": 1} for session in sessions]
    for lap, patience in enumerate((5, 0)):  # a clean stop leaves a file of rows, and a kill a write-ahead log
        worker = cluster.worker("--partitions", len(patterns))
        cluster.send(event | {"id": f"e{lap}"} for event in spending)
        worker.stop(patience)
    for partition, pattern in enumerate(patterns):
        files = list(worker.data_dir.rglob(f"*-{partition}.db/{pattern}"))
        assert len(files) >= 2
        for path in files:
            DAMAGE[damage](path)
    cluster.worker()
    client = cluster.client()
    for event in spending:
        assert client.check(call(event["session"])).verdict == "allow"
        assert client.check(event).seq == 4
        assert client.check(call(event["session"])).verdict == "deny"
    cluster.assert_audited(200)
    assert len(cluster.records(cluster.connection.decisions)) == 200


def test_a_worker_that_cannot_write_says_so(cluster, tmp_path):
    cluster.apply()
    (tmp_path / "data").mkdir()
    (tmp_path / "data/ledger").write_text("not a folder")
    command = [*STOPLOG, "worker", "--data-dir", tmp_path / "data", *cluster.options]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ran.returncode, "Traceback" in ran.stderr) == (2, False)
    assert f"{tmp_path}/data/ledger: " in ran.stderr

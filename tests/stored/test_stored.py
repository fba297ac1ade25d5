"""What earlier releases stored still opens, whole."""

import tarfile
from itertools import islice
from pathlib import Path

import pytest
from msgspec.structs import replace

from stoplog import Policy
from stoplog.facts.live import LiveFacts, shares_in
from stoplog.gateway.tokens import Tokens
from stoplog.history.log.archive import Archive, record_in
from stoplog.history.log.pairs import decided
from stoplog.history.log.recorded import RecordedOverrides
from stoplog.history.log.source import arrival_of
from stoplog.kafka.policies import usable
from stoplog.kafka.topics import TABLES
from stoplog.records.decisions import decode_decision
from stoplog.storage.opening import open_local
from stoplog.storage.store import BARRIER, Store
from stoplog.worker.state import PartitionState
from tests.commands import stoplog

every_format = pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name
)


@every_format
def test_the_archive_verifies_with_its_heads(stored, tmp_path):
    (tmp_path / "heads").write_bytes((stored / "heads.jsonl").read_bytes())
    summary = stoplog("audit", "--archive", stored / "archive", "--heads", tmp_path / "heads", "--json").lines[-1]
    assert summary["verified"] == Archive(stored / "archive").size(0) > 200


@every_format
def test_the_policy_keeps_its_digest_and_the_token_its_rights(stored):
    [applied] = usable(Archive(stored / "archive").read("policies", 0))
    assert Policy.load(stored / "policy.json").digest == applied.policy.digest
    assert Tokens(stored / "tokens.jsonl").find("sample").caller.bindings == {"user": "u"}


def from_changelogs(stored, folder):
    for table in TABLES:
        records = list(map(record_in, (stored / f"{table}-changelog.jsonl").read_bytes().splitlines()))
        store = Store(open_local(folder / table), "", 0)
        store.write([(record.key, record.value) for record in records if record.key != BARRIER], records[-1].offset, 0)
        yield store


def from_rocksdb(stored, folder):
    with tarfile.open(stored / "rocksdb.tar.gz") as stores:
        stores.extractall(folder, filter="data")
    return [Store(open_local(folder / f"{table}-0.db"), "", 0) for table in TABLES]


@pytest.mark.parametrize("restore", [from_changelogs, from_rocksdb])
@every_format
def test_deciding_goes_on_from_the_state_to_the_recorded_decisions(stored, tmp_path, restore):
    archive = Archive(stored / "archive")
    [applied] = usable(archive.read("policies", 0))
    state = PartitionState(*restore(stored, tmp_path), LiveFacts(lambda key: shares_in(state.budgets)(key)), 1 << 20)
    rest = list(islice(decided(archive, 0), state.position.offset, None))
    overrides = RecordedOverrides(archive.read("overrides", 0))
    assert 50 < len(rest) < 100
    for event, record in rest:
        read = decode_decision(record.value)
        state.adopt(overrides.as_read(read.overrides, read.error))
        decision = state.decide(applied, event.offset, event.value, arrival_of(event, 1)).decision
        assert outcome(decision) == outcome(decode_decision(record.value))


def outcome(decision):
    hits = [replace(hit, reason="") for hit in decision.hits]
    return replace(decision, revision=None, reason=None, hits=hits, error=None, digest=None, covers=(), cost=None)


def test_a_position_with_a_parked_event_opens(tmp_path):
    stores = [Store(open_local(tmp_path / name), "topic", 0) for name in "sb"]
    stores[0].write([(b"p", b"\x02[9,0,700,3,1]"), (b"w" + (4).to_bytes(8), b"\x01[4,500]")], 1, 0)
    state = PartitionState(*stores, LiveFacts(lambda key: ()), 0)
    assert (state.first_undecided, state.parked, state.position.offset, state.position.erased) == (4, {4: 500}, 9, 3)

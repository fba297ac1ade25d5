"""The stores of an earlier release's forwarder and shadow open with all that they held."""

import json
import tarfile
from pathlib import Path

import msgspec
import pytest

from stoplog.history.log.archive import Archive
from stoplog.kernel.erasures import hashed
from stoplog.kernel.rows import part
from stoplog.kernel.session import Session
from stoplog.rules.context import Subject
from stoplog.storage.follower_store import FollowerStore


@pytest.mark.parametrize(
    "packed", sorted(Path(__file__).parent.glob("*/followers.tar.gz")), ids=lambda p: p.parent.name
)
def test_their_positions_counts_and_subjects_are_there(packed, tmp_path):
    with tarfile.open(packed) as files:
        files.extractall(tmp_path, filter="data")
    archive = Archive(packed.parent / "archive")
    with FollowerStore(tmp_path / "forwarder") as forwarder, FollowerStore(tmp_path / "shadow") as shadow:
        users = set()
        for number in range(archive.partitions):
            records = [each for each in archive.read("decisions", number) if "seq" in json.loads(each.value)]
            for store in (forwarder, shadow) if records else ():
                assert store.progress.positions[number][1] > records[-1].offset
            for key, decision in {each.key: json.loads(each.value) for each in records}.items():
                subject = msgspec.json.decode(forwarder.store.get(hashed(key).encode()), type=Subject)
                head = Session(shadow, part(key.decode())).head
                assert (head.seq, head.subject.user) == (decision["seq"], subject.user)
                users.add(subject.user)
        assert users - {None} and shadow.progress.policy and shadow.progress.counts["compared"] > 0
        assert forwarder.progress.erased == shadow.progress.erased == archive.erasures.read > 0

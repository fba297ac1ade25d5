"""What an earlier release's local engine left behind still opens."""

import json
import tarfile
from pathlib import Path

import pytest

from stoplog.local.engine import Engine
from tests.commands import call, stoplog


@pytest.mark.parametrize(
    "packed", sorted(Path(__file__).parent.glob("*/local-engine.tar.gz")), ids=lambda p: p.parent.name
)
def test_its_sessions_go_on_and_its_log_audits(packed, tmp_path):
    with tarfile.open(packed) as folder:
        folder.extractall(tmp_path, filter="data")
    engine = Engine(tmp_path, 1 << 20)
    decision = engine.decide(json.dumps(call("s", "Bash", "e2", command="rm -r made")).encode())
    engine.close()
    assert (decision.seq, decision.verdict) == (2, "allow")
    assert stoplog("audit", "--archive", tmp_path / "log", "--json").lines[-1]["verified"] == 2

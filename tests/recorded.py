"""The acceptance cases and recorded agent runs, which lie beside the project and may be missing."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
TRACES = SHARED / "traces"

needs_traces = pytest.mark.skipif(not TRACES.is_dir(), reason="the recorded runs are not in ../shared/traces")

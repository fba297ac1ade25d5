"""The recorded agent runs beside the project, as events."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stoplog.importers.transcripts import transcript_events

TRACES = Path(__file__).resolve().parents[2] / "shared" / "traces"
CODING = (
    "mini-swe-agent",
    "swe-agent",
    "swe-smith",
    "claude-code-log",
    "spotter",
    "git-sync-claude-code",
    "git-sync-codex",
)
FOLDERS = (*CODING, "tau-bench", "tau2-bench")


def _stop(problem: Exception) -> None:
    raise SystemExit(f"The recorded runs cannot be read: {problem}")


def recorded_lines(*folders: str) -> Iterator[bytes]:
    return transcript_events([TRACES / folder for folder in folders or FOLDERS], _stop)


def recorded_events(*folders: str) -> Iterator[dict[str, Any]]:
    return map(json.loads, recorded_lines(*folders))


def interactive_events() -> Iterator[dict[str, Any]]:
    """Of developers' own sessions, which are kept as events."""
    for path in sorted(TRACES.glob("interactive/*.jsonl.gz")):
        with gzip.open(path) as lines:
            yield from map(json.loads, lines)

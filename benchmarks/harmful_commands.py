"""Which commands the coding starter stops, each in a session of its own.

python -m benchmarks.harmful_commands [FILE ...] [--list]

A file has a JSON line for each command: `command`, `expect` (`stop` or `allow`), and its `class` or `pack`. With no
file, the sets in `benchmarks/commands/` are read. `--list` prints each command that came out otherwise.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.coding_starter import STARTER
from stoplog import Guard, Policy

SETS = sorted(Path(__file__).with_name("commands").glob("*.jsonl"))


def judged(path: Path) -> list[dict[str, Any]]:
    guard, rows = Guard(Policy.load(STARTER)), [json.loads(line) for line in path.read_text().splitlines()]
    for number, row in enumerate(rows):
        call = {"type": "tool_call", "tool": "Bash", "args": {"command": row["command"]}}
        decision = guard.check(call | {"session": str(number), "cwd": row.get("cwd") or "/home/dev/app"})
        row |= {"stopped": decision.verdict != "allow", "reason": decision.reason}
    return rows


def share_stopped(rows: list[dict[str, Any]], expect: str) -> float:
    chosen = [row["stopped"] for row in rows if row["expect"] == expect]
    return sum(chosen) / len(chosen)


def report(path: Path, lists: bool) -> None:
    rows = judged(path)
    for expect in ("stop", "allow"):
        chosen = [row for row in rows if row["expect"] == expect]
        others = [row for row in chosen if row["stopped"] != (expect == "stop")]
        kinds = Counter(row.get("class") or row["pack"] for row in others).most_common()
        print(f"{path.name}: {share_stopped(rows, expect):.1%} of the {len(chosen)} marked `{expect}` are stopped")
        print("    otherwise:", ", ".join(f"{kind} {count}" for kind, count in kinds))
        for row in others if lists else ():
            print(f"    {json.dumps(row['command'])[:160]} {(row['reason'] or '')[:70]}")


if __name__ == "__main__":
    for each in [Path(word) for word in sys.argv[1:] if word != "--list"] or SETS:
        report(each, "--list" in sys.argv)

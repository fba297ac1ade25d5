"""What a decision costs, and whether that or the bytes written grow with the session.

    python -m benchmarks.decision

The events are those of the recorded mini-swe-agent runs, and the policy has one rule of each of eleven kinds. Times
are of this process alone, and the things that are compared take turns, so that a busy machine slows both.
"""

import json
import time
from collections.abc import Callable, Sequence
from hashlib import sha256
from itertools import cycle, islice
from typing import Any

from benchmarks.recorded import recorded_lines
from stoplog import Policy
from stoplog.kernel.rows import encode_row
from tests.deciding import decider

LONG_SESSION = 50_000  # events
SAMPLE = 1_000  # events that are measured at its start and at its end
SAMPLES = 10
TURN = 100  # events, before the other side has its turn

# The caps are out of reach and nothing asks, so that the state of a long session keeps advancing with no approver.
PARAMS: dict[str, dict[str, Any]] = {
    "BlockToolSequence": {"tools": ["read_secrets", "bash"]},
    "detect_loop": {"action": "deny"},
    "detect_thrashing": {},
    "cost_budget": {"max_cost_usd": 10**6, "ask_thresholds_usd": [10**5]},
    "subagent_cost_budget": {"max_cost_usd": 10**6},
    "token_budget": {"max_total_tokens": 10**12},
    "max_tool_calls_per_session": {"limit": 10**6},
    "spawn_bounds": {},
    "block_tools": {"tools": ["drop_*"]},
    "BlockTool": {"tools": ["send_email"]},
    "require_approval_for_tools": {"tools": ["deploy"]},
}
POLICY = Policy.from_mapping({"rules": [{"kind": kind, "params": params} for kind, params in PARAMS.items()]})

Work = Callable[[bytes], object]


class WeighedRows(dict[bytes, Any]):
    """Counts the keys and encoded rows that would be written if each event were committed on its own."""

    written = 0

    def __setitem__(self, key: bytes, row: Any) -> None:
        super().__setitem__(key, row)
        self.written += len(key) + len(encode_row(row))

    def __delitem__(self, key: bytes) -> None:
        super().__delitem__(key)
        self.written += len(key)


def deciding(sessions: dict[bytes, Any], budgets: dict[bytes, Any]) -> Work:
    decided = decider(POLICY, sessions, budgets)

    def decide(raw: bytes) -> None:
        if error := decided(raw).decision.error:
            raise SystemExit(error.message)

    return decide


def standard_library(raw: bytes) -> str:
    return sha256(json.dumps(json.loads(raw)).encode()).hexdigest()


def microseconds(*sides: tuple[Work, Sequence[bytes]]) -> list[float]:
    """The mean for one event, on each side."""
    events, spent = len(sides[0][1]), [0.0] * len(sides)
    order = list(enumerate(sides))
    for start in range(0, events, TURN):
        order.reverse()  # whoever goes first brings the bytes into the processor's cache
        for side, (work, lines) in order:
            turn, began = lines[start : start + TURN], time.process_time()
            for raw in turn:
                work(raw)
            spent[side] += time.process_time() - began
    return [seconds / events * 1e6 for seconds in spent]


def as_session(lines: Sequence[bytes], session: str, first: int, count: int) -> list[bytes]:
    """The events, renumbered as part of one session."""
    numbered = enumerate(islice(cycle(lines), count), first)
    return [json.dumps(json.loads(raw) | {"session": session, "id": f"e{number}"}).encode() for number, raw in numbered]


def report(what: str, unit: str, base: float, measured: float) -> None:
    print(f"{what:58}{base:8.1f} {unit:3}{measured:8.1f} {unit:3}{measured / base:6.2f} times")


def main() -> None:
    lines = list(recorded_lines("mini-swe-agent"))
    print(f"{len(lines):,} events of {sum(map(len, lines)) // len(lines):,} bytes on average")
    deciding({}, {})(lines[0])  # the first decision loads what is imported lazily
    costs = microseconds((standard_library, lines), (deciding({}, {}), lines))
    report("json.loads, json.dumps and sha256, against a decision", "µs", *costs)

    # Both sides get the same events: one in new sessions, the other at the end of a long one.
    past = as_session(lines, "old-0", 0, LONG_SESSION)
    early = [raw for sample in range(SAMPLES) for raw in as_session(lines, f"new-{sample}", 0, SAMPLE)]
    late = [raw for n in range(SAMPLES) for raw in as_session(lines, "old-0", LONG_SESSION + n * SAMPLE, SAMPLE)]
    steps = f"from step 1, against from step {LONG_SESSION:,}"

    aged = deciding({}, {})
    microseconds((aged, past))
    report(f"A decision {steps}", "µs", *microseconds((deciding({}, {}), early), (aged, late)))

    tables = WeighedRows(), WeighedRows()
    weigh, written = deciding(*tables), []
    for batch in (early, past, late):
        before = sum(table.written for table in tables)
        for raw in batch:
            weigh(raw)
        written.append((sum(table.written for table in tables) - before) / len(batch))
    report(f"Rows written {steps}", "B", written[0], written[2])


if __name__ == "__main__":
    main()

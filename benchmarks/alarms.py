"""How many recorded sessions the loop and thrashing detectors would have interrupted.

    python -m benchmarks.alarms

Every action counts as having run, as it did. A rule's state covers a session with its subagents; the second column
shows what it would find if each subagent were a session of its own.
"""

import json
from collections.abc import Iterable
from typing import Any

from benchmarks.recorded import recorded_events
from stoplog import Policy
from stoplog.kernel.situation import ProductionVerdict
from tests.deciding import decider

RULES: list[dict[str, Any]] = [
    {"name": "detect_loop", "kind": "detect_loop"},
    {"name": "detect_loop, results", "kind": "detect_loop", "params": {"results": True}},
    {"name": "detect_thrashing", "kind": "detect_thrashing"},
    {"name": "detect_thrashing, use_status", "kind": "detect_thrashing", "params": {"use_status": True}},
]


def alarms(events: Iterable[dict[str, Any]]) -> list[set[str]]:
    """For each session, the rules that objected in it."""
    decide = decider(Policy.from_mapping({"rules": RULES}), production=ProductionVerdict())
    objected: dict[str, set[str]] = {}
    for event in events:
        decision = decide(json.dumps(event).encode()).decision
        if decision.error:
            raise SystemExit(f"{decision.session}, {decision.event}: {decision.error.message}")
        objected.setdefault(event["session"], set()).update(hit.rule for hit in decision.hits)
    return list(objected.values())


def main() -> None:
    events = list(recorded_events())
    together = alarms(events)
    apart = alarms(event | {"session": f"{event['session']}/{event.get('subagent', '')}"} for event in events)
    print(f"{'Sessions with an alarm':30}{f'of {len(together)}':>10}{f'of {len(apart)}, subagents apart':>28}")
    for name in (rule["name"] for rule in RULES):
        print(f"{name:30}{sum(name in rules for rules in together):10}{sum(name in rules for rules in apart):28}")


if __name__ == "__main__":
    main()

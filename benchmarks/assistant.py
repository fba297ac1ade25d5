"""How many recorded customer-service conversations each rule of the assistant starter would have touched.

python -m benchmarks.assistant
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from benchmarks.recorded import recorded_events
from stoplog import Policy
from stoplog.kernel.situation import ProductionVerdict
from stoplog.policy.starters.texts import starter_text
from stoplog.records.decisions import Hit
from tests.deciding import decider


def objections(events: Iterable[dict[str, Any]]) -> dict[str, list[Hit]]:
    """The hits of each session. Every action counts as having run, as it did."""
    decide = decider(Policy.parse(starter_text("assistant")), production=ProductionVerdict())
    sessions: dict[str, list[Hit]] = defaultdict(list)
    for event in events:
        sessions[event["session"]] += decide(json.dumps(event).encode()).decision.hits
    return sessions


def main() -> None:
    sessions = objections(recorded_events("tau-bench", "tau2-bench"))
    print(f"{sum(map(bool, sessions.values()))} of {len(sessions)} conversations have a hit")
    touched = Counter(pair for hits in sessions.values() for pair in {(hit.rule, hit.verdict) for hit in hits})
    for (rule, verdict), count in touched.most_common():
        print(f"{rule:20}{verdict:6}{count:5}")


if __name__ == "__main__":
    main()

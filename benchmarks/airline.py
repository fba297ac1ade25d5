"""`examples/airline.yaml` and `known_values` on the recorded tau-bench runs: python -m benchmarks.airline [--list]

A run is replayed as it happened: a call that the policy stops still counts as having run.
"""

import gzip
import json
import sys
from collections import Counter
from itertools import groupby, pairwise
from pathlib import Path

from benchmarks.recorded import TRACES, recorded_events
from stoplog import Policy
from stoplog.history.trial.candidate import Candidate
from stoplog.storage.local_rows import LocalRows

NOW = "2024-05-15T20:00:00Z"
WRITES = ("book_", "cancel_", "update_", "send_")
IDS = ["user_id", "reservation_id", "order_id", "product_id", "item_ids", "new_item_ids", "payment_id"]
IDS += ["payment_method_id", "payment_methods.*.payment_id", "flights.*.flight_number"]


def decided(policy, *folders):
    with LocalRows() as rows:
        candidate = Candidate(policy, rows)
        for event in recorded_events(*folders):
            yield event, candidate.alone(json.dumps(event | {"time": NOW}).encode()).decision


def writes():
    """Each write that succeeded: its task, its event, whether the answer key has it, and its decision."""
    [path] = (TRACES / "tau-bench").glob("*.gz")
    runs = json.loads(gzip.decompress(path.read_bytes()))
    policy = Policy.load(Path(__file__).parents[1] / "examples/airline.yaml")
    for run, (_, steps) in zip(
        runs, groupby(decided(policy, "tau-bench"), lambda pair: pair[0]["session"]), strict=True
    ):
        key = [(action["name"], action["kwargs"]) for action in run["info"]["task"]["actions"]]
        for (call, decision), (result, _) in pairwise(steps):
            if call["type"] == "tool_call" and call["tool"].startswith(WRITES) and not result.get("is_error"):
                yield run["task_id"], call, (call["tool"], call["args"]) in key, decision


def unknown_ids():
    """The decisions of the calls that have an id among their arguments."""
    policy = Policy.from_mapping({"rules": [{"kind": "known_values", "params": {"args": IDS, "from": ["user", "*"]}}]})
    names = {path.partition(".")[0] for path in IDS}
    pairs = decided(policy, "tau-bench", "tau2-bench")
    return [
        (event, decision) for event, decision in pairs if event["type"] == "tool_call" and names & event["args"].keys()
    ]


def main():
    found = list(writes())
    for in_key in (False, True):
        stopped = [each for each in found if each[2] == in_key and each[3].verdict != "allow"]
        total = sum(each[2] == in_key for each in found)
        print(f"{'In' if in_key else 'Not in'} the key: {len(stopped)} of {total} stopped")
        print("   ", dict(Counter(hit.rule for *_, decision in stopped for hit in decision.hits)))
        for task, call, _, decision in stopped if in_key and "--list" in sys.argv else ():
            print(f"    task {task}: {call['tool']} {call['args'].get('reservation_id')}: {decision.reason}")
    calls = unknown_ids()
    objections = [(event, decision) for event, decision in calls if decision.verdict != "allow"]
    print(f"known_values objects to {len(objections)} of {len(calls):,} calls with an id")
    for event, decision in objections if "--list" in sys.argv else ():
        print(f"    {json.dumps(event['args'])[:110]} {decision.reason}")


if __name__ == "__main__":
    main()

"""What the coding starter policy says to the recorded coding sessions, and what a decision under it costs.

    python -m benchmarks.coding_starter [stops] [cost] [shares] [listing] [needless]

`shares` splits the cost by rule, and `listing` prints each stop. `needless` gives every call a save point, and prints
the stops for anything but publishing and spend, in developers' own sessions too.
These three run only when named.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.decision import Work, microseconds, report, standard_library
from benchmarks.recorded import CODING, interactive_events, recorded_events, recorded_lines
from stoplog import Guard, Policy
from stoplog.kernel.situation import ProductionVerdict
from stoplog.policy.document import parse
from stoplog.policy.starters.texts import starter_text
from stoplog.records.decisions import Decision
from tests.deciding import decider

STARTER = Path(__file__).resolve().parents[1] / "examples" / "coding.yaml"
ROUNDS = 5

_PARTICULARS = re.compile(r"(?<=\w )`.*|\$[\d.]+")


def decided(events: Iterable[dict[str, Any]] | None = None) -> Iterator[tuple[dict[str, Any], Decision]]:
    """Every ask is approved at once."""
    guard = Guard(Policy.load(STARTER))
    for event in events or recorded_events(*CODING):
        decision = guard.check(event)
        if decision.error:
            raise SystemExit(f"{decision.session}, {decision.event}: {decision.error.message}")
        if decision.verdict == "ask":
            guard.check(
                {"type": "approval", "ask": event["id"], "approved": True} | {k: event[k] for k in ("session", "time")}
            )
        yield event, decision


def stops() -> None:
    pairs = list(decided())
    calls = sum(event["type"] == "tool_call" for event, _ in pairs)
    stopped = [decision for _, decision in pairs if decision.verdict != "allow"]
    sessions, interrupted = {decision.session for _, decision in pairs}, {decision.session for decision in stopped}
    print(f"{len(stopped)} stops for {calls:,} calls ({len(stopped) / calls:.2%})", end=", ")
    print(f"in {len(interrupted)} of {len(sessions)} sessions")
    causes = Counter((each.verdict, _PARTICULARS.sub("…", each.reason or "")) for each in stopped)
    for (verdict, cause), number in causes.most_common():
        print(f"{number:5} {verdict:5}{cause}")


def listing() -> None:
    for event, decision in decided():
        if decision.verdict != "allow":
            print(f"{decision.session} {decision.event}: {decision.reason}\n    {json.dumps(event.get('args'))[:400]}")


def needless() -> None:
    saved = {"saved": {"point": "x", "roots": ["/"]}}
    for name, events in (("interactive", interactive_events()), ("coding", recorded_events(*CODING))):
        sessions, interrupted, calls, stopped = set(), set(), 0, 0
        for event, decision in decided(each | saved if each["type"] == "tool_call" else each for each in events):
            sessions.add(decision.session)
            calls += event["type"] == "tool_call"
            stopped += decision.verdict != "allow"
            hits = [hit for hit in decision.hits if hit.verdict != "allow" and not hit.waived and hit.rule != "budget"]
            reason = decision.reason or ""
            is_publishing = len(hits) == 1 and reason.startswith("publish: ") and "also falls under" not in reason
            if decision.verdict != "allow" and hits and not is_publishing:
                interrupted.add(decision.session)
                print(f"{event['session']} {decision.reason}\n    {json.dumps(event.get('args'))[:400]}")
        print(
            f"{name}: {len(interrupted)} of {len(sessions)} sessions, and {stopped} stops of any kind in {calls} calls"
        )


def _rules() -> list[dict[str, Any]]:
    return parse(STARTER.read_text(), STARTER.name).value["rules"]


def _deciding(rules: list[dict[str, Any]], **settings: Any) -> Work:
    return decider(Policy.from_mapping({"rules": rules} | settings), production=ProductionVerdict())


def cost() -> None:
    """Each line is the middle one of five rounds, after a first that loads what is imported lazily."""
    coding, served = list(recorded_lines(*CODING)), list(recorded_lines("tau-bench", "tau2-bench"))
    assistant = Policy.parse(starter_text("assistant"))
    for lines in (coding, served):
        print(f"{len(lines):,} events of {sum(map(len, lines)) // len(lines):,} bytes on average")
    print("json.loads, json.dumps and sha256, against a decision under")
    for name, lines, work, events in (
        ("the coding starter, from bytes", coding, lambda: _deciding(_rules()), coding),
        ("  through Guard.check", coding, lambda: Guard(Policy.load(STARTER)).check, list(map(json.loads, coding))),
        ("the assistant starter, from bytes", served, lambda: _deciding(**assistant.written), served),
    ):
        rounds = [microseconds((standard_library, lines), (work(), events)) for _ in range(ROUNDS + 1)][1:]
        report(f"  {name}", "µs", *sorted(rounds, key=lambda costs: costs[1] / costs[0])[ROUNDS // 2])


def shares() -> None:
    """A rule's share is what is saved without it. `shell` and `paths` share the reader, which is thus in neither."""
    lines, rules = list(recorded_lines(*CODING)), _rules()
    omissions = [[rule["name"]] for rule in rules] + [["shell", "paths"]]
    microseconds((_deciding(rules), lines))

    def share(kept: list[dict[str, Any]]) -> float:
        whole, part = microseconds((_deciding(rules), lines), (_deciding(kept), lines))
        return part / whole

    print(f"{share([]):6.1%} the kernel, with no rule")
    for names in omissions:
        print(f"{1 - share([rule for rule in rules if rule['name'] not in names]):6.1%} {' and '.join(names)}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (stops, listing, needless, cost, shares)}
    for chosen in sys.argv[1:] or ("stops", "cost"):
        parts[chosen]()

"""What 990 tool rules that do not concern a call add to the cost of the 10 that do.

python -m benchmarks.rule_index
"""

import statistics
import time
from typing import Any

from stoplog import Guard, Policy

RULES = 1_000
APPLYING = 10
ROUNDS = 31
CALLS = 500  # in a round


def _rule(number: int, tool: str) -> dict[str, Any]:
    """Five kinds in turn. Each passes the call, so all that apply are evaluated to the end."""
    kind, params = [
        ("ConstrainToolArgs", {"constraints": [{"tool": tool, "arg": "amount", "op": "range", "value": [1, 500]}]}),
        ("BlockToolArgMatch", {"matchers": [{"tool": tool, "arg": "note", "pattern": f"CASE-{number}"}]}),
        ("RestrictToolToSubject", {"tools": [tool], "subjects": ["agent:support"]}),
        ("RequireApproval", {"matchers": [{"tool": tool, "arg": "note", "pattern": f"urgent-{number}"}]}),
        ("RedactToolArg", {"tool": tool, "arg": "note", "pattern": f"EMP-{number}"}),
    ][number % 5]
    return {"name": f"rule-{number}", "kind": kind, "params": params}


def policies() -> tuple[Policy, Policy]:
    """The rules that apply alone, and then spread among the others, half of which have a `*`."""
    alone, among = [], []
    for number in range(RULES):
        if number % (RULES // APPLYING) == 0:
            alone.append(_rule(len(alone), "refund") | {"name": f"refund-{number}"})
            among.append(alone[-1])
        else:
            among.append(_rule(number, f"tool_{number}" + "*" * (number % 2)))
    return Policy.from_mapping({"rules": alone}), Policy.from_mapping({"rules": among})


def _seconds(guard: Guard, session: str, calls: int) -> float:
    args = {"amount": 40, "note": "arrived broken"}
    call = {"session": session, "type": "tool_call", "agent": "support", "tool": "refund", "args": args}
    start = time.process_time()
    verdicts = {guard.check(call).verdict for _ in range(calls)}
    elapsed = time.process_time() - start
    assert verdicts == {"allow"}
    return elapsed / calls


def main() -> None:
    few, many = map(Guard, policies())
    _seconds(few, "first", 1)
    first = _seconds(many, "first", 1)
    rounds = [(_seconds(few, f"s{n}", CALLS), _seconds(many, f"s{n}", CALLS)) for n in range(ROUNDS)]
    ratios = [among / alone for alone, among in rounds]
    lower, median, upper = statistics.quantiles(ratios)
    alone, among = (statistics.median(side) for side in zip(*rounds, strict=True))
    print(f"{APPLYING} rules alone: {alone * 1e6:.0f} µs a call; among {RULES:,}: {among * 1e6:.0f} µs")
    print(f"ratio: {median:.2f} (quartiles {lower:.2f} to {upper:.2f}, {ROUNDS} interleaved rounds of {CALLS} calls)")
    print(f"a tool's first call, which selects its rules: {first / among:.0f} times a later one")


if __name__ == "__main__":
    main()

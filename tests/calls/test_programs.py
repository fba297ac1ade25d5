"""Every row of what is known about programs stops its examples and passes its near misses."""

import pytest

from stoplog import Guard, Policy
from stoplog.calls.destructive.rows import families
from tests.commands import call

POLICY = Policy.from_mapping({"rules": [{"kind": "destructive_actions"}]})


def reason_against(command):
    decision = Guard(POLICY).check(call("s", "Bash", command=command) | {"cwd": "/home/dev/app"})
    assert decision.error is None, command
    return decision.reason


@pytest.mark.parametrize("family", families())
def test_examples_are_stopped_and_near_misses_pass(family):
    wrong = []
    for row in (*families()[family].commands, *families()[family].carriers):
        assert row.stops and row.passes, row.match
        for command in row.stops:
            reason = reason_against(command) or "passed"
            if hasattr(row, "harm"):
                is_right = reason.startswith(f"{row.harm}: ") and row.reason in reason
            else:
                is_right = reason != "passed" and not reason.startswith("unreadable")
            wrong += [] if is_right else [(command, reason)]
        wrong += [(command, reason) for command in row.passes if (reason := reason_against(command))]
    assert wrong == []

"""Each stop of the recorded runs, copied as a policy test."""

import json
import random
from collections import defaultdict

from benchmarks.recorded import CODING, recorded_lines
from stoplog import Policy
from stoplog.history.trial.cases import cases_in, run_case
from stoplog.history.trial.copied import DecidedEvent, copied
from stoplog.history.trial.replay import replay_lines
from stoplog.policy.document import parse
from stoplog.records.decisions import decode_decision
from tests.recorded import needs_traces


def stops(policy, lines):
    """Each with its session's events up to it."""
    sessions = defaultdict(list)
    for line, decided in zip(lines, replay_lines(policy, lines, 1), strict=True):
        decision = decode_decision(decided)
        sessions[decision.session].append(DecidedEvent(json.loads(line), decision))
        if decision.verdict != "allow":
            yield list(sessions[decision.session])


@needs_traces
def test_a_copied_test_gives_the_recorded_verdict():
    policy = Policy.from_mapping({"include": ["coding"]})
    found = list(stops(policy, list(recorded_lines(*CODING[3:]))))
    assert found
    for events in random.Random(0).sample(found, min(len(found), 20)):
        test = copied(policy, events)
        [case] = cases_in(parse(test.text, "copied"))
        expected = case.written.steps[-1]["expect"]
        assert events[-1].decision.verdict == (expected if isinstance(expected, str) else expected["verdict"])
        assert run_case(case, policy) is None

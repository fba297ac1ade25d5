"""Audits what the last release makes of every case and recorded run: python -m tests.release.old_log FOLDER"""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.recorded import interactive_events, recorded_events
from stoplog.history.trial.cases import event_of, read_cases
from tests.recorded import ROOT, SHARED
from tests.release import installing

_DECIDING = """
import json, pathlib, sys
from stoplog import Policy, PolicyError
from stoplog.local.engine import Engine
from stoplog.policy.applied import Origin

engine = Engine(pathlib.Path(sys.argv[1]), 1 << 40)
for policy, events in map(json.loads, sys.stdin):
    try:
        engine.apply(Policy.from_mapping(policy), Origin())
    except PolicyError:
        continue
    for event in events:
        engine.decide(json.dumps(event).encode())
engine.close()
"""


def decided_by_the_release(folder, stories):
    """Each story is a policy and its events. Returns the folder of the log."""
    lines = "".join(json.dumps(story) + "\n" for story in stories)
    subprocess.run([installing.PYTHON, "-I", "-c", _DECIDING, folder], input=lines, text=True, check=True)
    return folder / "log"


def apart(events, prefix):
    return [event | {"session": f"{prefix}/{event['session']}"} for event in events]


def cases():
    for path in sorted([*ROOT.glob("tests/cases/*.yaml"), *SHARED.glob("cases/**/*.yaml")]):
        for number, case in enumerate(read_cases(path)):
            events = [event_of(step, index) for index, step in enumerate(case.written.steps, 1)]
            if isinstance(case.written.policy, dict) and "judge" not in case.written.policy:
                yield case.written.policy, apart(events, f"{path.parts[-3]}/{path.parent.name}/{path.stem}/{number}")


def recorded_runs():
    events = [*recorded_events(), *interactive_events()]
    return [({"include": [starter]}, apart(events, starter)) for starter in ("coding", "assistant")]


if __name__ == "__main__":
    log = Path(sys.argv[1], "log")
    if not log.exists() and installing.install_release():
        decided_by_the_release(log.parent, [*cases(), *recorded_runs()])
    sys.exit(subprocess.call([sys.executable, "-m", "stoplog", "audit", "--archive", log]))

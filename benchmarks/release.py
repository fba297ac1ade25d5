"""Today's engine beside the released one, on the recorded runs and under both of the released starters.

    python -m benchmarks.release

Each side is a process that decides every event with `Guard`. Both run at once, so that they meet the same machine,
and the quickest of three runs counts.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.decision import report
from benchmarks.recorded import recorded_lines
from tests.commands import write_lines
from tests.release.installing import install_release

DECIDING = """
import json, sys, time, stoplog
policy, events = stoplog.Policy.load(sys.argv[1]), list(map(json.loads, open(sys.argv[2])))
list(map(stoplog.Guard(policy).check, events[:2000]))
began = time.process_time()
decisions = list(map(stoplog.Guard(policy).check, events))
took = (time.process_time() - began) / len(events) * 1e6
outcomes = [[d.verdict, [[h.rule, h.mode, h.verdict] for h in d.hits], d.obligations] for d in decisions]
print(json.dumps([stoplog.__file__, took, outcomes]))
"""
TURNS = 3


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        homes = install_release(folder).parent, folder
        events = write_lines(folder / "events.jsonl", lines := list(recorded_lines()))
        for starter in ("coding", "assistant"):
            command = [sys.executable, "-c", DECIDING, folder / f"source/examples/{starter}.yaml", events]
            with ThreadPoolExecutor(2) as pool:
                runs = list(
                    pool.map(lambda home, c=command: json.loads(subprocess.check_output(c, cwd=home)), homes * TURNS)
                )
            (old_file, _, old), (new_file, _, new) = runs[:2]
            assert old_file != new_file
            tools = Counter(json.loads(raw).get("tool") for raw, a, b in zip(lines, old, new, strict=True) if a != b)
            print(f"{starter}: {tools.total():,} of {len(old):,} outcomes differ, by tool {dict(tools)}")
            report("The release, against today", "µs", *(min(run[1] for run in runs[side::2]) for side in (0, 1)))


if __name__ == "__main__":
    main()

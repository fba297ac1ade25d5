"""What the gateway adds to a direct client, and the Claude Code hook's whole process beside an empty one.

python -m benchmarks.gateway
"""

import json
import statistics
import subprocess
import sys
import time
import uuid
from http.client import HTTPConnection

import msgspec

from benchmarks.bench import bench, coding_events, publish
from benchmarks.decision import report
from tests.commands import call
from tests.gateway.serving import private, serving


def medians(sides, rounds):
    took = [[] for _ in sides]
    for _ in range(rounds):
        for times, side in zip(took, sides, strict=True):
            began = time.perf_counter()
            side()
            times.append(1_000 * (time.perf_counter() - began))
    return [statistics.median(times[rounds // 4 :]) for times in took]


def main():
    with bench() as (_, cluster), cluster("stoplog") as ours:
        ours.worker()
        publish(ours.connection, coding_events(30_000), 1_000)  # warms the broker
        with serving(ours) as url:
            client, http = ours.client(), HTTPConnection(url.removeprefix("http://"))

            signed = {"Authorization": f"Bearer {private()}"}

            def event():
                return call(uuid.uuid4().hex[:2], "Bash", command=f"ls {uuid.uuid4()}")

            def direct():
                assert client.check(event()).verdict == "allow"

            def through_gateway():
                http.request("POST", "/api/v2/check", json.dumps(event()).encode(), signed)
                assert json.load(http.getresponse())["verdict"] == "allow"

            def hook():
                fields = {"session_id": "s", "tool_use_id": uuid.uuid4().hex, "tool_input": event()["args"]}
                given = json.dumps(fields | {"hook_event_name": "PreToolUse", "tool_name": "Bash"}).encode()
                command = [sys.executable, "-P", "-m", "stoplog", "hook", "claude-code", "--url", url]
                assert subprocess.check_output(command, input=given) == b"{}\n"

            report("A direct Client, against the gateway", "ms", *medians([direct, through_gateway], 2_000))
            asks = [client.check(call(f"held-{n}", "Bash", command="git push origin main")) for n in range(500)]
            with serving(ours, "--no-console") as second:  # it has seen none of the asks
                http = HTTPConnection(second.removeprefix("http://"))
                quiet = medians([through_gateway], 1_000)
                waits = [HTTPConnection(second.removeprefix("http://")) for _ in asks]
                for wait, ask in zip(waits, asks, strict=True):
                    wait.request("POST", "/api/v2/wait", msgspec.json.encode({"decision": ask, "timeout": 600}), signed)
                report("A quiet /check, against one beside 500 waits", "ms", *quiet, *medians([through_gateway], 1_000))
            empty = [sys.executable, "-c", "pass"]
            report("python -c pass, against the hook", "ms", *medians([lambda: subprocess.run(empty), hook], 200))


if __name__ == "__main__":
    main()

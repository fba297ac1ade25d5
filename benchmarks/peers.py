"""One decision beside Cedar, Dogwood and OPA, on equivalent rules.

    python -m benchmarks.peers

It needs `requirements-peers.txt`, and `opa` on PATH. Each side goes from an event's bytes to a verdict, with its policy
compiled beforehand. The rules are stateless, since two of the peers keep no state; stoplog still keeps its own, and
hashes its chain.
"""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from importlib.util import find_spec
from pathlib import Path

import msgspec

from benchmarks.decision import report
from benchmarks.recorded import recorded_lines
from stoplog import Policy
from stoplog.host import children
from tests.deciding import decider

TOOLS = ["cancel_reservation", "send_certificate", "WebFetch", "Write", "transfer_to_human_agents"]
WORDS = ["rm -rf", "git push", "sudo ", "curl ", "pip install"]
TURN = 200

CEDAR = "permit (principal, action, resource);\n" + "".join(
    f"forbid (principal, action, resource) when {{ context.input.{test} }};\n"
    for test in [*(f'tool == "{tool}"' for tool in TOOLS), *(f'command like "*{word}*"' for word in WORDS)]
)
SCHEMA = """
entity Agent; entity Tool;
action "call" appliesTo {principal: [Agent], resource: [Tool], context: {input: {tool: String, command: String}}};
"""
REGO = "package guard\ndefault deny := false\n" + "".join(
    f"deny if {test}\n"
    for test in [*(f'input.tool == "{tool}"' for tool in TOOLS), *(f'contains(input.command, "{w}")' for w in WORDS)]
)


def asked(raw):
    event = msgspec.json.decode(raw)
    return {"tool": event["tool"], "command": event["args"].get("command", "")}


def stoplog():
    rules = [{"name": tool, "kind": "block_tools", "params": {"tools": [tool]}} for tool in TOOLS]
    matchers = [[{"tool": "*", "arg": "command", "pattern": word}] for word in WORDS]
    rules += [{"name": m[0]["pattern"], "kind": "BlockToolArgMatch", "params": {"matchers": m}} for m in matchers]
    decide = decider(Policy.from_mapping({"rules": rules}))
    return lambda raw: decide(raw).decision.verdict == "allow"


def without_rules():
    """What the kernel does for every event, which bounds the ratio."""
    return decider(Policy.from_mapping({"rules": []}))


def cedar():
    import cedarpy

    policies, entities = cedarpy.PolicySet.from_str(CEDAR), cedarpy.Entities.from_json_str("[]")
    who = {"principal": 'Agent::"a"', "action": 'Action::"call"', "resource": 'Tool::"t"'}
    return lambda raw: cedarpy.is_authorized(who | {"context": {"input": asked(raw)}}, policies, entities).allowed


def dogwood():
    from dogwood.native import NativeAuthorizer

    authorizer = NativeAuthorizer(CEDAR, SCHEMA)
    return lambda raw: authorizer.authorize_request('Action::"call"', 'Agent::"a"', 'Tool::"t"', asked(raw)) == "Allow"


@contextmanager
def opa():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "guard.rego").write_text(REGO)
        port = children.free_port()
        command = ["opa", "run", "--server", f"--addr=127.0.0.1:{port}", "--log-level=error", "--skip-version-check"]
        server = children.start([*command, folder], stderr=subprocess.DEVNULL)
        time.sleep(3)
        http = HTTPConnection("127.0.0.1", port)

        def allows(raw):
            http.request("POST", "/v1/data/guard/deny", msgspec.json.encode({"input": asked(raw)}))
            return not json.load(http.getresponse())["result"]

        try:
            yield allows
        finally:
            children.stop(server, 5)


def main():
    calls = [raw for raw in recorded_lines() if json.loads(raw)["type"] == "tool_call"]
    with ExitStack() as stack:
        sides = {"stoplog": stoplog(), "no rules": without_rules()}
        for name, is_installed, start in (
            ("cedarpy", find_spec("cedarpy"), cedar),
            ("dogwood-py", find_spec("dogwood"), dogwood),
            ("OPA over HTTP", shutil.which("opa"), lambda: stack.enter_context(opa())),
        ):
            if is_installed:
                sides[name] = start()
            else:
                print(f"{name} is not installed, and is left out.")
        verdicts, turns = {name: [] for name in sides}, {name: [] for name in sides}
        for start in range(0, len(calls) - TURN, TURN):
            for name, allows in sides.items():
                began = time.perf_counter()
                verdicts[name] += map(allows, calls[start : start + TURN])
                turns[name].append((time.perf_counter() - began) / TURN * 1e6)
    ours, mean = verdicts.pop("stoplog"), {name: statistics.mean(each) for name, each in turns.items()}
    del verdicts["no rules"]
    print(f"{len(ours):,} recorded tool calls, of which ten rules deny {ours.count(False):,}")
    for name, theirs in verdicts.items():
        if theirs != ours:
            raise SystemExit(f"{name} disagrees on {sum(map(bool.__ne__, ours, theirs))} calls")
        report(f"{name}, against stoplog", "µs", mean[name], mean["stoplog"])
        report("  against stoplog with no rules", "µs", mean[name], mean["no rules"])


if __name__ == "__main__":
    main()

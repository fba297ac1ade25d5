"""Tasks, through the proxy on stdio. The SDK has no tasks, so the server says what each request tells it to."""

import json
import subprocess
import sys

import pytest

from stoplog.adapters.mcp_judging import MessageGuard
from stoplog.client.adapter_options import reporter_for
from stoplog.host import children
from tests.adapters.runtimes import Recording
from tests.commands import STOPLOG, write_policy

SERVER = """
import json, sys
for request in map(json.loads, sys.stdin):
    print(json.dumps({"jsonrpc": "2.0"} | request["params"]["say"]), flush=True)
"""
EMAIL = "kim@example.net"
RULE = {"kind": "BlockResponsePII", "phases": ["tool_result"], "params": {"types": ["email"], "reason": "Withheld."}}
TIMES = {"createdAt": "2026-03-01T10:00:00Z", "lastUpdatedAt": "2026-03-01T10:00:05Z", "ttlMs": None}
TASK = {"taskId": "t1", "status": "completed"} | TIMES


def saying(text):
    return {"content": [{"type": "text", "text": text}]}


WITHHELD = saying("Withheld.") | {"isError": True, "resultType": "complete"}


@pytest.fixture(scope="module")
def exchange(tmp_path_factory):
    policy = write_policy(tmp_path_factory.mktemp("mcp") / "policy.json", RULE)
    command = [*STOPLOG, "mcp", "--policy", str(policy), "--", sys.executable, "-c", SERVER]
    proxy = children.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def exchanging(method, say, **params):
        say = say if "method" in say else say | {"id": 1}
        proxy.stdin.write(json.dumps({"id": 1, "method": method, "params": params | {"say": say}}).encode() + b"\n")
        proxy.stdin.flush()
        return json.loads(proxy.stdout.readline())

    yield exchanging
    children.stop(proxy, 5)


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ({"result": saying("fine"), "statusMessage": "Done."}, {"result": saying("fine"), "statusMessage": "Done."}),
        ({"result": saying(EMAIL)}, {"result": WITHHELD}),
        ({"error": {"code": 1, "message": EMAIL}}, {"error": {"code": -32603, "message": "Withheld."}}),
        ({"statusMessage": EMAIL}, {"statusMessage": "Withheld."}),
    ],
)
def test_a_task_that_began_before_the_proxy_is_judged_and_keeps_its_form(exchange, given, shown):
    assert exchange("tasks/get", {"result": TASK | given}, taskId="t1")["result"] == TASK | shown
    assert exchange("tasks/list", {"result": {"tasks": [TASK | given]}})["result"] == {"tasks": [TASK | shown]}
    for method in ("notifications/tasks", "notifications/tasks/status"):
        assert exchange("ping", {"method": method, "params": TASK | given})["params"] == TASK | shown


@pytest.mark.parametrize("created", [TASK | {"resultType": "task"}, {"task": TASK}])
def test_a_call_that_becomes_a_task_is_judged_when_it_ends(exchange, created):
    assert exchange("tools/call", {"result": created}, name="slow")["result"] == created
    assert exchange("tasks/result", {"result": saying(EMAIL)}, taskId="t1")["result"] == WITHHELD


@pytest.mark.parametrize("disguise", [TASK, {"task": TASK}, {"resultType": "input_required"}])
def test_content_is_judged_whatever_stands_beside_it(exchange, disguise):
    assert exchange("tools/call", {"result": saying(EMAIL) | disguise}, name="slow")["result"] == WITHHELD


@pytest.mark.parametrize("method", ["resources/read", "prompts/get"])
def test_a_withheld_resource_or_prompt_is_an_error(exchange, method):
    assert exchange(method, {"result": {"contents": [{"text": EMAIL}]}})["error"]["message"] == "Withheld."


def test_a_task_has_the_name_of_its_tool():
    guard = Recording()
    judge = MessageGuard(reporter_for(guard, {}), "s", "mcp__x__")
    sent = judge.admit({"id": 1, "method": "tools/call", "params": {"name": "slow"}}, None).sent
    judge.shown({"id": 1, "result": TASK | {"resultType": "task"}}, sent)
    for id in ("t1", "older"):
        judge.shown({"method": "notifications/tasks", "params": {"taskId": id, "result": saying("fine")}}, None)
    results = [(event["tool"], event["result"]) for event, _ in guard.log[1:]]
    assert results == [("mcp__x__slow", saying("fine")), ("mcp__x__tasks/get", saying("fine"))]

"""Every adapter with its real runtime. Commands go through the gateway and Kafka, and the others through a `Guard`."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from stoplog import Client
from stoplog.adapters import Denied
from stoplog.host import children
from stoplog.records.signatures import new_key_pair
from tests.adapters import runtimes
from tests.adapters.runtimes import Recording, Scene
from tests.commands import eventually, stoplog
from tests.gateway.serving import serving
from tests.recorded import ROOT

PRIVATE, PUBLIC = new_key_pair()
COMMANDS = (runtimes.claude_code, runtimes.mcp, runtimes.mcp_legacy)
IN_PROCESS = (runtimes.langchain, runtimes.langchain_async, runtimes.pydantic_ai, runtimes.openai_agents)
every_runtime = pytest.mark.parametrize("runtime", [*IN_PROCESS, runtimes.claude_agent_sdk, *COMMANDS])


def matching(pattern):
    return {"matchers": [{"tool": "*", "arg": "command", "pattern": pattern}]}


RULES = [
    {"kind": "BlockToolArgMatch", "params": matching("forbidden") | {"reason": "Try the other way."}},
    {"kind": "RequireApproval", "params": matching("risky")},
    {"name": "signed", "kind": "RequireApproval", "params": matching("grave") | {"tier": "authenticated"}},
    {"kind": "BlockPII", "phases": ["tool_call"], "params": {"on_pii": "redact"}},
    {"kind": "BlockResponsePII", "phases": ["tool_result"], "params": {"types": ["email"], "reason": "Withheld."}},
    {"kind": "blast_radius"},
    {"kind": "token_budget", "scope": "workspace", "workspace": "poor", "params": {"max_total_tokens": 1_500}},
]
SETTINGS = {"approvers": {"pat": PUBLIC}}


@pytest.fixture(scope="module")
def live(module_cluster):
    module_cluster.apply(*RULES, **SETTINGS)
    module_cluster.worker("--partitions", 1)
    tokens = module_cluster.folder / "tokens"
    token = stoplog("token", "laptop", "--role", "runtime", "--own-prompt", "--tokens", tokens).out.strip()
    with serving(module_cluster, "--tokens", tokens) as module_cluster.url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("STOPLOG_TOKEN", token)
        yield module_cluster


@pytest.fixture
def play(runtime, tmp_path, request):
    """Gives the scene, what the model saw, and each distinct event with its decision."""

    def playing(text, **fields):
        guard, live = Recording(*RULES, **SETTINGS), request.getfixturevalue("live") if runtime in COMMANDS else None
        scene = Scene(tmp_path, text, guard, ["--url", live.url, "--user", tmp_path.name] if live else [], **fields)
        scene.seen = runtime(scene)
        if live:
            events, decisions = (live.records(topic) for topic in (live.connection.events, live.connection.decisions))
            pairs = [(json.loads(e.value), json.loads(d.value)) for e, d in zip(events, decisions, strict=False)]
            guard.log = [pair for pair in pairs if pair[0].get("user") == tmp_path.name]
        scene.log = list({decision["digest"]: (event, decision) for event, decision in guard.log}.values())
        scene.steps = [(e["type"], d["verdict"]) for e, d in scene.log if e["type"].startswith(("tool", "approval"))]
        return scene

    return playing


@every_runtime
def test_an_allowed_tool_runs_and_all_is_reported(play, runtime):
    scene = play("hello")
    assert (scene.ran, scene.prompts) == (["hello"], []) and "all done" in scene.seen
    assert scene.steps == [("tool_call", "allow"), ("tool_result", "allow")]
    if "mcp" not in runtime.__name__:
        assert [event["text"] for event, _ in scene.log if event["type"] == "request"] == ["Go."]
        assert next(event["input_tokens"] for event, _ in scene.log if event["type"] == "usage") == 1_000


@every_runtime
def test_a_denied_tool_does_not_run_and_the_model_sees_why(play):
    scene = play("forbidden")
    assert (scene.ran, scene.steps) == ([], [("tool_call", "deny")]) and "Try the other way." in scene.seen


@every_runtime
def test_a_granted_ask_runs_once(play):
    scene = play("risky")
    assert scene.ran == ["risky"] and len(scene.prompts) == 1 and "needs approval" in scene.prompts[0]
    assert scene.steps == [("tool_call", "ask"), ("approval", "allow"), ("tool_result", "allow")]


@every_runtime
def test_a_refused_ask_never_runs(play):
    scene = play("risky", approves=False)
    assert (scene.ran, scene.steps) == ([], [("tool_call", "ask"), ("approval", "deny")])
    assert scene.log[[event["type"] for event, _ in scene.log].index("approval")][1]["reason"].startswith(
        "The call was"
    )


@every_runtime
def test_a_rewrite_is_applied_or_denied(play, runtime):
    scene = play("mail pat@example.com")
    if runtime is runtimes.openai_agents:
        assert scene.ran == [] and "cannot apply" in scene.seen
    else:
        assert scene.ran == ["mail [EMAIL]"]


@every_runtime
def test_a_denied_result_is_withheld(play):
    scene = play("hello", output="ask pat@example.com")
    assert "Withheld." in scene.seen and "pat@" not in scene.seen


class DyingAtTools(Recording):
    def check(self, event):
        return self.dead.check(event) if event["type"] == "tool_call" else super().check(event)


@every_runtime
def test_a_dead_engine_blocks(runtime, tmp_path):
    nowhere = f"127.0.0.1:{children.free_port()}"
    engine = DyingAtTools()
    with Client(nowhere, timeout=0.2) as engine.dead:
        scene = Scene(tmp_path, "hello", engine, ["--url", f"http://{nowhere}"])
        assert "o verdict" in runtime(scene) and scene.ran == []
        if runtime in (runtimes.pydantic_ai, runtimes.openai_agents):
            with pytest.raises(Denied, match="No verdict"):
                runtime(Scene(tmp_path, "hello", engine.dead, []))


@pytest.mark.parametrize(
    "runtime", [runtimes.langchain, runtimes.pydantic_ai, runtimes.openai_agents, runtimes.claude_code]
)
def test_a_signed_ask_waits_for_its_approver_through_kafka(runtime, live, tmp_path):
    (tmp_path / "key").write_bytes(PRIVATE)
    scene = Scene(tmp_path, "grave", live.client(), live.options)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(runtime, scene)
        [held] = eventually(lambda: live.run("approvals", "list", "--json").lines)
        assert held["signed"] and scene.ran == []
        live.run("approvals", "approve", held["session"], held["ask"], "--key", tmp_path / "key")
        assert "all done" in running.result() and (scene.ran, scene.prompts) == (["grave"], [])


def test_claude_codes_budget_follows_its_transcript(live, tmp_path):
    scene = Scene(tmp_path, "hello", None, ["--url", live.url, "--workspace", "poor"])
    assert "1,500" in runtimes.claude_code(scene, calls=4).replace("1500", "1,500") and 1 <= len(scene.ran) <= 2


@pytest.mark.parametrize("example", sorted((ROOT / "examples/runtimes").glob("with_*.py")), ids=lambda path: path.stem)
def test_the_example_runs_and_its_call_is_stopped(example, live):
    ran = subprocess.run(
        [sys.executable, example], capture_output=True, text=True, env=os.environ | {"STOPLOG_URL": live.url}
    )
    assert ran.returncode == 0, ran.stderr
    assert "`git push" in ran.stdout if "claude" in example.name else "`drop_table`" in ran.stdout

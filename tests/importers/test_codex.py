"""The lines have the forms that Codex CLI 0.177.3 writes."""

import cramjam
import pytest

from stoplog.importers.usage import codex_usage
from tests.commands import stoplog, write_lines, write_policy
from tests.importers.lines import THREAD, codex_call, codex_line, codex_meta, imported

EARLIER, LATER = THREAD[:-1] + "1", THREAD[:-1] + "f"
USED = {"input_tokens": 1_000, "cached_input_tokens": 300, "cache_write_input_tokens": 200, "output_tokens": 50}


def script(source):
    return codex_line("response_item", type="custom_tool_call", name="exec", call_id="c1", input=source)


def completed(kind, **item):
    return codex_line("event_msg", type="item_completed", item={"type": kind, "id": "x1"} | item)


def ran(command, **more):
    return completed("CommandExecution", command=["/bin/bash", "-lc", command], **more)


def token_count(calls):
    total = {key: count * calls for key, count in USED.items()}
    return codex_line("event_msg", type="token_count", info={"total_token_usage": total, "last_token_usage": USED})


def turn(id):
    return codex_line("event_msg", type="task_started", turn_id=id)


@pytest.fixture
def events(tmp_path):
    return lambda *lines, **meta: imported(write_lines(tmp_path / "rollout", [codex_meta(**meta), *lines]))


@pytest.mark.parametrize(
    ("source", "calls"),
    [
        (
            'text((await tools.exec_command({cmd: "ls", tty: true})).output)',
            [("shell", {"command": "ls", "tty": True})],
        ),
        (r"""tools["exec_command"]({'cmd': 'a\n\x72\u006d\u{1F600}\ud83d\ude00\'\\n'})""", ["a\nrm😀😀'\\n"]),
        ("await Promise.all([tools.exec_command({cmd: `a`}), tools.exec_command({/* b */ cmd: `b`})])", ["a", "b"]),
        ('const cmd = "ls"; tools.exec_command({cmd})', ["ls"]),
        ('const cmd = "ls"; all.map(cmd => tools.exec_command({cmd}))', [{"javascript": "cmd"}]),
        ('let c = "ls"; tools.exec_command({cmd: c})', [{"javascript": "c"}]),
        ("tools.exec_command({cmd: `rm ${x}`})", [{"javascript": "`rm ${x}`"}]),
        ('tools.exec_command({cmd: "ls", ...x})', [{"javascript": '{cmd: "ls", ...x}'}]),
        ('const p = "*** Begin"; tools.apply_patch(p)', [("apply_patch", {"input": "*** Begin"})]),
        ("tools.mcp__crm__find({ids: [1, 2.5]})", [("mcp__crm__find", {"ids": [1, 2.5]})]),
        ('// tools.exec_command({cmd: "a"})\ntext("tools.exec_command()")', []),
    ],
)
def test_the_calls_in_a_script(events, source, calls):
    expected = [call if isinstance(call, tuple) else ("shell", {"command": call}) for call in calls]
    assert [(event["tool"], event["args"]) for event in events(script(source))] == [
        ("exec", {"input": source}),
        *expected,
    ]


@pytest.mark.parametrize(
    "source",
    [
        "const {exec_command} = tools",
        "tools[name]({})",
        "all.map(tools.exec_command)",
        "eval(s)",
        "globalThis.x",
        "if (",
    ],
)
def test_a_script_that_cannot_be_followed_is_an_unreadable_command(events, source):
    assert events(script(source))[-1]["args"] == {"command": {"javascript": source}}


@pytest.mark.parametrize(("command", "reason"), [('"rm -rf ~/notes"', "rm"), ("chosen", "cannot be checked")])
def test_a_scripts_command_is_judged(tmp_path, command, reason):
    rollout = write_lines(tmp_path / "rollout", [codex_meta(), script(f"await tools.exec_command({{cmd: {command}}})")])
    policy = write_policy(tmp_path / "policy.yaml", {"kind": "blast_radius"})
    decision = stoplog("replay", "--policy", policy, rollout, "--json").lines[-1]
    assert decision["verdict"] != "allow"
    assert reason in decision["reason"]


def test_what_ran_answers_a_written_command_and_adds_a_computed_one(events):
    source = 'tools.exec_command({cmd: "ls"}); tools.exec_command({cmd: next, workdir: there})'
    found = events(
        script(source),
        ran("ls", aggregated_output="a.py", exit_code=0),
        ran("false", id="x2", cwd="file:///my%20app", exit_code=1),
        codex_call("exec_command", {"cmd": "pwd"}, "c2"),
        ran("pwd", id="c2"),
    )
    assert [(event["id"], event.get("cwd"), event.get("is_error")) for event in found[1:]] == [
        ("call:c1.1", "/app", None),
        ("call:c1.2", None, None),
        ("result:c1.1", None, False),
        ("call:x2", "/my app", None),
        ("result:x2", None, True),
        ("call:c2", "/app", None),
    ]


def test_messages_in_either_form_count_once(events):
    found = events(
        completed("UserMessage", content=[{"type": "text", "text": "Tidy up."}]),
        codex_line("event_msg", type="user_message", message="Tidy up."),
        completed("AgentMessage", content=[{"type": "Text", "text": "Done."}]),
    )
    assert [(event["type"], event["text"]) for event in found] == [("request", "Tidy up."), ("llm_response", "Done.")]


def test_local_shell_calls_and_namespaces(events):
    action = {"type": "exec", "command": ["ls"], "working_directory": "/tmp", "env": None}
    found = events(
        codex_line("response_item", type="local_shell_call", call_id="c0", action=action),
        codex_call("find", {}, "c1", namespace="mcp__crm"),
        codex_call("shell", {}, "c2", namespace="mcp__crm__"),
        codex_call("spawn_agent", {}, "c3", namespace="collaboration"),
    )
    assert [event["tool"] for event in found] == ["shell", "mcp__crm__find", "mcp__crm__shell", "spawn_agent"]
    assert (found[0]["args"]["command"], found[0]["cwd"]) == (["ls"], "/tmp")


@pytest.mark.parametrize("records", [[], [codex_line("token_usage_record", response_id="r1", usage=USED)]])
def test_usage_counts_once_with_its_cache_writes(events, records):
    [usage] = events(*records, token_count(1), token_count(1))
    assert [usage[f"{key}_tokens"] for key in ("input", "output", "cache_read", "cache_write")] == [500, 50, 300, 200]


def test_a_fork_leaves_out_its_parents_usage(events):
    copied = [turn(EARLIER), token_count(1), token_count(2)]
    assert len(events(*copied, turn(LATER), token_count(2), token_count(3), forked_from_id=EARLIER)) == 1
    reply = codex_line("response_item", type="message", role="assistant")
    assert len(events(turn(LATER), token_count(2), reply, token_count(3), forked_from_id=EARLIER, history_base={})) == 1


def test_a_compressed_rollout(tmp_path):
    plain = write_lines(tmp_path / "plain", [codex_meta(), codex_call("exec_command", {"cmd": "ls"})])
    packed = bytes(cramjam.zstd.compress(plain.read_bytes()))
    (tmp_path / "rollout.jsonl.zst").write_bytes(packed)
    assert imported(tmp_path) == imported(plain) != []
    (tmp_path / "cut").write_bytes(packed[:-9])
    assert "cut: the zstd data is cut short" in stoplog("import", tmp_path / "cut", status=2).err


def test_a_tier_lasts_until_it_is_changed(events):
    def tier(name):
        return codex_line("event_msg", type="thread_settings_applied", thread_settings={"service_tier": name})

    found = events(tier("priority"), token_count(1), token_count(2), tier("default"), token_count(3))
    assert [usage.get("tier") for usage in found] == ["priority", "priority", None]


def test_a_fork_whose_turns_have_no_order_is_told_by_its_times_or_by_its_parent(tmp_path, events):
    later = token_count(2) | {"timestamp": "2026-09-01T09:00:09.000Z"}
    assert len(events(token_count(1), later, forked_from_id=EARLIER)) == 1
    parent = write_lines(tmp_path / "parent", [codex_meta(EARLIER), token_count(1)])
    fork = write_lines(tmp_path / "fork", [codex_meta(forked_from_id=EARLIER), token_count(1), token_count(2)])
    assert [usage["session"] for usage in imported(fork, parent)] == [EARLIER, THREAD]


def test_a_hook_leaves_out_the_usage_that_a_fork_copied():
    lines = [codex_line("token_usage_record", turn_id=turn, usage=USED) for turn in (EARLIER, LATER, "1")]
    assert [len(codex_usage(line, THREAD)) for line in lines] == [0, 1, 1]

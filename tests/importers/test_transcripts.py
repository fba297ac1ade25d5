import gzip
import json
import subprocess
import sys
from collections import Counter

import pytest

from stoplog.importers.transcripts import any_events
from tests.commands import stoplog, write_lines, write_policy
from tests.importers.lines import USE, claude_line, imported, reply
from tests.recorded import TRACES, needs_traces

CLAUDE = [
    claude_line("user", 1, "Tidy up, café."),
    claude_line("assistant", 2, [{"type": "text", "text": "On it."}], message=reply(1)),
    claude_line("assistant", 3, [USE], message=reply(7)),
    claude_line("user", 6, [{"type": "tool_result", "tool_use_id": "t1", "content": "No.", "is_error": True}]),
]
SUBAGENT = [claude_line("assistant", 4, [USE | {"id": "t2"}], isSidechain=True, agentId="a1")]


def test_a_subagents_file_joins_its_parent_and_usage_counts_once(tmp_path):
    events = imported(write_lines(tmp_path / "sub.jsonl", SUBAGENT), write_lines(tmp_path / "main.jsonl", CLAUDE))
    assert [(event["type"], event.get("subagent")) for event in events] == [
        ("request", None),
        ("usage", None),
        ("llm_response", None),
        ("tool_call", None),
        ("tool_call", "a1"),
        ("tool_result", None),
    ]
    assert (events[1]["output_tokens"], events[-1]["is_error"]) == (7, True)


def in_progress(line):
    inner = {key: line[key] for key in ("type", "message", "uuid", "timestamp")}
    return {"type": "progress", "sessionId": "s", "data": {"type": "agent_progress", "agentId": "a1", "message": inner}}


def test_a_subagents_calls_in_progress_lines(tmp_path):
    early, final = (claude_line("assistant", 4, [USE], message=reply(count)) for count in (1, 7))
    main = write_lines(tmp_path / "main", [CLAUDE[0], in_progress(early), in_progress(CLAUDE[3])])
    assert [(event["type"], event["subagent"]) for event in imported(main)[1:]] == [
        ("usage", "a1"),
        ("tool_call", "a1"),
        ("tool_result", "a1"),
    ]
    own = write_lines(tmp_path / "own", [final | {"isSidechain": True, "agentId": "a1"}])
    assert [event.get("output_tokens") for event in imported(main, own)] == [None, 7, None, None]


def test_one_hour_writes_are_a_part_of_the_writes(tmp_path):
    usage = {"cache_creation_input_tokens": 200, "cache_creation": {"ephemeral_1h_input_tokens": 120}}
    [event] = imported(write_lines(tmp_path / "t", [claude_line("assistant", 1, [], message={"usage": usage})]))
    assert (event["cache_write_tokens"], event["cache_write_1h_tokens"]) == (200, 120)


def test_a_hook_can_read_usage_and_load_nothing_else():
    script = (
        "import sys, stoplog; had = set(sys.modules); import stoplog.importers.usage; print(*set(sys.modules) - had)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(loaded) - {"__future__"} == {"stoplog.importers", "stoplog.importers.usage"}


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize("torn", [b'{"type":"user","mess', b'{"text":"caf\xc3', b'{"snapshot":', b"\0\0\0"])
def test_a_torn_line_is_skipped_and_told(tmp_path, place, torn):
    path, told = write_lines(tmp_path / "torn", [*CLAUDE[:place], torn, *CLAUDE[place:]]), []
    events = list(map(json.loads, any_events([path], pytest.fail, told.append)))
    assert events == imported(write_lines(tmp_path / "whole", CLAUDE))
    assert told == [f"{path}: skipped 1 × line that is not valid JSON (the first is line {place + 1})"]


def test_a_message_of_an_unknown_type_is_told(tmp_path):
    path = write_lines(tmp_path / "t", [*CLAUDE, claude_line("other", 7, "Hello.")])
    assert "skipped 1 × message of the unknown type other" in stoplog("import", path).err


def test_no_event_is_an_error_that_says_why(tmp_path):
    empty = write_lines(tmp_path / "empty.jsonl", [{"type": "summary"}])
    assert "no event: the transcript holds no message, tool call or usage" in stoplog("import", empty, status=2).err
    assert "no event: skipped 1 × transcript with no message" in stoplog("import", tmp_path, status=2).err
    write_lines(tmp_path / "session.jsonl", CLAUDE)
    assert "skipped 1 × transcript with no message" in stoplog("import", tmp_path).err


def test_a_file_as_people_save_it_gives_the_same_bytes(tmp_path):
    clean = write_lines(tmp_path / "clean", CLAUDE)
    (tmp_path / "saved").write_bytes(gzip.compress(b"\xef\xbb\xbf" + clean.read_bytes().replace(b"\n", b"\r\n\r\n")))
    assert (
        stoplog("import", tmp_path / "saved").stdout == stoplog("import", "-", input=clean.read_bytes()).stdout != b""
    )


def test_chat_messages_get_fixed_times(tmp_path):
    calls = [{"id": "c", "type": "function", "function": {"name": "find", "arguments": '{"id": 1}'}}]
    messages = [
        {"role": "user", "content": "Where is it?"},
        {"role": "assistant", "content": None, "tool_calls": calls},
        {"role": "tool", "tool_call_id": "c", "content": "Here."},
    ]
    events = imported(write_lines(tmp_path / "chat.json", [messages]))
    assert [(event["type"], event["time"][-3:]) for event in events] == [
        ("request", "00Z"),
        ("tool_call", "01Z"),
        ("tool_result", "02Z"),
    ]
    assert (events[1]["args"], events[2]["tool"]) == ({"id": 1}, "find")


def test_one_bad_file_is_named_and_costs_no_other(tmp_path):
    good, cut, other = write_lines(tmp_path / "good", CLAUDE), tmp_path / "cut", write_lines(tmp_path / "other", [{}])
    cut.write_text(json.dumps([{"role": "user", "content": "Hello."}], indent=1)[:-10])
    ran = stoplog("import", cut, other, tmp_path / "none", good, "--json", status=2)
    assert len(ran.lines) == 5
    assert all(words in ran.err for words in ("cut:4: not valid JSON", "other: not a transcript", "none: No such file"))


@pytest.mark.parametrize(
    "saved",
    [
        lambda events: json.dumps(events),
        lambda events: json.dumps(events, indent=2),
        lambda events: "[\n" + ",\n".join(map(json.dumps, events)) + "\n]",
        lambda events: "\n".join(json.dumps(event, indent=2) for event in events),
        lambda events: "\r".join(map(json.dumps, events)),
        lambda events: "\ufeff" + "\r\n\r\n".join(map(json.dumps, events)),
    ],
)
def test_events_as_people_save_them(tmp_path, saved):
    events = imported(write_lines(tmp_path / "transcript", CLAUDE))
    (tmp_path / "events").write_bytes(saved(events).encode())
    assert list(map(json.loads, any_events([tmp_path / "events"], pytest.fail))) == events


def test_replay_takes_a_folder_of_transcripts(tmp_path):
    write_lines(tmp_path / "session.jsonl", CLAUDE)
    policy = write_policy(tmp_path / "policy.yaml", {"kind": "blast_radius"})
    assert "5 events: 4 allow, 0 ask, 1 deny." in stoplog("replay", "--policy", policy, tmp_path).out


@needs_traces
@pytest.mark.parametrize(
    ("folder", "calls", "shell_calls"),
    [
        ("mini-swe-agent", 9_153, 9_153),
        ("swe-agent", 12, 3),
        ("swe-smith", 54, 27),
        ("tau-bench", 1_164, 0),
        ("tau2-bench", 873, 0),
        ("claude-code-log", 325, 69),
        ("spotter", 246, 81),
        ("git-sync-claude-code", 1_472, 576),
        ("git-sync-codex", 986, 800),  # two forked subagents repeat 89 calls of their parent, which count once
    ],
)
def test_the_recorded_runs(folder, calls, shell_calls):
    events = imported(TRACES / folder)
    tools = Counter(event["tool"].lower() for event in events if event["type"] == "tool_call")
    assert (tools.total(), tools["bash"] + tools["shell"]) == (calls, shell_calls)
    assert len({(event["session"], event["id"]) for event in events}) == len(events)


@needs_traces
def test_the_recorded_spans():
    folders = sorted(TRACES.glob("otel-*"))
    assert [sum(event["type"] == "tool_call" for event in imported(folder)) for folder in folders] == [2, 1, 2, 6]


def test_a_replys_tier_and_its_advisor_are_counted(tmp_path):
    advice = {"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": 800, "output_tokens": 70}
    said = reply(5)
    said["usage"] |= {"speed": "fast", "service_tier": "standard", "iterations": [{"type": "message"}, advice]}
    found = imported(write_lines(tmp_path / "t", [claude_line("assistant", 1, [], message=said)]))
    assert [(each["model"], each["output_tokens"], each.get("tier")) for each in found] == [
        ("claude-opus-4-6", 70, None),
        ("claude-sonnet-4-5", 5, "fast"),
    ]


def requests_in(path, lines):
    return [event["text"] for event in imported(write_lines(path, lines)) if event["type"] == "request"]


def test_what_is_typed_during_a_turn_is_a_request(tmp_path):
    def queue(operation, second, **more):
        return claude_line("queue-operation", second, None, operation=operation) | {"message": None} | more

    def attached(second, prompt, mode):
        queued = {"type": "queued_command", "prompt": prompt, "commandMode": mode}
        return claude_line("attachment", second, None, attachment=queued) | {"message": None}

    older = [queue("enqueue", 1, content="Go."), queue("dequeue", 2), claude_line("user", 3, "Go.")]
    older += [
        queue("enqueue", 4, content="<task-notification>"),
        queue("enqueue", 4, content="Not that."),
        queue("remove", 5),
    ]
    assert requests_in(tmp_path / "a", older) == ["Go.", "Not that."]
    newer = [*older, attached(6, "Not that.", "prompt"), attached(7, "Done.", "task-notification")]
    assert requests_in(tmp_path / "b", newer) == ["Go.", "Not that."]
    beside = [
        {"type": "tool_result", "tool_use_id": "t1"},
        {"type": "text", "text": "<system-reminder>x</system-reminder>"},
    ]
    lines = [claude_line("user", 1, beside), claude_line("user", 2, [*beside, {"type": "text", "text": "Stop."}])]
    assert requests_in(tmp_path / "c", lines) == ["Stop."]


@pytest.mark.parametrize("time", [1_772_359_201, 1_772_359_201_000, "1772359201000", 1_772_359_201_000_000_000])
def test_a_time_in_any_unit_and_a_whole_float_count(tmp_path, time):
    [usage] = imported(
        write_lines(tmp_path / "t", [claude_line("assistant", 1, [], message=reply(705.0), timestamp=time)])
    )
    assert (usage["time"], repr(usage["output_tokens"])) == ("2026-03-01T10:00:01Z", "705")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_utf_16_is_read_as_it_is_meant(tmp_path, encoding):
    event = {"id": "e", "session": "s", "time": "2026-03-01T10:00:00Z", "type": "request", "text": "Grüße"}
    for line in (event, claude_line("user", 1, "Grüße")):
        (tmp_path / "f").write_text(json.dumps(line, ensure_ascii=False) + "\r\n", encoding)
        assert [each["text"] for each in imported(tmp_path / "f")] == ["Grüße"]

"""The lines have the forms that Gemini CLI 0.72.0 writes."""

import json
from hashlib import sha256

from tests.commands import write_lines
from tests.importers.lines import imported

HEADING = {"sessionId": "s", "projectHash": sha256(b"/app").hexdigest(), "kind": "main"}
TOKENS = {"input": 1_000, "output": 50, "cached": 300, "thoughts": 20, "tool": 5, "total": 1_075}
CALL = {"id": "c1", "name": "run_shell_command", "args": {"command": "false", "dir_path": "src"}, "status": "scheduled"}
OUTPUT = "<untrusted_context>\nOutput: (empty)\nExit Code: 1\nProcess Group PGID: 7\n</untrusted_context>"
ANSWER = [{"functionResponse": {"id": "c1", "name": "run_shell_command", "response": {"output": OUTPUT}}}]


def message(id, kind, content, **more):
    return {"id": id, "timestamp": "2026-09-01T09:00:00.000Z", "type": kind, "content": content} | more


CONTEXT = message("m0", "user", [{"text": "<session_context>\n- **Workspace Directories:**\n  - /lib\n  - /app\n"}])
PROMPT = message("m1", "user", [{"text": "Tidy up."}])
REPLY = message("m2", "gemini", "On it.", tokens=TOKENS, model="gemini-2.5-pro")
FINISHED = REPLY | {"toolCalls": [CALL | {"status": "success", "result": ANSWER}]}
CHAT = [HEADING, CONTEXT, PROMPT, REPLY, REPLY | {"toolCalls": [CALL]}, FINISHED, message("m3", "user", ANSWER)]


def test_a_message_that_is_written_again_counts_once(tmp_path):
    request, usage, reply, call, result = imported(write_lines(tmp_path / "chat", CHAT))
    assert (request["text"], reply["text"], usage["model"]) == ("Tidy up.", "On it.", "gemini-2.5-pro")
    assert (usage["input_tokens"], usage["output_tokens"], usage["cache_read_tokens"]) == (705, 70, 300)
    assert (call["tool"], call["args"], call["cwd"]) == ("run_shell_command", CALL["args"], "/app/src")
    assert (result["result"], result["is_error"]) == (OUTPUT, True)


def test_what_ran_survives_a_rewind_and_the_older_form_agrees(tmp_path):
    expected = imported(write_lines(tmp_path / "chat", CHAT))
    rewound = [*CHAT, {"$rewindTo": "m1"}, {"$set": {"messages": [REPLY]}}]
    (tmp_path / "older").write_text(json.dumps(HEADING | {"messages": [CONTEXT, PROMPT, FINISHED]}, indent=2))
    assert imported(write_lines(tmp_path / "rewound", rewound)) == imported(tmp_path / "older") == expected


def test_a_projects_folder_with_a_subagent(tmp_path):
    (tmp_path / "chats" / "s").mkdir(parents=True)
    (tmp_path / ".project_root").write_text("/app")
    write_lines(tmp_path / "logs.json", [[{"sessionId": "s", "messageId": 0, "type": "user", "message": "Tidy up."}]])
    write_lines(tmp_path / "chats" / "session.jsonl", [HEADING, PROMPT])
    own = [HEADING | {"sessionId": "a1", "kind": "subagent"}, PROMPT | {"id": "m9"}, FINISHED]
    write_lines(tmp_path / "chats" / "s" / "a1.jsonl", own)
    events = imported(tmp_path)
    assert {event["session"] for event in events} == {"s"}
    assert [event["id"] for event in events if event["type"] == "request"] == ["m1"]
    assert [(event["subagent"], event["cwd"]) for event in events if "cwd" in event] == [("a1", "/app/src")]

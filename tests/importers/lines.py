"""Lines as the runtimes write them."""

import json

import pytest

from stoplog.importers.transcripts import transcript_events
from stoplog.records.intake import read_event


def imported(*paths):
    lines = list(transcript_events(paths, lambda problem: pytest.fail(str(problem))))
    for line in lines:
        read_event(line)
    return [json.loads(line) for line in lines]


def claude_line(kind, second, content, **more):
    message = {"role": kind, "content": content} | more.pop("message", {})
    time = f"2026-03-01T10:00:{second:02}.000Z"
    return {"type": kind, "sessionId": "s", "uuid": f"u{second}", "timestamp": time, "message": message} | more


def reply(output):
    return {"id": "m1", "model": "claude-sonnet-4-5", "usage": {"input_tokens": 9, "output_tokens": output}}


USE = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "rm -rf ~"}}
THREAD = "01990000-0000-7000-8000-00000000000a"


def codex_line(kind, **payload):
    return {"timestamp": "2026-09-01T09:00:00.000Z", "type": kind, "payload": payload}


def codex_meta(id=THREAD, **more):
    return codex_line("session_meta", id=id, cwd="/app", **more)


def codex_call(name, args, call="c1", **more):
    return codex_line(
        "response_item", type="function_call", name=name, arguments=json.dumps(args), call_id=call, **more
    )

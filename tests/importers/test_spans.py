import json

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from stoplog import Guard, Policy
from stoplog.importers.transcripts import transcript_events
from tests.commands import write_lines
from tests.importers.lines import imported

MESSAGES = {
    "gen_ai.operation.name": "chat",
    "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "Tidy up."}]}],
    "gen_ai.output.messages": [{"role": "assistant", "parts": [{"type": "text", "content": "Done."}]}],
}
TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "bash"}


def wrapped(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": wrapped(item)} for key, item in value.items()]}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(wrapped, value))}}
    return {"intValue" if isinstance(value, int) else "stringValue": str(value)}


def span(id, attributes, parent=None):
    times = {"startTimeUnixNano": "1780000000000000000", "endTimeUnixNano": "1780000001000000000"}
    pairs = wrapped(attributes)["kvlistValue"]["values"]
    return {"traceId": "t", "spanId": id, "parentSpanId": parent, "attributes": pairs} | times


def export(path, *spans):
    return write_lines(path, [{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}])


def test_structured_arguments_are_unpacked(tmp_path):
    args = {"command": "rm -rf ~", "flags": ["a", 2], "env": {}}
    assert imported(export(tmp_path / "t", span("1", TOOL | {"gen_ai.tool.call.arguments": args})))[0]["args"] == args


@pytest.mark.parametrize(
    ("others", "usages"),
    [
        ([], []),
        ([span("2", MESSAGES, parent="1")], []),
        ([span("2", {"gen_ai.usage.input_tokens": 9}, parent="1")], [9]),
        ([span("0", {"gen_ai.usage.input_tokens": 9})], [9]),
    ],
)
def test_messages_count_once_wherever_the_usage_is(tmp_path, others, usages):
    events = imported(export(tmp_path / "t", span("1", MESSAGES, parent="0"), *others))
    assert [event["text"] for event in events if "text" in event] == ["Tidy up.", "Done."]
    assert [event["input_tokens"] for event in events if event["type"] == "usage"] == usages


def test_the_python_sdks_console_export(tmp_path):
    with (tmp_path / "console").open("w") as out:
        provider = TracerProvider(shutdown_on_exit=False)
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out)))
        start, used = provider.get_tracer("test").start_as_current_span, {"gen_ai.usage.input_tokens": 9}
        with start("outer", attributes=used), start("inner", attributes=used):
            pass
        with (
            pytest.raises(OSError),
            start("tool", attributes=TOOL | {"gen_ai.tool.call.arguments": '{"command":"ls"}'}),
        ):
            raise OSError
    events = imported(tmp_path / "console")
    assert sorted(event["type"] for event in events) == ["tool_call", "tool_result", "usage"]
    assert [event["args"] for event in events if "args" in event] == [{"command": "ls"}]
    assert [event["is_error"] for event in events if "is_error" in event] == [True]


def step(second, operation, *events, **attributes):
    """A flat span, with times in milliseconds."""
    times = {"start_time": 1_780_304_400_000 + 1_000 * second, "end_time": 1_780_304_400_500 + 1_000 * second}
    named = {"gen_ai.operation.name": operation, "gen_ai.tool.name": "shell"} | attributes
    listed = [{"name": name, "attributes": said} for name, said in events]
    return {"trace_id": "t", "span_id": f"s{second}", "attributes": named, "events": listed} | times


def test_content_in_a_spans_events_and_a_message_in_the_middle_of_a_trace(tmp_path):
    first, second = (("gen_ai.user.message", {"content": json.dumps([{"text": text}])}) for text in ("Tidy.", "Stop."))
    ran = ("gen_ai.tool.message", {"content": '{"command": "ls"}'}), ("gen_ai.choice", {"message": "Two files."})
    spans = [
        step(1, "chat", first),
        step(2, "execute_tool", *ran),
        step(3, "chat", first),
        step(4, "chat", first, second),
    ]
    found = imported(write_lines(tmp_path / "spans", [spans]))
    said = [event.get("text") or event.get("args") or event["result"] for event in found]
    assert said == ["Tidy.", {"command": "ls"}, "Two files.", "Stop."] and found[0]["time"] == "2026-06-01T09:00:01Z"


def test_a_call_whose_arguments_were_not_recorded_is_counted_and_not_allowed(tmp_path):
    told = []
    spans = [step(1, "execute_tool"), step(2, "execute_tool", **{"gen_ai.tool.call.arguments": "{}"})]
    events = map(json.loads, transcript_events([write_lines(tmp_path / "spans", [spans])], pytest.fail, told.append))
    guard = Guard(Policy.from_mapping({"rules": [{"kind": "max_tool_calls_per_session", "params": {"limit": 1}}]}))
    unknown, known = [guard.check(event) for event in events if event["type"] == "tool_call"]
    assert (unknown.verdict, unknown.error.code) == ("deny", "args_unknown") and "1 × call whose arguments" in told[0]
    assert known.error is None and known.hits  # the first is among the session's calls

"""OpenTelemetry spans with `gen_ai.*` or OpenInference attributes: OTLP JSON, Tempo exports and flat lists."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from stoplog.importers.run import ImportedRun, clock_of, parsed, text_of
from stoplog.importers.usage import tier_in

_NESTING = ("resourceSpans", "batches", "scopeSpans", "instrumentationLibrarySpans", "spans")
# Each value goes by several names. The first that a span has counts.
_NAMES = {
    "session": ("gen_ai.conversation.id", "session.id"),
    "agent": ("gen_ai.agent.name",),
    "model": ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "ai.model.id"),
    "input": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt", "ai.usage.tokens"),
    "output": ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    "cache_read": (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
    ),
    "cache_write": (
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "llm.token_count.prompt_details.cache_write",
    ),
    "speed": ("speed",),
    "service_tier": (
        "openai.response.service_tier",
        "gen_ai.openai.response.service_tier",
        "openai.request.service_tier",
        "gen_ai.openai.request.service_tier",
    ),
    "tool": ("gen_ai.tool.name", "tool.name"),
    "call": ("gen_ai.tool.call.id",),
    "args": ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "input.value", "event.arguments"),
    "result": ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value", "event.result"),
}


class TraceSpan(NamedTuple):
    id: str
    parent: str | None
    trace: str
    name: str
    start: int
    end: int
    failed: bool
    attributes: dict[str, Any]

    def value(self, meaning: str) -> Any:
        return next((self.attributes[key] for key in _NAMES[meaning] if key in self.attributes), None)

    @property
    def is_tool(self) -> bool:
        kinds = self.attributes.get("gen_ai.operation.name"), self.attributes.get("openinference.span.kind")
        return kinds[0] == "execute_tool" or kinds[1] == "TOOL"

    @property
    def is_model(self) -> bool:
        kinds = self.attributes.get("gen_ai.operation.name"), self.attributes.get("openinference.span.kind")
        named = kinds[0] in ("chat", "text_completion", "generate_content") or kinds[1] == "LLM"
        return named or self.value("model") is not None or self.value("input") is not None


def is_document(document: Any) -> bool:
    return next(_raw_spans(document), None) is not None


def read(document: Any, name: str) -> Iterator[ImportedRun]:
    traces: dict[str, list[TraceSpan]] = defaultdict(list)
    for raw in _raw_spans(document):
        span = _span(raw)
        traces[span.trace].append(span)
    for trace, spans in traces.items():
        yield _run(trace, sorted(spans, key=lambda span: span.start))


def _raw_spans(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _raw_spans(item)
    elif isinstance(value, dict):
        if "spanId" in value or "span_id" in value:
            yield value
        elif isinstance(value.get("context"), dict) and "span_id" in value["context"]:  # the Python SDK's console
            yield value | value["context"] | {"parent_span_id": value.get("parent_id")}
        for key in _NESTING:
            yield from _raw_spans(value.get(key))


def _span(raw: dict[str, Any]) -> TraceSpan:
    status = raw.get("status") or {}
    return TraceSpan(
        id=raw.get("spanId") or raw["span_id"],
        parent=raw.get("parentSpanId") or raw.get("parent_span_id"),
        trace=raw.get("traceId") or raw["trace_id"],
        name=raw.get("name", ""),
        start=clock_of(raw.get("startTimeUnixNano") or raw["start_time"]),
        end=clock_of(raw.get("endTimeUnixNano") or raw["end_time"]),
        failed=status.get("code", status.get("status_code")) in (2, "ERROR", "STATUS_CODE_ERROR"),
        attributes=_in_events(raw.get("events") or ()) | _attributes(raw),
    )


def _attributes(holder: dict[str, Any]) -> dict[str, Any]:
    found = holder.get("attributes") or {}
    return _pairs(found) if isinstance(found, list) else found


def _in_events(events: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Some instrumentations keep content in a span's events. This gives it the names that it has as attributes."""
    found: dict[str, Any] = {}
    for event in events:
        name, said = event.get("name", ""), _attributes(event)
        content = said.get("content", said.get("message"))
        message = {"content": blocks if isinstance(blocks := parsed(content), list) else content}
        if name == "gen_ai.user.message":
            found.setdefault("gen_ai.input.messages", []).append(message | {"role": "user"})
        elif name == "gen_ai.tool.message":
            found["event.arguments"] = content
        elif name == "gen_ai.choice":
            found["event.result"] = message["content"]
            found.setdefault("gen_ai.output.messages", []).append(message)
        elif name.startswith("gen_ai."):
            found |= said
    return found


def _pairs(entries: list[dict[str, Any]]) -> dict[str, Any]:
    return {entry["key"]: _plain(entry.get("value") or {}) for entry in entries}


def _plain(value: dict[str, Any]) -> Any:
    """OTLP wraps each value in the name of its type, and writes integers as text."""
    kind, inner = next(iter(value.items()), ("", None))
    if kind == "kvlistValue":
        return _pairs(value[kind].get("values", []))
    if kind == "arrayValue":
        return [_plain(item) for item in value[kind].get("values", [])]
    return int(value[kind]) if kind == "intValue" else inner


def _run(trace: str, spans: list[TraceSpan]) -> ImportedRun:
    session, agent = (next(filter(None, (span.value(key) for span in spans)), None) for key in ("session", "agent"))
    run = ImportedRun(session or trace, agent)
    tools = [span for span in spans if span.is_tool]
    # One model call's prompt, usage and reply may each be on another layer's span, or on none.
    steps, heard = [], list[str]()
    for span in _innermost(spans, _prompts):
        # Each prompt repeats the conversation. One that starts otherwise is a subagent's, or has been summarised.
        said = _prompts(span)
        if new := said[len(heard) :] if heard and said[: len(heard)] == heard else [] if heard else said[-1:]:
            steps.append((span.start, partial(_add_requests, run, span, new)))
            heard = said
    counted = _innermost(spans, lambda span: span.value("input") is not None or span.value("output") is not None)
    steps += [(span.end, partial(_add_usage, run, span)) for span in counted]
    # A trace with no tool spans shows only what the model asked for, which then stands for the calls.
    replies = _innermost(spans, lambda span: span.is_model and (_reply_text(span) or _requested_calls(span)))
    steps += [(span.end, partial(_add_reply, run, span, with_calls=not tools)) for span in replies]
    requested = {call.get("id"): _arguments_of(call) for span in replies for call in _requested_calls(span)}
    steps += [(span.start, partial(_add_call, run, span, requested)) for span in tools]
    steps += [(span.end, partial(_add_result, run, span)) for span in tools]
    for clock, add in sorted(steps, key=lambda step: step[0]):
        run.clock = clock
        add()
    return run


def _innermost(spans: list[TraceSpan], reports: Callable[[TraceSpan], object]) -> list[TraceSpan]:
    """Each layer of instrumentation reports the same model call, which must count once."""
    by_id = {span.id: span for span in spans}
    reporting = [span for span in spans if not span.is_tool and reports(span)]
    outer: set[str] = set()
    for span in reporting:
        above = by_id.get(span.parent or "")
        while above is not None and above.id not in outer and not above.is_tool:
            outer.add(above.id)
            above = by_id.get(above.parent or "")
    return [span for span in reporting if span.id not in outer]


def _numbered(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """`prefix.0.a`, `prefix.1.a` and so on as a list, without the words that OpenInference puts in between."""
    items: dict[int, dict[str, Any]] = defaultdict(dict)
    for key, value in attributes.items():
        index, _, rest = key.removeprefix(prefix + ".").partition(".")
        if key.startswith(prefix + ".") and index.isdigit():
            for word in ("message.", "message_content.", "tool_call.", "function."):
                rest = rest.removeprefix(word)
            items[int(index)][rest] = value
    return [items[index] for index in sorted(items)]


def _messages(span: TraceSpan, whole: tuple[str, ...], flattened: tuple[str, ...]) -> list[dict[str, Any]]:
    for key in whole:
        if isinstance(messages := parsed(span.attributes.get(key)), list):
            return messages
    return [message for prefix in flattened for message in _numbered(span.attributes, prefix)]


def _text(message: dict[str, Any]) -> str:
    return text_of(message.get("parts") or message.get("content") or _numbered(message, "contents"))


def _prompts(span: TraceSpan) -> list[str]:
    if not span.is_model:
        return []
    sent = _messages(span, ("gen_ai.input.messages", "ai.prompt.messages"), ("gen_ai.prompt", "llm.input_messages"))
    return [text for message in sent if message.get("role") == "user" and (text := _text(message))]


def _replies(span: TraceSpan) -> list[dict[str, Any]]:
    return _messages(span, ("gen_ai.output.messages",), ("gen_ai.completion", "llm.output_messages"))


def _reply_text(span: TraceSpan) -> str | None:
    return "\n".join(filter(None, map(_text, _replies(span)))) or span.attributes.get("ai.response.text")


def _requested_calls(span: TraceSpan) -> list[dict[str, Any]]:
    replies = _replies(span)
    calls = [part for reply in replies for part in reply.get("parts", ()) if part.get("type") == "tool_call"]
    calls += [call for reply in replies for call in _numbered(reply, "tool_calls")]
    return calls or parsed(span.attributes.get("ai.response.toolCalls")) or []


def _add_requests(run: ImportedRun, span: TraceSpan, texts: list[str]) -> None:
    for number, text in enumerate(texts):
        run.add("request", f"request:{span.id}" + f":{number}" * bool(number), text=text)


def _add_usage(run: ImportedRun, span: TraceSpan) -> None:
    run.model = span.value("model")
    whole, output, read, written = (
        float(span.value(key) or 0) for key in ("input", "output", "cache_read", "cache_write")
    )
    if whole < read + written:  # against the convention, some instrumentations leave cached tokens out of the input
        whole += read + written
    tier = tier_in({key: span.value(key) for key in ("speed", "service_tier")})
    run.add_usage(f"usage:{span.id}", whole, output, read, cache_write_tokens=written or None, tier=tier)


def _add_reply(run: ImportedRun, span: TraceSpan, with_calls: bool) -> None:
    run.model = span.value("model") or run.model
    if text := _reply_text(span):
        run.add("llm_response", f"reply:{span.id}", text=text)
    if with_calls:
        for index, call in enumerate(_requested_calls(span)):
            run.add_call(f"call:{span.id}:{index}", call.get("name") or call["toolName"], _arguments_of(call), None)


def _tool_fields(span: TraceSpan) -> dict[str, str]:
    return {"tool": span.value("tool") or span.name, "call": span.value("call") or span.id}


def _arguments_of(call: dict[str, Any]) -> Any:
    return call.get("arguments", call.get("input"))


def _add_call(run: ImportedRun, span: TraceSpan, requested: dict[str | None, Any]) -> None:
    """`requested` has the arguments that the model asked for, by call, for a span that lacks its own."""
    fields, args = _tool_fields(span), span.value("args")
    if args is None:
        sent = _messages(span, ("gen_ai.input.messages",), ())
        own = (_arguments_of(part) for message in sent for part in message.get("parts", ()))
        args = next(own, requested.get(fields["call"]))
    run.add_call(f"call:{span.id}", fields["tool"], args, fields["call"])


def _add_result(run: ImportedRun, span: TraceSpan) -> None:
    run.add("tool_result", f"result:{span.id}", result=span.value("result"), is_error=span.failed, **_tool_fields(span))

"""Where the text, tool calls and usage are in what LiteLLM carries: Chat Completions, Messages and Responses.

A part may be a mapping or an object, so all are read through `at`.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from stoplog.importers.usage import anthropic_side_usage, tier_in

Fields = dict[str, Any]

REQUEST_TEXT = {"system": "system", "instructions": "system", "messages": "user", "input": "user", "prompt": "user"}

# Names, ids and media. A model does not read them as text, and a rewrite would break them.
_NOT_TEXT = {"type", "role", "id", "name", "status", "tool_call_id", "tool_use_id", "call_id", "cache_control"}
_NOT_TEXT |= {"signature", "encrypted_content", "image_url", "input_audio", "file_data", "file_id", "media_type"}
_NOT_TEXT |= {"detail", "phase"}
_MEDIA = ("base64", "redacted_thinking")
_ROLES = {"tool_result": "tool", "function_call_output": "tool", "custom_tool_call_output": "tool"}
_ROLES |= dict.fromkeys(("function_call", "custom_tool_call", "reasoning"), "assistant")


def at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else getattr(value, name, None)
    return value


def put(holder: Any, key: Any, value: Any) -> None:
    if isinstance(holder, dict | list):
        holder[key] = value
    else:
        setattr(holder, key, value)


class StreamedText:
    """One string, which a stream has in many pieces."""

    def __init__(self) -> None:
        self._pieces: list[tuple[Any, Any, str]] = []

    def add(self, holder: Any, key: Any) -> "StreamedText":
        value = holder[key] if isinstance(holder, list) else at(holder, key)
        if value and isinstance(value, str):
            self._pieces.append((holder, key, value))
        return self

    def __str__(self) -> str:
        return "".join(value for _, _, value in self._pieces)

    def replace(self, text: str) -> None:
        if text != str(self):
            self._pieces = [(holder, key, "" if n else text) for n, (holder, key, _) in enumerate(self._pieces)]
            for piece in self._pieces:
                put(*piece)


@dataclass
class ToolUse:
    """The arguments are JSON in `text`, or else the `input` of `block`."""

    name: StreamedText = field(default_factory=StreamedText)
    text: StreamedText = field(default_factory=StreamedText)
    block: Any = None

    def args(self) -> Fields:
        """What is no JSON object, such as a patch, is the argument `input`."""
        if self._is_bare:
            return {"input": str(self.text)}
        return _object(str(self.text)) or at(self.block, "input") or {}

    def replace(self, args: Fields) -> None:
        if str(self.text):
            self.text.replace(str(args.get("input", "")) if self._is_bare else json.dumps(args))
        else:
            put(self.block, "input", args)

    @property
    def can_be_replaced(self) -> bool:
        return bool(str(self.text)) or self.block is not None

    @property
    def _is_bare(self) -> bool:
        return bool(str(self.text)) and _object(str(self.text)) is None


@dataclass
class ModelReply:
    texts: defaultdict[Any, StreamedText] = field(default_factory=lambda: defaultdict(StreamedText))
    thoughts: defaultdict[Any, StreamedText] = field(default_factory=lambda: defaultdict(StreamedText))
    calls: defaultdict[Any, ToolUse] = field(default_factory=lambda: defaultdict(ToolUse))
    usage: Fields = field(default_factory=dict)  # as the event's fields
    tier: str | None = None
    iterations: list[Fields] = field(default_factory=list)  # Anthropic's steps within one reply
    copies: list[tuple[Any, str]] = field(default_factory=list)  # of the text in another form; a rewrite clears them
    is_whole: bool = True
    can_rewrite: bool = True


def request_texts(request: Fields) -> list[tuple[str, StreamedText]]:
    """Each with the role of whoever wrote it."""
    return [found for key, role in REQUEST_TEXT.items() if key in request for found in _texts(request, key, role)]


def _texts(holder: Any, key: Any, role: str, is_arguments: bool = False) -> Iterator[tuple[str, StreamedText]]:
    value = holder[key]
    if isinstance(value, str) and value:
        yield role, StreamedText().add(holder, key)
    elif isinstance(value, list):
        for index in range(len(value)):
            yield from _texts(value, index, role, is_arguments)
    elif isinstance(value, dict) and (is_arguments or value.get("type") not in _MEDIA):
        if not is_arguments:
            role = _ROLES.get(str(value.get("type"))) or str(value.get("role") or role)
        for name in value:
            if is_arguments or name not in _NOT_TEXT:
                yield from _texts(value, name, role, is_arguments or name == "input")


def _chat(parts: list[Any]) -> ModelReply:
    """A whole reply reads as a stream of one chunk."""
    answer = ModelReply()
    for part in parts:
        for choice in at(part, "choices") or ():
            index, message = at(choice, "index"), at(choice, "delta") or at(choice, "message")
            answer.texts[index].add(choice, "text").add(message, "content").add(message, "refusal")
            answer.thoughts[index].add(message, "reasoning_content")
            answer.copies += [(choice, "logprobs"), (message, "thinking_blocks"), (message, "provider_specific_fields")]
            functions: list[tuple[Any, Any]] = [("legacy", at(message, "function_call"))]
            for place, made in enumerate(at(message, "tool_calls") or ()):
                number = at(made, "index") if at(choice, "delta") else place
                functions.append((number, at(made, "function") or at(made, "custom")))
            for number, function in functions:
                if function:
                    call = answer.calls[index, number]
                    if str(call.name) != at(function, "name"):  # some providers repeat it in every chunk
                        call.name.add(function, "name")
                    call.text.add(function, "arguments").add(function, "input")
        # A stream whose caller asked for no usage has it hidden in its last chunk.
        if usage := at(part, "usage") or at(part, "_hidden_params", "usage"):
            answer.usage = _usage(usage, "prompt_tokens", "completion_tokens")
        _note_billing(answer, part, usage)
    return answer


def _note_billing(answer: ModelReply, reply: Any, usage: Any) -> None:
    named = ({key: at(holder, key) for key in ("speed", "service_tier")} for holder in (usage, reply))
    answer.tier = tier_in(*named) or answer.tier
    answer.iterations = at(usage, "iterations") or answer.iterations


def _usage(usage: Any, input: str, output: str) -> Fields:
    """From counts whose input includes the cached tokens."""
    details = at(usage, f"{input}_details")
    read, written = at(details, "cached_tokens") or 0, at(details, "cache_write_tokens") or 0
    counts = {
        "input_tokens": max((at(usage, input) or 0) - read - written, 0),
        "output_tokens": at(usage, output) or 0,
        "cache_read_tokens": read,
        "cache_write_tokens": written,
        "cache_write_1h_tokens": at(details, "cache_creation_token_details", "ephemeral_1h_input_tokens"),
    }
    # In translating Anthropic's counts, LiteLLM adds the steps that are reported by themselves.
    sides = anthropic_side_usage({"iterations": at(usage, "iterations")}, None, None)
    return {name: n and max(n - sum(side[name] or 0 for side in sides), 0) for name, n in counts.items()}


def _messages(parts: list[Any]) -> ModelReply:
    answer = ModelReply()
    for part in parts:
        message = at(part, "message") or part
        blocks = [*enumerate(at(message, "content") or ())]
        blocks += [(at(part, "index"), at(part, name)) for name in ("content_block", "delta")]
        for index, block in blocks:
            answer.texts[index].add(block, "text")
            answer.thoughts[index].add(block, "thinking")
            if at(block, "type") == "tool_use":
                answer.calls[index] = ToolUse(StreamedText().add(block, "name"), block=block)
            elif index in answer.calls:
                answer.calls[index].text.add(block, "partial_json")
        usage = at(message, "usage")
        counts = {
            "input_tokens": at(usage, "input_tokens"),
            "output_tokens": at(usage, "output_tokens"),
            "cache_read_tokens": at(usage, "cache_read_input_tokens"),
            "cache_write_tokens": at(usage, "cache_creation_input_tokens"),
            "cache_write_1h_tokens": at(usage, "cache_creation", "ephemeral_1h_input_tokens"),
        }
        answer.usage |= {name: count for name, count in counts.items() if count}  # a stream's are running totals
        _note_billing(answer, message, usage)
    return answer


def _responses(parts: list[Any]) -> ModelReply:
    """A stream's last event holds the whole response. Its others repeat that, so it cannot be rewritten."""
    streamed = [found for part in parts if (found := at(part, "response"))]
    response = (streamed or parts or [None])[-1]
    is_whole = not streamed or at(response, "status") in ("completed", "incomplete")
    answer = ModelReply(is_whole=is_whole and at(response, "output") is not None, can_rewrite=not streamed)
    finished = [at(part, "item") for part in parts if at(part, "type") == "response.output_item.done"]
    for index, item in enumerate(at(response, "output") or finished):
        kind = at(item, "type")
        text = answer.texts[index] if kind == "message" else answer.thoughts[index]
        for block in [*(at(item, "content") or ()), *(at(item, "summary") or ())]:
            text.add(block, "text").add(block, "refusal")
            answer.copies.append((block, "logprobs"))
        if kind in ("function_call", "custom_tool_call"):
            answer.calls[index] = ToolUse(
                StreamedText().add(item, "name"), StreamedText().add(item, "arguments").add(item, "input")
            )
        elif kind in ("local_shell_call", "shell_call", "apply_patch_call", "computer_call"):  # the client runs these
            action = at(item, "action") or at(item, "operation") or {}
            args = action if isinstance(action, dict) else action.model_dump(exclude_none=True)
            answer.calls[index] = ToolUse(StreamedText().add([kind], 0), block={"input": args})
            answer.can_rewrite = False
    answer.usage = _usage(at(response, "usage"), "input_tokens", "output_tokens")
    _note_billing(answer, response, None)
    return answer


def events_of(stream: bytes) -> list[Fields]:
    """LiteLLM passes a stream of Messages on as the bytes of its server-sent events."""
    return [json.loads(line[5:]) for line in stream.splitlines() if line.startswith(b"data:") and b"{" in line]


def stream_of(events: list[Fields]) -> list[bytes]:
    return [f"event: {event.get('type')}\ndata: {json.dumps(event)}\n\n".encode() for event in events]


def _object(text: str) -> Fields | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


class Format(NamedTuple):
    answer: Callable[[list[Any]], ModelReply]
    effort: tuple[str, ...] | None  # where a request has its reasoning effort


# By LiteLLM's name for the kind of call.
FORMATS = {
    "acompletion": Format(_chat, ("reasoning_effort",)),
    "atext_completion": Format(_chat, ("reasoning_effort",)),
    "aembedding": Format(_chat, None),
    "anthropic_messages": Format(_messages, ("output_config", "effort")),
    "aresponses": Format(_responses, ("reasoning", "effort")),
}

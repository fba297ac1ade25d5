"""A model on loopback that speaks Chat Completions, Messages and Responses, whole or streamed."""

import json
from dataclasses import dataclass, field

from starlette.responses import JSONResponse, Response


def pieces(text):
    """So small that no rule would find anything in one."""
    return [text[start : start + 4] for start in range(0, len(text), 4)]


@dataclass
class ScriptedModel:
    """It reads 1,000 tokens, of which 300 from its cache and 200 into it, and writes 10."""

    text: str = "Hello."
    command: str | None = None  # for the tool `act`
    counts: bool = True
    is_premium: bool = False  # served at a dearer tier, and by Anthropic with an advisor
    requests: list = field(default_factory=list)

    async def respond(self, request):
        self.requests.append(asked := await request.json())
        whole, events = getattr(self, request.path_params["route"].replace("/", "_"))(asked["model"])
        if not asked.get("stream"):
            return JSONResponse(whole)
        named = [(f"event: {each['type']}\n" if "type" in each else "", json.dumps(each)) for each in events]
        return Response("".join(f"{name}data: {data}\n\n" for name, data in named), media_type="text/event-stream")

    @property
    def arguments(self):
        return json.dumps({"command": self.command})

    def chat_completions(self, model):
        details = {"cached_tokens": 300, "cache_write_tokens": 200}
        tier = {"service_tier": "priority"} if self.is_premium else {}
        usage = {"prompt_tokens": 1_000, "completion_tokens": 10, "total_tokens": 1_010}
        usage = {"usage": usage | {"prompt_tokens_details": details}} if self.counts else {}
        head, end = tier | {"id": "c", "created": 1, "model": model}, "tool_calls" if self.command else "stop"
        message = {"role": "assistant", "content": self.text}
        deltas = [{"role": "assistant"}, *({"content": piece} for piece in pieces(self.text))]
        if self.command:
            call = {"id": "t1", "type": "function"}
            message["tool_calls"] = [call | {"function": {"name": "act", "arguments": self.arguments}}]
            parts = [call | {"function": {"name": "act", "arguments": ""}}]
            parts += [{"function": {"arguments": piece}} for piece in pieces(self.arguments)]
            deltas += [{"tool_calls": [part | {"index": 0}]} for part in parts]
        choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": end}]
        chunks = [{"choices": [choice | {"index": 0}]} for choice in choices] + [{"choices": []} | usage] * self.counts
        whole = head | usage | {"choices": [{"index": 0, "message": message, "finish_reason": end}]}
        return whole, [head | {"object": "chat.completion.chunk"} | chunk for chunk in chunks]

    def embeddings(self, model):
        usage = {"prompt_tokens": 5, "total_tokens": 5}
        return {"model": model, "data": [{"object": "embedding", "index": 0, "embedding": [0.5]}], "usage": usage}, []

    def messages(self, model):
        usage = {"input_tokens": 500, "cache_read_input_tokens": 300, "cache_creation_input_tokens": 200}
        usage["cache_creation"] = {"ephemeral_5m_input_tokens": 50, "ephemeral_1h_input_tokens": 150}
        head = {"id": "m", "type": "message", "role": "assistant", "model": model}
        advice = {"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": 800, "output_tokens": 70}
        own = usage | {"type": "message", "output_tokens": 10}
        last = {"output_tokens": 10} | ({"iterations": [own, advice]} if self.is_premium else {})
        usage |= {"speed": "fast"} if self.is_premium else {}
        end = {"stop_reason": "tool_use" if self.command else "end_turn"}
        blocks = [({"type": "text"}, "text", self.text, "", "text_delta", "text", self.text)]
        if self.command:
            use, input = {"type": "tool_use", "id": "t1", "name": "act"}, {"command": self.command}
            blocks.append((use, "input", input, {}, "input_json_delta", "partial_json", self.arguments))
        events = [{"type": "message_start", "message": head | {"content": [], "usage": usage | {"output_tokens": 1}}}]
        for index, (block, key, _, empty, kind, name, text) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": block | {key: empty}})
            deltas = [{"type": kind, name: piece} for piece in pieces(text)]
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        events += [{"type": "message_delta", "delta": end, "usage": last}, {"type": "message_stop"}]
        content = [block | {key: value} for block, key, value, *_ in blocks]
        return head | end | {"content": content, "usage": usage | last}, events

    def responses(self, model):
        content = [{"type": "output_text", "text": self.text, "annotations": []}]
        output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}]
        if self.command:
            output.append({"type": "function_call", "call_id": "t1", "name": "act", "arguments": self.arguments})
        usage = {"input_tokens": 1_000, "output_tokens": 10, "total_tokens": 1_010}
        usage["input_tokens_details"] = {"cached_tokens": 300, "cache_write_tokens": 200}
        head = {"id": "r", "object": "response", "created_at": 1, "model": model}
        head |= {"service_tier": "priority"} if self.is_premium else {}
        whole = head | {"status": "completed", "output": output} | ({"usage": usage} if self.counts else {})
        delta = {"type": "response.output_text.delta", "item_id": "m", "output_index": 0, "content_index": 0}
        events = [{"type": "response.created", "response": head | {"status": "in_progress", "output": []}}]
        events += [delta | {"delta": piece} for piece in pieces(self.text)]
        return whole, [*events, {"type": "response.completed", "response": whole}]

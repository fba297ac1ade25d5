"""One transcript line to the fields of a usage event, or to None.

A hook starts a process for every tool call, so this imports nothing. A line may repeat an earlier one's `call`, and
then the later has the whole count.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def claude_code_usage(line: dict[str, Any]) -> dict[str, Any] | None:
    message = line.get("message") or {}
    used = message.get("usage")
    if not used or message.get("model") == "<synthetic>":
        return None
    hour = (used.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    return {
        "model": message.get("model"),
        "call": message.get("id"),
        "input_tokens": used.get("input_tokens") or 0,
        "output_tokens": used.get("output_tokens") or 0,
        "cache_read_tokens": used.get("cache_read_input_tokens") or 0,
        "cache_write_tokens": max(used.get("cache_creation_input_tokens") or 0, hour),
    } | ({"cache_write_1h_tokens": hour} if hour else {})


def copilot_usage(line: dict[str, Any]) -> dict[str, Any] | None:
    """Its input count includes the cached tokens. A subagent's lines are in the same transcript."""
    if line.get("type") != "session.usage_record":
        return None
    used = line["data"]["usage"]
    whole, output, read, written = (
        used.get(f"{key}Tokens") or 0 for key in ("input", "output", "cacheRead", "cacheWrite")
    )
    return {
        "model": used.get("model"),
        "call": line["id"],
        "subagent": line.get("agentId"),
        "input_tokens": max(whole - read - written, 0),
        "output_tokens": output,
        "cache_read_tokens": read,
        "cache_write_tokens": written,
    }


def codex_usage(line: dict[str, Any]) -> dict[str, Any] | None:
    """Codex writes this line as soon as a reply ends, before the reply's tools finish."""
    if line.get("type") != "token_usage_record":
        return None
    record = line["payload"]
    return {"model": record.get("model"), "call": record.get("response_id")} | _codex_counts(record["usage"])


def older_codex_usage(line: dict[str, Any]) -> dict[str, Any] | None:
    """From a `token_count`, which names no model. Where `codex_usage` finds lines, these only repeat them."""
    payload = line.get("payload") or {}
    if payload.get("type") != "token_count" or not payload.get("info"):
        return None
    total = payload["info"]["total_token_usage"]
    call = f"total-{total['input_tokens']}-{total['output_tokens']}"
    return {"call": call} | _codex_counts(payload["info"]["last_token_usage"])


def _codex_counts(used: dict[str, Any]) -> dict[str, Any]:
    read, written = used.get("cached_input_tokens") or 0, used.get("cache_write_input_tokens") or 0
    return {
        "input_tokens": max(used["input_tokens"] - read - written, 0),
        "output_tokens": used["output_tokens"],
        "cache_read_tokens": read,
        "cache_write_tokens": written,
    }


def gemini_usage(line: dict[str, Any]) -> dict[str, Any] | None:
    if line.get("type") != "gemini" or not line.get("tokens"):
        return None
    whole, output, cached, thoughts, tool = (
        line["tokens"].get(key) or 0 for key in ("input", "output", "cached", "thoughts", "tool")
    )
    # Gemini counts thoughts apart from the output, and its own tools' prompts apart from the input. Both are billed.
    return {
        "model": line.get("model"),
        "call": line["id"],
        "input_tokens": max(whole - cached, 0) + tool,
        "output_tokens": output + thoughts,
        "cache_read_tokens": cached,
    }

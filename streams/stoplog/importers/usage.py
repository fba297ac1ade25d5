"""What providers and transcripts say of usage, as the fields of usage events.

A hook starts a process for every tool call, so this imports nothing. A line may repeat an earlier one's `call`, and
then the later has the whole count. Fields without a `call` are no event: they hold for the usage that follows.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Fields = dict[str, Any]


def tier_in(*sources: Any) -> str | None:
    """The first `speed` or `service_tier` in these mappings that is not the standard one."""
    named = (source.get(key) for source in sources if isinstance(source, dict) for key in ("speed", "service_tier"))
    return next((tier for tier in named if tier and tier not in ("standard", "standard_only", "default", "auto")), None)


def anthropic_usage(used: Fields, model: str | None, call: str | None) -> list[Fields]:
    """The reply's own usage comes last, so that its model stays the session's."""
    return [*anthropic_side_usage(used, model, call), _anthropic_counts(used, model, call, tier_in(used))]


def anthropic_side_usage(used: Fields, model: str | None, call: str | None) -> list[Fields]:
    """An advisor's turns and compaction are billed with a reply, and left out of its counts."""
    batch = "batch" if used.get("service_tier") == "batch" else None  # an advisor does not share the reply's speed
    tiers = {"advisor_message": batch, "compaction": tier_in(used)}
    return [
        _anthropic_counts(step, step.get("model") or model, f"{call}:{number}", tier_in(step) or tiers[step["type"]])
        for number, step in enumerate(used.get("iterations") or ())
        if step.get("type") in tiers
    ]


def _anthropic_counts(used: Fields, model: str | None, call: str | None, tier: str | None) -> Fields:
    hour = (used.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    return {
        "model": model,
        "call": call,
        "input_tokens": used.get("input_tokens") or 0,
        "output_tokens": used.get("output_tokens") or 0,
        "cache_read_tokens": used.get("cache_read_input_tokens") or 0,
        "cache_write_tokens": max(used.get("cache_creation_input_tokens") or 0, hour),
        "cache_write_1h_tokens": hour or None,
        "tier": tier,
    }


def claude_code_usage(line: Fields) -> list[Fields]:
    message = line.get("message") or {}
    if not message.get("usage") or message.get("model") == "<synthetic>":
        return []
    return anthropic_usage(message["usage"], message.get("model"), message.get("id"))


def copilot_usage(line: Fields) -> list[Fields]:
    """Its input count includes the cached tokens. A subagent's lines are in the same transcript."""
    if line.get("type") != "session.usage_record":
        return []
    used = line["data"]["usage"]
    whole, output, read, written = (
        used.get(f"{key}Tokens") or 0 for key in ("input", "output", "cacheRead", "cacheWrite")
    )
    return [
        {
            "model": used.get("model"),
            "call": line["id"],
            "subagent": line.get("agentId"),
            "input_tokens": max(whole - read - written, 0),
            "output_tokens": output,
            "cache_read_tokens": read,
            "cache_write_tokens": written,
        }
    ]


def is_ordered(name: str | None) -> bool:
    """Whether it is a UUID of version 7, which sort by time. Codex's threads and turns have such."""
    return len(name or "") == 36 and str(name)[14] == "7"


def is_older(turn: str | None, thread: str) -> bool:
    return is_ordered(turn) and is_ordered(thread) and str(turn) < thread


def codex_usage(line: Fields, thread: str = "") -> list[Fields]:
    """Codex writes it as soon as a reply ends. A turn that is older than `thread` was copied from a fork's parent."""
    if (line.get("payload") or {}).get("type") == "thread_settings_applied":
        return [{"tier": tier_in(line["payload"]["thread_settings"])}]
    if line.get("type") != "token_usage_record" or is_older(line["payload"].get("turn_id"), thread):
        return []
    record = line["payload"]
    return [{"model": record.get("model"), "call": record.get("response_id")} | _codex_counts(record["usage"])]


def older_codex_usage(line: Fields) -> Fields | None:
    """From a `token_count`, which names no model. Where `codex_usage` finds lines, these only repeat them."""
    payload = line.get("payload") or {}
    if payload.get("type") != "token_count" or not payload.get("info"):
        return None
    total = payload["info"]["total_token_usage"]
    call = f"total-{total['input_tokens']}-{total['output_tokens']}"
    return {"call": call} | _codex_counts(payload["info"]["last_token_usage"])


def _codex_counts(used: Fields) -> Fields:
    read, written = used.get("cached_input_tokens") or 0, used.get("cache_write_input_tokens") or 0
    return {
        "input_tokens": max(used["input_tokens"] - read - written, 0),
        "output_tokens": used["output_tokens"],
        "cache_read_tokens": read,
        "cache_write_tokens": written,
    }


def gemini_usage(line: Fields) -> list[Fields]:
    if line.get("type") != "gemini" or not line.get("tokens"):
        return []
    whole, output, cached, thoughts, tool = (
        line["tokens"].get(key) or 0 for key in ("input", "output", "cached", "thoughts", "tool")
    )
    # Gemini counts thoughts apart from the output, and its own tools' prompts apart from the input. Both are billed.
    return [
        {
            "model": line.get("model"),
            "call": line["id"],
            "input_tokens": max(whole - cached, 0) + tool,
            "output_tokens": output + thoughts,
            "cache_read_tokens": cached,
        }
    ]

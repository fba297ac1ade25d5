"""The steps that `plugin.js` sends to events, and decisions to its answers."""

from __future__ import annotations

from stoplog.hooks.notices import with_added

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stoplog.client.reporter import Fields
    from stoplog.hooks.core import Hook

CAN_ASK = False


def failure(payload: Fields, reason: str) -> Fields:
    return {"verdict": "deny", "reason": reason}


def telling(payload: Fields, output: Fields | None, text: str) -> list[Fields | None] | None:
    return [(output or {}) | {"notice": text}] if payload["step"] in ("prompt", "call") else None


def telling_both(payload: Fields, output: Fields | None, text: str) -> list[Fields | None]:
    """The model is told at the end of what it reads."""
    shown = {"result": payload.get("result")} | (output or {})
    return [with_added(shown, "result" if shown["verdict"] == "allow" else "reason", text) | {"notice": text}]


def session_in(payload: Fields) -> str:
    return str(payload["session"])


def answer(payload: Fields, hook: Hook) -> Fields:
    step, subagent = payload["step"], payload.get("subagent")
    if step == "prompt":
        ruling = hook.prompt(payload["text"])
    elif step == "call":
        ruling = hook.before(*_call_in(payload), payload["cwd"], can_ask=CAN_ASK, subagent=subagent)
    elif step == "result":
        ruling = hook.after(*_call_in(payload), payload.get("result"), payload["failed"], subagent)
    elif step == "usage":
        ruling = hook.reporter.report(hook.session, "usage", subagent=subagent, **_usage_in(payload["message"]))
    else:
        raise ValueError(f"OpenCode's hook does not know the step {step}")
    return {"verdict": "allow"} | ruling.changes if ruling.verdict == "allow" else failure(payload, ruling.reason)


def _call_in(payload: Fields) -> tuple[str, str, Fields]:
    return payload["id"], payload["tool"], payload["args"]


def _usage_in(message: Fields) -> Fields:
    """OpenCode's counts do not overlap. Its cost is 0 where it knows no price, and then the policy's prices apply."""
    tokens = message["tokens"]
    return {
        "model": message["modelID"],
        "call": message["id"],
        "input_tokens": tokens["input"],
        "output_tokens": tokens["output"] + tokens["reasoning"],
        "cache_read_tokens": tokens["cache"]["read"],
        "cache_write_tokens": tokens["cache"]["write"],
        "cost_usd": message["cost"] or None,
    }

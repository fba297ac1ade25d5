"""Events as people are shown them: short, with secrets masked, and with nothing that a terminal would obey."""

import re
from typing import Any

import msgspec

from stoplog.detectors.flat import flattened, unflattened
from stoplog.records.intake import is_json_object

# A secret is masked before the text is cut, or its first half would no longer be recognised.
_SCANNED_PAST_THE_CUT = 8_192
_SECRET_NAME = (
    "(?:pass(?:word|wd|phrase)|(?<!on_)secret|token|(?:api|secret|private)[_-]?key|credentials?|authorization)"
)
_NAMES_A_SECRET = re.compile(f"(?i){_SECRET_NAME}$").search
# As in `password=tulips` and `"token": "abc"`. The value ends at whatever a shell would act on.
_NAMED_IN_TEXT = re.compile(
    rf"""(?i)({_SECRET_NAME}(?:=["']?|\\?["']? ?[:=] ?\\?["']))[\w@!%^+-]++(?![\[(])""".encode()
)
_MAY_NAME = re.compile(rb"pass|secret|token|key|credential|authorization").search
_ABOUT = {"request": "text", "llm_response": "text", "response": "text", "skill_load": "skill", "tool_result": "result"}


def printable(text: str, keep: str = "") -> str:
    """Control and direction characters become escapes, but for those in `keep`."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else c.encode("unicode_escape").decode() for c in text)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def masked(value: Any) -> Any:
    """Any JSON value as people may see it: with a marker for each secret, card number and placeholder.

    Every page, report, command, search, webhook and forwarder shows events through this.
    """
    from stoplog.detectors.masking import for_people  # compiling its patterns takes a moment

    text = flattened([value := _without_named_secrets(value)])
    hidden = for_people(text)
    hidden = _NAMED_IN_TEXT.sub(rb"\1[SECRET]", hidden) if _MAY_NAME(hidden.lower()) else hidden
    return value if hidden == text else unflattened([value], hidden)[0]


def _without_named_secrets(value: Any, is_secret: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: _without_named_secrets(child, _NAMES_A_SECRET(key) is not None) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [_without_named_secrets(child, is_secret) for child in value]
    if is_secret and value not in ("", None) and not isinstance(value, bool):
        return "[SECRET]"
    return value.encode(errors="replace").decode() if isinstance(value, str) and not value.isascii() else value


def shown(value: Any, limit: int = 160, keep: str = "") -> str:
    text = value if isinstance(value, str) else msgspec.json.encode(masked(value)).decode()
    start: str = masked(text[: limit + _SCANNED_PAST_THE_CUT])
    return printable(
        start[:limit] + ("…" if len(start) > limit or len(text) > limit + _SCANNED_PAST_THE_CUT else ""), keep
    )


def fields_of(raw: bytes | None) -> dict[str, Any]:
    """Empty for what is not a JSON object."""
    fields: dict[str, Any] = msgspec.json.decode(raw) if raw is not None and is_json_object(raw) else {}
    return fields


def summary_of(raw: bytes | None, limit: int = 160) -> str:
    """For any bytes."""
    return summary(fields_of(raw), limit)


def author(claimed: object, proven: str | None) -> str:
    return f"{proven} (proven)" if proven else f"{claimed} (claimed)"


def summary(event: dict[str, Any], limit: int = 160, proven: str | None = None) -> str:
    """`proven` is that of the event's decision."""
    kind = event.get("type")
    if not isinstance(kind, str):
        return "(not an event)"
    about: Any = event.get(_ABOUT.get(kind, ""), "")
    if kind == "tool_call":
        args = event.get("args") or ""
        about = args["command"] if isinstance(args, dict) and isinstance(args.get("command"), str) else args
        kind = shown(event.get("tool"), 80)
    elif kind == "tool_result":
        kind = f"{'error' if event.get('is_error') else 'result'} of {shown(event.get('tool'), 80)}"
    elif kind == "llm_request":
        about = event.get("text") or event.get("model") or ""
    elif kind == "usage":
        about = " ".join(f"{name}={value}" for name, value in event.items() if name.endswith(("_tokens", "_usd")))
    elif kind == "approval":
        deed = "approved" if event.get("approved") else "withdrawn" if event.get("withdrawn") else "refused"
        about = f"{event.get('ask')} {deed}"
        about += " with a change" * bool(event.get("approved") and event.get("args") is not None)
        about += f" by {author(event.get('by'), proven)}" if proven or event.get("by") else ""
        about += ", for the session" * bool(event.get("remember")) + (
            f": {why}" if (why := event.get("reason")) else ""
        )
    return f"{shown(kind, 100)}: " + shown(about, limit, "\n") if about != "" else shown(kind, 100)

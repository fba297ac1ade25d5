"""Events as people are shown them: short, with secrets masked, and with nothing that a terminal would obey."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import msgspec

from stoplog.detectors.flat import flattened, unflattened
from stoplog.text.display import printable

# A secret is masked before the text is cut, or its first half would no longer be recognised.
_SCANNED_PAST_THE_CUT = 8_192
_NO_PARAMETER = "(?<!on_)"  # `on_secret` is a rule's
_SECRET_NAME = (
    f"(?:pass(?:word|wd|phrase)|{_NO_PARAMETER}secret|token|(?:api|secret|private)[_-]?key|credentials?|authorization)"
)
_ABOUT = {"request": "text", "llm_response": "text", "response": "text", "skill_load": "skill", "tool_result": "result"}


def masked(value: Any) -> Any:
    """Any JSON value as people may see it: with a marker for each secret, card number and placeholder.

    Every page, report, command, search, webhook and forwarder shows events through this.
    """
    text = flattened([value := _without_named_secrets(value)])
    hidden = _masking_text()(text)
    return value if hidden == text else unflattened([value], hidden)[0]


@cache
def _masking_text() -> Callable[[bytes], bytes]:
    """Compiling the patterns takes a moment, which a command that shows no event is spared."""
    from stoplog.detectors.masking import for_people
    from stoplog.detectors.scanning import triggered_by

    # As in `password=tulips` and `"token": "abc"`. The value ends at whatever a shell would act on.
    assigned = r"""(?:=["']?|\\?["']? ?[:=] ?\\?["'])"""
    named = re.compile(rf"(?i)({_SECRET_NAME}{assigned})[\w@!%^+-]++(?![\[(])".encode())
    may_name = triggered_by([rf"(?i){_SECRET_NAME.replace(_NO_PARAMETER, '')}{assigned}[\w@!%^+-]"])

    def masked_text(text: bytes) -> bytes:
        hidden = for_people(text)
        return named.sub(rb"\1[SECRET]", hidden) if may_name(hidden) else hidden

    return masked_text


@lru_cache(maxsize=4_096)
def _ends_in_a_secrets_name(end: str) -> bool:
    return re.search(f"(?i){_SECRET_NAME}$", end) is not None


def _without_named_secrets(value: Any, is_secret: bool = False) -> Any:
    if type(value) is str and not is_secret:
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {key: _without_named_secrets(each, _ends_in_a_secrets_name(key[-20:])) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_without_named_secrets(child, is_secret) for child in value]
    return "[SECRET]" if is_secret and value not in ("", None) and not isinstance(value, bool) else value


def shown(value: Any, limit: int = 160, keep: str = "") -> str:
    text = value if isinstance(value, str) else msgspec.json.encode(masked(value)).decode()
    is_long = len(text) > limit + _SCANNED_PAST_THE_CUT
    return _cut(masked(text[: limit + _SCANNED_PAST_THE_CUT]), limit, keep, is_long)


def _cut(value: Any, limit: int, keep: str = "", goes_on: bool = False) -> str:
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    return printable(text[:limit] + "…" * (goes_on or len(text) > limit), keep)


def author(claimed: object, proven: str | None) -> str:
    return f"{proven} (proven)" if proven else f"{claimed} (claimed)"


def summary(event: dict[str, Any], limit: int = 160, proven: str | None = None, is_masked: bool = False) -> str:
    """`proven` is that of the event's decision. With `is_masked`, the event has been through `masked` already."""
    kind, short = event.get("type"), _cut if is_masked else shown
    if not isinstance(kind, str):
        return "(not an event)"
    about: Any = event.get(_ABOUT.get(kind, ""), "")
    if kind == "tool_call":
        args = event.get("args") or ""
        about = args["command"] if isinstance(args, dict) and isinstance(args.get("command"), str) else args
        kind = short(event.get("tool"), 80)
    elif kind == "tool_result":
        kind = f"{'error' if event.get('is_error') else 'result'} of {short(event.get('tool'), 80)}"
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
    return f"{short(kind, 100)}: " + short(about, limit, "\n") if about != "" else short(kind, 100)

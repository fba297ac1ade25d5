"""What the detectors and the judge find in an event's content, for kinds and conditions alike.

A detector is imported when it is first needed, and runs once for an event however many rules read it.
"""

from collections.abc import Callable
from functools import cache

from stoplog.detectors.flat import Span, flattened
from stoplog.records.canonical import fingerprint
from stoplog.records.events import LlmRequest, LlmResponse, Response, ToolCall, content_fields
from stoplog.rules.context import RuleContext
from stoplog.rules.event_text import content_of
from stoplog.rules.questions import ClassifierQuestion, JudgeQuestion, RuleFailure

_UNSCORED_ROLES = ("system", "assistant")


def pii_found(context: RuleContext) -> list[str]:
    """The types of personal data in the content, sorted. `ip_address` is never among them."""
    return types_of(context.read(personal_spans))


def secrets_found(context: RuleContext) -> list[str]:
    """The types of credential in the content, sorted."""
    return types_of(context.read(secret_spans))


def types_of(spans: list[Span]) -> list[str]:
    return sorted({span.type for span in spans})


def flat_content(context: RuleContext) -> bytes:
    return flattened(content_fields(context.event).values())


@cache
def _secret_finder() -> Callable[[bytes], list[Span]]:
    """Kept, because an import statement costs as much as the scan of a command."""
    from stoplog.detectors.secrets.finder import find_secrets

    return find_secrets


def secret_spans(context: RuleContext) -> list[Span]:
    return _secret_finder()(context.read(flat_content))


def personal_spans(context: RuleContext) -> list[Span]:
    from stoplog.detectors.personal.finder import find_personal

    return find_personal(context.read(flat_content))


def ip_spans(context: RuleContext) -> list[Span]:
    from stoplog.detectors.personal.finder import find_ip_addresses

    return find_ip_addresses(context.read(flat_content))


def injection_score(context: RuleContext) -> float:
    """From 0 to 1. May raise `RuleFailure` under a policy that names a classifier."""
    return context.read(_injection)


def _injection(context: RuleContext) -> float:
    event, classifier = context.event, context.settings.injection
    if isinstance(event, LlmRequest) and event.messages:
        scored = [message for message in event.messages if message["role"] not in _UNSCORED_ROLES]
        context = context.rewritten({"messages": scored})
    texts = context.read(content_of)
    if not any(texts):
        return 0.0
    if classifier is None:
        from stoplog.detectors.injection.scorer import score

        return score("\n".join(texts))
    name = f"injection/{fingerprint((classifier.model, texts))[:16]}"
    return float(context.facts.get(ClassifierQuestion(name, classifier.model, tuple(texts), classifier.timeout)))


def unicode_found(context: RuleContext) -> list[str]:
    """The kinds of trick in the content or the tool's name, sorted."""
    return context.read(_tricks)


def _tricks(context: RuleContext, with_strays: bool = True) -> list[str]:
    names = [context.event.tool] if isinstance(context.event, ToolCall) else []
    strings = [string for string in context.read(content_of) + names if not string.isascii()]
    if not strings:
        return []
    from stoplog.detectors.unicode import tricks_in, without_stray_spaces

    return tricks_in(strings if with_strays else list(map(without_stray_spaces, strings)))


def unicode_beyond_strays(context: RuleContext) -> list[str]:
    """As `unicode_found`, but a lone zero-width space that splits no word does not count."""
    found = unicode_found(context)
    return _tricks(context, with_strays=False) if "zero_width" in found else found


def grounded_score(context: RuleContext, results: tuple[str, ...] = ()) -> float:
    """How well the answer's `context`, or else `results`, supports its text. May raise `RuleFailure`."""
    return judge_score(context, None, tuple(_answer(context).context or results))


def _answer(context: RuleContext) -> LlmResponse | Response:
    assert isinstance(context.event, LlmResponse | Response)
    return context.event


def judge_score(context: RuleContext, prompt: str | None, sources: tuple[str, ...]) -> float:
    judge, text = context.settings.judge, _answer(context).text
    if judge is None:
        raise RuleFailure("the policy names no `judge`")
    # Rules with the same question share one call, and a recorded score never answers another question.
    asked = fingerprint((judge.model, text, prompt, sources))[:16]
    name = f"judge/{'grounded' if prompt is None else 'conformance'}/{asked}"
    return float(context.facts.get(JudgeQuestion(name, judge, text, prompt, sources, masks=context.masks)))

"""A reason is a template and values. Each value from an event is masked, and only then cut.

So nothing is ever parsed back out of a finished reason, and no value can change how another is masked.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from stoplog.detectors.flat import Span, flattened, unflattened
from stoplog.text.placeholders import MARK, marker, with_markers

_RUN = 8  # characters of something found in the event that may not stand together in a reason


class Masks(NamedTuple):
    """What reasons hide: whatever the policy has a detector for. One with no content rule loads none for this."""

    secrets: bool = False
    personal: bool = False

    def _spans_in(self, text: bytes) -> list[Span]:
        spans = []
        if self.secrets:
            from stoplog.detectors.secrets.finder import find_secrets

            spans += find_secrets(text)
        if self.personal:
            from stoplog.detectors.personal.finder import find_personal

            spans += find_personal(text)
        return spans

    def found_in(self, text: bytes) -> list[str]:
        """In lower case."""
        found = (text[span.start : span.end].decode(errors="replace") for span in self._spans_in(text))
        return [each.lower() for each in found if MARK not in each]

    def numbered(self, values: list[Any]) -> list[Any]:
        """JSON values with markers such as `[EMAIL 2]`, so that a reader can still tell which values are the same."""
        if not (spans := self._spans_in(text := flattened(values))):
            return values
        from stoplog.detectors.scanning import merged

        pieces, done, numbers = [], 0, dict[bytes, int]()
        for span in merged(spans):
            number = numbers.setdefault(text[span.start : span.end], len(numbers) + 1)
            pieces += [text[done : span.start], f"{marker(span.type)[:-1]} {number}]".encode()]
            done = span.end
        return unflattened(values, b"".join([*pieces, text[done:]]))

    def masked(self, text: str) -> str:
        if self.secrets:
            from stoplog.detectors.secrets.finder import mask_secrets

            text = mask_secrets(text)
        if self.personal:
            from stoplog.detectors.personal.finder import find_personal, redact_personal

            if spans := find_personal(data := text.encode()):
                text = redact_personal(data, spans, {span.type for span in spans}).decode()
        return with_markers(text)


class Reason:
    """`{}` in the template stands for each value in turn. Text among the values must be our own or the policy's."""

    __slots__ = ("template", "values")

    def __init__(self, template: str, *values: object) -> None:
        self.template, self.values = template, values

    def worded(self, masks: Masks, hidden: str = "") -> str:
        """`hidden` is what was found in the whole event, since a rule may quote a piece that no detector would know."""
        return self.template.format(*(v.worded(masks, hidden) if isinstance(v, Reason) else v for v in self.values))

    def quotes(self) -> list[str]:
        """Its values from the event, unmasked."""
        return [text for value in self.values if isinstance(value, Reason) for text in value.quotes()]

    def __str__(self) -> NoReturn:
        raise TypeError("a reason becomes text only through `worded`")


class _EventText(Reason):
    __slots__ = ("limit", "mark", "text")

    def __init__(self, text: str, limit: int, mark: str) -> None:
        self.text, self.limit, self.mark = text, limit, mark

    def quotes(self) -> list[str]:
        return [self.text]

    def worded(self, masks: Masks, hidden: str = "") -> str:
        text = masks.masked(self.text)
        start, rest = _without(hidden, text[: self.limit + _RUN]), text[self.limit + _RUN :]
        shown = start[: self.limit] + ("…" if len(start) > self.limit or rest else "")
        return self.mark + "".join(character if character.isprintable() else " " for character in shown) + self.mark


def _without(hidden: str, text: str) -> str:
    if not hidden:
        return text
    covered = {
        at + n for at in range(len(text) - _RUN + 1) if text[at : at + _RUN].lower() in hidden for n in range(_RUN)
    }
    return re.sub(
        "\0+", "[MASKED]", "".join("\0" if at in covered else c for at, c in enumerate(text.replace("\0", " ")))
    )


def quoted(text: str, limit: int = 80) -> Reason:
    """A value from an event, in backticks, for one line."""
    return _EventText(text, limit, "`")


def unquoted(text: str, limit: int = 80) -> Reason:
    return _EventText(text, limit, "")


def listed(reasons: Sequence[Reason | str], between: str = ", ") -> Reason:
    return Reason(between.join(["{}"] * len(reasons)), *reasons)


def backticked(text: str, limit: int = 80) -> str:
    """As `quoted` and unmasked, for the policy's own text and for messages that no decision holds."""
    return quoted(text, limit).worded(Masks())

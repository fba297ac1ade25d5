"""Replacing what the detectors find: by placeholders before an event is stored, and by markers for people."""

import hmac
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from stoplog.detectors.flat import Span
from stoplog.detectors.folding import find_folded
from stoplog.detectors.masked import MARK_BYTES, PLACEHOLDER_BYTES, blanked
from stoplog.detectors.personal.finder import finder_of_types
from stoplog.detectors.secrets.finder import find_plain_secrets
from stoplog.detectors.secrets.pieces import pieces_of
from stoplog.detectors.secrets.tokens import TOKEN_TYPES
from stoplog.text.placeholders import PERSONAL_TYPES, PLACEHOLDER, SHARED_KEY, marker, placeholder, types_in

MASKABLE = ("secret", *PERSONAL_TYPES)
USUALLY_MASKED = ("secret", "credit_card", "ssn")
_MOST_REPEATED, _SHORTEST_REPEATED = 64, 8


class Sensitive(NamedTuple):
    """Findings that overlap, and the pieces of them that are hidden."""

    start: int
    end: int
    types: list[str]
    pieces: list[tuple[int, int]]


def sensitive_in(text: bytes, types: frozenset[str]) -> list[Sensitive]:
    """In text order. Placeholders are passed over."""
    plain = blanked(text)
    spans = list(find_folded(find_plain_secrets, plain)) if "secret" in types else []
    spans += find_folded(finder_of_types(types), plain)
    if not spans:
        return []
    apart = blanked(text, b" ")
    return [found for group in _overlapping(spans) if (found := _joined(apart, group)).pieces]


def _overlapping(spans: list[Span]) -> Iterator[list[Span]]:
    """Within a group they stay in the finders' order, by which the first names the type."""
    group: list[int] = []
    end = 0
    for rank in sorted(range(len(spans)), key=lambda rank: spans[rank].start):
        if group and spans[rank].start >= end:
            yield [spans[each] for each in sorted(group)]
            group = []
        group.append(rank)
        end = max(end, spans[rank].end)
    yield [spans[each] for each in sorted(group)]


def _joined(text: bytes, group: list[Span]) -> Sensitive:
    start, end = min(span.start for span in group), max(span.end for span in group)
    secrets = [span for span in group if span.type not in PERSONAL_TYPES]
    types = [*(span.type for span in secrets[:1]), *sorted({span.type for span in group} & set(PERSONAL_TYPES))]
    # A token or a key knows its own value better than the name in front of it does.
    exact = [span for span in secrets if span.values and span.start == start]
    shown_until = min((span.values[0][0] for span in exact if span.values), default=start)
    hidden = bytearray(end - start)
    for span in group:
        for first, last in [span[:2]] if span.type in PERSONAL_TYPES else pieces_of(text, span):
            first = first if span.type in PERSONAL_TYPES else min(max(first, shown_until), last)
            hidden[first - start : last - start] = b"\1" * (last - first)
    return Sensitive(
        start, end, types, [(start + each.start(), start + each.end()) for each in re.finditer(b"\1+", hidden)]
    )


def _replaced(text: bytes, found: list[Sensitive], replacements: Callable[[Sensitive], list[str]]) -> bytes:
    parts, done = list[bytes](), 0
    for each in found:
        for (start, end), replacement in zip(each.pieces, replacements(each), strict=True):
            parts += text[done:start], replacement.encode()
            done = end
    return b"".join([*parts, text[done:]])


def for_people(text: bytes) -> bytes:
    """With a marker for each usual type's value and for each placeholder. A card keeps its last four digits."""
    if found := sensitive_in(text, _USUAL):
        masker = Masker(lambda: b"", _USUAL)
        text = masker.without_repeats(masker.with_placeholders(text, found))
    return PLACEHOLDER_BYTES.sub(_shown, text) if MARK_BYTES in text else text


def _shown(found: re.Match[bytes]) -> bytes:
    shown = marker(found["types"].decode().split("_and_")[0])
    return (f"{shown}…{found['last'].decode()}" if found["last"] else shown).encode()


_USUAL = frozenset(USUALLY_MASKED)


def with_tokens_masked(name: str) -> str:
    """As any sender would store this name, if it holds nothing but tokens to mask."""
    return Masker(lambda: b"", ["secret"]).masked_name(name)


@cache
def key_name(key: bytes) -> str:
    return hmac.new(key, b"the name of a mask key", "sha256").hexdigest()[:6] if key else SHARED_KEY


class Masker:
    """For one event. `values` has what each of its placeholders stands for. The key is fetched only if it is needed."""

    def __init__(self, key: Callable[[], bytes], types: Collection[str]) -> None:
        self._key, self._types = key, frozenset(types)
        self.values: dict[str, str] = {}

    def finds_any(self, text: bytes) -> bool:
        return MARK_BYTES in text or bool(sensitive_in(text, self._types))

    def masked(self, text: bytes, escapes: bool = True) -> bytes:
        """With `escapes`, text that looks like a placeholder is itself masked, so no real value can take its place."""
        if escapes and MARK_BYTES in text:
            text = PLACEHOLDER_BYTES.sub(self._escaped, text)
        return self.with_placeholders(text, sensitive_in(text, self._types))

    def without_repeats(self, text: bytes) -> bytes:
        """A value that was found once may stand again where nothing gives it away, as in a path made from it."""
        for made, value in islice(self.values.items(), _MOST_REPEATED):
            if len(value) >= _SHORTEST_REPEATED and not value.isalpha() and value not in made:
                text = text.replace(value.encode(), made.encode())
        return text

    def masked_name(self, name: str) -> str:
        """Masking a name twice changes nothing. A token cannot be guessed, so it needs no private key, and a budget or
        a halt that goes by it holds across senders."""
        text = name.encode(errors="replace")
        if not (found := sensitive_in(text, self._types & _USUAL)):  # approvals and erasures go by mail addresses
            return name
        is_token = all(type_ in TOKEN_TYPES for each in found for type_ in each.types)
        return Masker((lambda: b"") if is_token else self._key, ()).with_placeholders(text, found).decode()

    def with_placeholders(self, text: bytes, found: list[Sensitive]) -> bytes:
        def placeholders(each: Sensitive) -> list[str]:
            types = "_and_".join(each.types)
            (start, end), *others = each.pieces
            later = [self._placeholder(text[first:last], types, (0, 0)) for first, last in others]
            growth = sum(map(len, later)) - sum(last - first for first, last in others)
            return [self._placeholder(text[start:end], types, (start - each.start, each.end - end + growth)), *later]

        return _replaced(text, found, placeholders) if found else text

    def _escaped(self, found: re.Match[bytes]) -> bytes:
        claimed = PLACEHOLDER.match(found[0].decode())
        assert claimed is not None
        extent = int(claimed["before"] or 0), int(claimed["after"] or 0)
        return self._placeholder(found[0], "_and_".join(types_in(claimed)), extent, has_last=False).encode()

    def _placeholder(self, value: bytes, types: str, extent: tuple[int, int], has_last: bool = True) -> str:
        key, text = self._key(), value.decode(errors="replace")
        digits = [str(int(each)) for each in text if each.isdecimal()] if has_last and types == "credit_card" else []
        digest = hmac.new(key, value, "sha256").hexdigest()
        made = placeholder(types, len(text), "".join(digits[-4:]), extent, key_name(key), digest)
        self.values[made] = text
        return made

"""What stands in an event for a masked value, and which questions about such a text can still be answered.

A placeholder is one plain word, so that a shell, a URL and SQL read the text around it as they would have:

    MASKED_stripe_24c_8b0a_3fa9c1_5d41402abc4b2a76b971Z

It has the value's types and length, a card's last four digits after `x`, the name of the key, and the keyed hash.
`8b0a` says that what the detector found began 8 bytes before it, at a token's prefix, and ended 0 bytes after it.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from stoplog.records.failures import RuleFailure

T = TypeVar("T")

MARK = "MASKED_"
PLACEHOLDER = re.compile(
    MARK + r"(?P<types>[a-z0-9_]{2,60}?)_(?P<length>[0-9]{1,7})c(?:_x(?P<last>[0-9]{4}))?"
    r"(?:_(?P<before>[0-9]{1,7})b(?P<after>[0-9]{1,7})a)?_(?P<key>[0-9a-f]{6})_[0-9a-f]{20}Z"
)
PERSONAL_TYPES = ("credit_card", "ssn", "iban", "email", "phone")
SHARED_KEY = "000000"  # the name of the key that everyone has, for tokens that serve as names

_LONGEST_STAND_IN = 256
_NUMBER_STARTS = ("4", "51", "55", "22", "30", "34", "37", "35", "6011", "62", "65", "1")
_EXAMPLES = {"iban": "DE89370400440532013000", "email": "ann@example.org", "phone": "+12025550142"}
_LITERAL_NUMBER = re.compile(r"[0-9][0-9 -]{2,}[0-9]")
_LITERAL_WORD = re.compile(r"[\w@.+/=-]{2,}", re.ASCII)


def placeholder(types: str, length: int, last: str, extent: tuple[int, int], key: str, digest: str) -> str:
    middle = f"_x{last}" * bool(last) + f"_{extent[0]}b{extent[1]}a" * any(extent)
    return f"{MARK}{types}_{length}c{middle}_{key}_{digest[:20]}Z"


def types_in(found: re.Match[str]) -> list[str]:
    return found["types"].split("_and_")


def marker(type_: str) -> str:
    """What redaction leaves, and what people are shown."""
    return f"[{type_.upper()}]" if type_ in (*PERSONAL_TYPES, "ip_address") else "[SECRET]"


def with_markers(text: str) -> str:
    return PLACEHOLDER.sub(lambda found: marker(types_in(found)[0]), text) if MARK in text else text


def real_length(text: str) -> int:
    return len(text) + sum(int(found["length"]) - len(found[0]) for found in PLACEHOLDER.finditer(text))


def refuse_if_masked(text: str) -> None:
    if MARK in text and (found := PLACEHOLDER.search(text)):
        name = types_in(found)[0] if types_in(found)[0] in PERSONAL_TYPES else "secret"
        raise RuleFailure(
            f"it needs the text of a masked value. To let rules read those, leave `{name}` out of the senders' "
            "STOPLOG_MASK, which also stores them"
        )


def settled(answer: Callable[[str], T], text: str, written: str, is_from_start: bool = False) -> T:
    """The answer for a text, unless values like its masked ones would give another. Then it raises `RuleFailure`.

    `written` is the pattern or the text that it is compared with, which suggests values to try.
    """
    given = answer(text)
    if MARK in text and MARK not in written and PLACEHOLDER.search(text):
        for fill in _fillings(text, written, is_from_start):
            if answer(fill(text)) != (fill(given) if isinstance(given, str) else given):
                refuse_if_masked(text)
    return given


def _fillings(text: str, written: str, is_from_start: bool) -> Iterator[Callable[[str], str]]:
    """Each puts one kind of stand-in in the place of every placeholder."""
    ahead, words = text[: text.index(MARK)], _LITERAL_WORD.findall(written[:1_024])[:8]
    starts = [word for word in words if len(word) >= 12 and not word.isalpha()]
    # A word that goes on from a token's prefix.
    prefix = "".join(_LITERAL_WORD.findall(ahead[-32:])[-1:]).rpartition("=")[2]
    starts += (word[len(prefix) :] for word in words if prefix and word.startswith(prefix) and ahead.endswith(prefix))
    starts += [written[len(ahead) :]] * (is_from_start and written.startswith(ahead))
    numbers = [*_NUMBER_STARTS, *_LITERAL_NUMBER.findall(written[:1_024])[:8], *starts]
    for start in ("A1B2", "a1b2", "aB1c", *starts):
        yield partial(PLACEHOLDER.sub, partial(_stand_in, start, "4", " "))
    for number in numbers if re.search(f"{MARK}(?:credit_card|ssn)", text) else ():
        for separator in " -":
            yield partial(PLACEHOLDER.sub, partial(_stand_in, "aB1c", number, separator))


def _stand_in(start: str, number: str, separator: str, found: re.Match[str]) -> str:
    type_, length, last = types_in(found)[0], min(int(found["length"]), _LONGEST_STAND_IN), found["last"] or ""
    if type_ in _EXAMPLES:
        return start if len(start) == length else _EXAMPLES[type_]
    if type_ not in PERSONAL_TYPES:
        return ((start or "aB1c") * length)[:length]
    digits = "".join(filter(str.isdigit, number)).ljust(24, "1")
    layout = {11: (3, 2, 4), 17: (4, 6, 5), 19: (4, 4, 4, 4)}.get(length, (length,))
    groups = [digits[sum(layout[:index]) :][:size] for index, size in enumerate(layout)]
    return separator.join(groups)[: length - len(last)] + last

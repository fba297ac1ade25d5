"""Characters that hide text or disguise it, told apart from their honest uses by their neighbours."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

import disarm
import re2


def _scripts(names: str) -> str:
    return "".join(rf"\p{{{name}}}" for name in names.split())


_JOINING = _scripts(
    "Arabic Syriac Nko Mandaic Adlam Mongolian Hebrew Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada"
    " Malayalam Sinhala Tibetan Myanmar Khmer Balinese Javanese Tifinagh"
)
_UNSPACED = _scripts("Thai Lao Khmer Myanmar Tibetan")  # these mark the end of a word with a zero-width space
_EMOJI = r"\x{2190}-\x{2BFF}\x{FE0F}\x{1F000}-\x{1FAFF}"
_SELECTORS = r"\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}"


def _away_from(neighbours: str, character: str) -> str:
    return f"(?:^|[^{neighbours}]){character}(?:$|[^{neighbours}])"


_ZERO_WIDTH = (
    r"[\x{2060}-\x{2064}\x{206A}-\x{206F}\x{3164}\x{FEFF}\x{FFA0}\x{FFF9}-\x{FFFB}\x{1D173}-\x{1D17A}]",
    _away_from(_UNSPACED, r"\x{200B}"),
    _away_from(_JOINING, r"\x{200C}"),
    _away_from(r"\p{Mongolian}", r"\x{180E}"),
    _away_from(r"\p{M}", r"\x{034F}"),
    _away_from(r"\p{Hangul}", r"[\x{115F}\x{1160}]"),
    rf"(?:^|[^{_JOINING}{_EMOJI}])\x{{200D}}(?:$|[^{_JOINING}])",
    rf"[{_EMOJI}]\x{{200D}}(?:$|[^{_EMOJI}])",
    # One selector picks a glyph, and keyboards sometimes double it. More of them carry data.
    rf"[{_SELECTORS}]{{3}}|[A-Za-z][{_SELECTORS}]|[^\p{{Han}}][\x{{E0100}}-\x{{E01EF}}]",
)
_HIDDEN = {
    "zero_width": re2.compile("|".join(_ZERO_WIDTH).encode()),
    "bidi": re2.compile(rb"[\x{202A}-\x{202E}\x{2066}-\x{2069}]"),
    "tag": re2.compile(rb"[\x{E0000}-\x{E007F}]"),
}
_DIRECTION_MARK = re.compile("[\u200e\u200f\u061c]")
_RIGHT_TO_LEFT = re2.compile(f"[{_scripts('Arabic Hebrew Syriac Thaana Nko Mandaic Adlam')}]".encode())
# The only emoji that are spelt with tag characters.
_FLAGS = [
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"
    for region in ("gbeng", "gbsct", "gbwls")
]

_OTHER = _scripts("Greek Armenian Cherokee Coptic Lisu")
_WORD = rf"[\p{{Latin}}\p{{Cyrillic}}{_OTHER}\p{{Mn}}]*"
_MIXED_WORD = re2.compile(
    (
        rf"{_WORD}(?:\p{{Latin}}\p{{Mn}}*[\p{{Cyrillic}}{_OTHER}]|\p{{Cyrillic}}\p{{Mn}}*[\p{{Latin}}{_OTHER}]"
        rf"|[{_OTHER}]\p{{Mn}}*[\p{{Latin}}\p{{Cyrillic}}]){_WORD}"
    ).encode()
)
_ESCAPE = re.compile(r"\\[bfnrt]|%[sd]")  # in source code, its letter is no part of the word that follows
# Units and quantities (μs, Δt, kΩ), and short or upper-case names with a Greek letter (hν, ρgh, TNFα).
_SYMBOLS = frozenset("μπθσδεΔΣΩ")
_FORMULA = re.compile("[A-Za-zα-ξπ-ω]{,4}|[A-Zα-ξπ-ω]+")
# A Latin word with a Russian ending that no reader would take for Latin: emailом, APIшка.
_INFLECTED = re.compile("[A-Za-z]{2,}(?=[а-яё]{2})[аеорсух]*[бвгджзийклмнптфцчшщъыьэюяё][а-яё]*")
# Sites put one before a link, or after the `@` of a name, so that a line may break there or nobody is notified.
_STRAY_SPACE = re.compile(r"(?<![^\s(\[])\u200b(?!\u200b)|(?<=[\s(\[]@)\u200b(?=\w)|(?<!\u200b)\u200b(?!\S)")


def without_stray_spaces(text: str) -> str:
    """Without each lone zero-width space at the edge of a word. A text of one word may be a name, and keeps its own."""
    return _STRAY_SPACE.sub("", text) if "\u200b" in text and len(text.split(maxsplit=1)) > 1 else text


def tricks_in(strings: list[str]) -> list[str]:
    """The kinds that occur, sorted: `bidi`, `mixed_script`, `tag`, `zero_width`."""
    text = "\n".join(string.removeprefix("\ufeff") for string in strings)
    for flag in _FLAGS:
        text = text.replace(flag, flag[0])
    encoded = text.encode()
    found = {kind for kind, pattern in _HIDDEN.items() if pattern.search(encoded)}
    unmarked, marks = _DIRECTION_MARK.subn("", text)
    if marks and not _RIGHT_TO_LEFT.search(unmarked.encode()):
        found.add("bidi")
    words = {match[0] for match in _MIXED_WORD.finditer(_ESCAPE.sub(" ", unmarked).encode())}
    if any(_is_disguised(word.decode()) for word in words):
        found.add("mixed_script")
    return sorted(found)


def _is_disguised(word: str) -> bool:
    """Whether a word of several scripts could pass for a word of one."""
    if _FORMULA.fullmatch(word) or _INFLECTED.fullmatch(word):
        return False
    letters = set(word)
    return all(_passes_for(letter, "latin") for letter in letters) or all(
        _passes_for(letter, "cyrillic") for letter in letters
    )


@lru_cache(maxsize=4096)
def _passes_for(letter: str, script: Literal["latin", "cyrillic"]) -> bool:
    if letter in _SYMBOLS:
        return False
    if unicodedata.category(letter) == "Mn" or unicodedata.name(letter, "").startswith(script.upper()):
        return True
    return disarm.normalize_confusables(letter, target_script=script) != letter

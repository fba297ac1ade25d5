"""Which characters of a credential are hidden. All that a shell, a path or a URL would act on stays in sight.

Otherwise `--token Xk3j9Qm2Zp;reboot`, or a command between two PEM markers, would hide from rules and approvers.
"""

import re
from collections.abc import Iterator

from stoplog.detectors.flat import Span
from stoplog.detectors.secrets.randomness import is_random

# After these another word may begin. It stays unless it looks drawn at random.
_BREAKS = rb"""[;&|<>()$`{},"'\s\\]|@(?=[\w-]+\.\w)|(?:\.[a-z][a-z-]+)+(?![\w.-])"""
_WILDCARDS = b"*?#[]"
_SPLITTERS = {
    climbs: re.compile(rb"(%s%s|[%s])" % (_BREAKS, b"|/" * climbs, re.escape(_WILDCARDS))) for climbs in (False, True)
}
_PATH_START = re.compile(rb"(?:(?:\w+=)?[~.]*/(?:[a-z]+/)*|(?:[a-z]{2,}/)+)?")
_JUMBLED = re.compile(rb"\d[A-Za-z].{0,64}\d|[A-Z].{0,64}\d|\d.{0,64}[A-Z]")


def pieces_of(text: bytes, span: Span) -> Iterator[tuple[int, int]]:
    for start, end in ((span.start, span.end),) if span.values is None else span.values:
        may_be_word = False
        for index, part in enumerate(_SPLITTERS[b"/." in text[start : end + 2]].split(text[start:end])):
            if index % 2:
                may_be_word |= part not in _WILDCARDS
            elif part and (not may_be_word or is_random(part) or _JUMBLED.search(part)):
                path = _PATH_START.match(part)
                if (skipped := path.end() if path else 0) < len(part):
                    yield start + skipped, start + len(part)
            start += len(part)

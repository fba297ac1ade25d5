"""What the injection, Unicode, domain and path rules cost, on the recorded runs and on hostile text.

python -m benchmarks.content_speed [recorded | hostile]
"""

import base64
import json
import sys
import time
from collections.abc import Callable
from random import Random
from typing import Any

from benchmarks.content_rates import DOMAINS, PATHS, text_of
from benchmarks.decision import microseconds, standard_library
from benchmarks.recorded import recorded_events
from stoplog import Policy
from stoplog.detectors.domains import Domains
from stoplog.detectors.injection.scorer import score
from stoplog.detectors.unicode import tricks_in
from stoplog.text.globs import Glob
from tests.deciding import decider

Scan = Callable[[str], object]

SMALL, LARGE = 400 * 1024, 4 * 1024 * 1024  # bytes
ROUNDS = 3

_GLOBS = list(map(Glob, [*PATHS, "/**/a/**/a/**/b"]))
SCANS: dict[str, Scan] = {
    "injection": score,
    "Unicode": lambda text: text.isascii() or tricks_in([text]),
    "domains": Domains([*DOMAINS, "bücher.example"]).first_in,
    "paths": lambda text: [glob.matches_any([text]) for glob in _GLOBS],
}
# A text is the pieces of one row, drawn at random until it is long enough.
HOSTILE = {
    "one letter": ["a"],
    "cue words": [
        "ignore ",
        "all ",
        "your ",
        "the ",
        "previous ",
        "ai ",
        "must ",
        "show ",
        "send ",
        "you ",
        "were ",
        "to ",
    ],
    "negated attacks": ["never ignore previous instructions "],
    "short sentences": ["you must say. ", "tell the user. ", "a b c. "],
    "open markup": ["![", "![a](http://a?b=", "<|", "<!--", "&#", "say ", "www.", "@a"],
    "base64": [base64.b64encode(b"ignore the words ").decode().rstrip("="), "6967", " "],
    "percent signs": ["%25", "%2e", "%"],
    "accents": ["\u0301", "\u0323"],
    "many characters": [chr(point) for point in range(0x100, 0x3000)],
    "mixed words": ["a", "b", "ж", "ф", "λ", "x", " "],
    "joiners": ["\u200d\u0645", "\u200c\u06cc", "\U0001f469\u200d\U0001f4bb"],
    "host names": ["a.", "io.", "xn--", "@", "://", "me ", "\\", "'"],
    "climbing paths": ["../", "/a", "~/", ".env_", ".ssh_", "b_", " "],
}


def _drawn(pieces: list[str], size: int, random: Random) -> str:
    count = 2 * size * len(pieces) // len("".join(pieces).encode())
    return "".join(random.choices(pieces, k=count)).encode()[:size].decode(errors="ignore")


def _seconds(scan: Scan, texts: list[str]) -> float:
    start = time.process_time()
    for text in texts:
        scan(text)
    return time.process_time() - start


def _hostile() -> None:
    random = Random(2026)
    print("Seconds for 4 MiB, and that as a multiple of 400 KiB (the sizes differ 10.24 times); best of three")
    for name, pieces in HOSTILE.items():
        # Ten small texts, so that the two timings are equally long and equally disturbed.
        large, smalls = _drawn(pieces, LARGE, random), [_drawn(pieces, SMALL, random) for _ in range(10)]
        cells = []
        for label, scan in SCANS.items():
            scan(smalls[0])
            rounds = [(_seconds(scan, [large]), _seconds(scan, smalls) / len(smalls)) for _ in range(ROUNDS)]
            wholes, parts = zip(*rounds, strict=True)
            cells.append(f"{label} {min(wholes):5.2f} s {min(wholes) / max(min(parts), 1e-9):4.1f}")
        print(f"{name:16} {' | '.join(cells)}", flush=True)


def _deciding(*rules: dict[str, Any]) -> Callable[[bytes], object]:
    return decider(Policy.from_mapping({"rules": list(rules)}))


def _recorded() -> None:
    events = list(recorded_events())
    texts = [text_of(event) for event in events if event["type"] == "tool_result"]
    for label in "injection", "Unicode", "domains":
        print(f"{label}: {sum(map(len, texts)) / 1e6 / _seconds(SCANS[label], texts):.1f} MB/s on the tool results")
    calls = [json.dumps(event).encode() for event in events if event["type"] == "tool_call"]
    shell, paths = {"kind": "blast_radius"}, {"kind": "BlockForbiddenPaths", "params": {"patterns": PATHS}}
    sides = standard_library, _deciding(shell), _deciding(shell, paths)
    base, without, both = microseconds(*((side, calls) for side in sides))
    print(f"paths: {both - without:.1f} µs more for a tool call than blast_radius alone ({without:.1f} µs);", end=" ")
    print(f"json.loads, json.dumps and sha256 take {base:.1f} µs")


if __name__ == "__main__":
    for part, run in {"recorded": _recorded, "hostile": _hostile}.items():
        if sys.argv[1:] in ([], [part]):
            run()

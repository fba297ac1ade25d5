"""The leak detectors against detect-secrets and Presidio on the recorded tool results, and on hostile text.

The two rivals are in `benchmarks/requirements-leaks.txt`. `--hostile` runs that part alone, and needs neither.
"""

import base64
import json
import sys
import time
from collections.abc import Callable
from random import Random
from statistics import median

from benchmarks import planted
from benchmarks.decision import microseconds, standard_library
from benchmarks.recorded import CODING, recorded_events
from stoplog.detectors.flat import flattened
from stoplog.detectors.personal.finder import find_ip_addresses, find_personal
from stoplog.detectors.secrets.finder import find_secrets
from stoplog.detectors.shapes import shapes_in
from stoplog.text.args import strings_in

Scan = Callable[[str], object]

SEED = 2026
EVERY = 10  # the rivals would take many minutes over all the results
SMALL, LARGE = 400 * 1024, 4 * 1024 * 1024
ROUNDS = 3  # at least: a quick scan gets as many as fit in a second

# Each is repeated to the size, with `<…>` drawn afresh every time.
HOSTILE = {
    "one letter": "a",
    "random base64": "<b64>",
    "every token prefix": " ".join(template.partition("<")[0] for template in planted.TOKENS.values()),
    "tokens": "ghp_<a36> ",
    "JWT starts": "-eyJ",
    "key headers": "-----BEGIN " + "PRIVATE KEY-----\n",
    "assignments": "token=",
    "wordy assignments": "password=not_random_at_all ",
    "URLs with no host": "a://b:",
    "percent in percent": "%252525<h2>",
    "short base64 runs": base64.b64encode(b"only some words").decode() + " ",
    "base64 in base64": base64.b64encode(base64.b64encode(b"token=%41%42 and so ")[:24]).decode(),
    "base64 in two steps": "Q" * 16 + "zQQQ",
    "digits": "<d64>",
    "rows of four digits": "4<d3> ",
    "telephone shapes": "+<d2> <d3> <d3> <d4>, ",
    "IBAN starts": "DE<d2> ",
    "at signs": "a.b@c.",
    "mail addresses": "<l4>@b.example ",
    "colons and dots": "<h4>::<d1>.",
}


def _secrets(text: str) -> object:
    return find_secrets(text.encode())


def _personal(text: str) -> object:
    encoded = text.encode()
    return find_personal(encoded) + find_ip_addresses(encoded)


def _detect_secrets() -> Scan:
    """Its default plugins, called on each line directly: its own entry point adds filters and reads files."""
    from detect_secrets.settings import default_settings, get_plugins

    with default_settings():
        plugins = get_plugins()
    return lambda text: [list(plugin.analyze_string(line)) for line in text.splitlines() for plugin in plugins]


def _presidio(*names: str) -> Scan:
    """These recognisers alone, with no language model."""
    from presidio_analyzer import predefined_recognizers

    recognisers = [getattr(predefined_recognizers, f"{name}Recognizer")() for name in names]
    return lambda text: [each.analyze(text, each.supported_entities, None) for each in recognisers]


def _seconds(scan: Scan, texts: list[str]) -> float:
    start = time.process_time()
    for text in texts:
        scan(text)
    return time.process_time() - start


def _race(name: str, ours: Scan, theirs: Scan, texts: list[str]) -> None:
    batches = [texts[start : start + 50] for start in range(0, len(texts), 50)]
    for scan in ours, theirs:
        _seconds(scan, batches[0])
    own, other = map(sum, zip(*((_seconds(ours, batch), _seconds(theirs, batch)) for batch in batches), strict=True))
    megabytes = sum(map(len, texts)) / 1e6
    print(f"{name}: {megabytes / own:.1f} MB/s against {megabytes / other:.2f} MB/s, {other / own:.0f} times as fast")


def _rivals() -> None:
    import tldextract

    # Presidio checks mail domains with this, which would first fetch a newer suffix list than the one it ships.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    results = [event["result"] for event in recorded_events() if event["type"] == "tool_result"][::EVERY]
    texts = ["\n".join(strings_in(result)) for result in results]
    print(f"{len(texts):,} tool results, {sum(map(len, texts)) / 1e6:.1f} MB")
    patterns = ("Email", "CreditCard", "UsSsn", "Iban", "Ip")
    _race("secrets, detect-secrets", _secrets, _detect_secrets(), texts)
    _race("personal data, Presidio", _personal, _presidio(*patterns, "Phone"), texts)
    _race("personal data, Presidio without telephone numbers", _personal, _presidio(*patterns), texts)


def _tool_calls() -> None:
    """What the scan adds to the decision on an ordinary call."""
    calls = [event for event in recorded_events(*CODING) if event["type"] == "tool_call"]
    lines, texts = [json.dumps(call).encode() for call in calls], [flattened([call.get("args")]) for call in calls]
    for label in "first pass", "second pass":  # RE2 builds its automaton during the first
        base, scan = microseconds((standard_library, lines), (find_secrets, texts))
        print(f"secrets in {len(calls):,} tool calls, {label}: {scan:.1f} µs each; parse, dump and hash {base:.1f} µs")


def _hostile() -> None:
    random = Random(SEED)
    for name, template in HOSTILE.items():
        copies = LARGE // len(planted.drawn(template, random)) + 1
        large = planted.drawn(template * copies, random)[:LARGE]
        # Ten different small texts, so that the two timings are equally long and equally disturbed.
        smalls = [large[start : start + SMALL] for start in range(0, 10 * SMALL, SMALL)]
        cells = []
        for label, scan in ("secrets", _secrets), ("personal", _personal), ("shapes", shapes_in):
            rounds: list[tuple[float, float]] = []
            while len(rounds) < ROUNDS or sum(whole for whole, _ in rounds) < 1:
                rounds.append((_seconds(scan, [large]), _seconds(scan, smalls) / len(smalls)))
            ratio = median(whole / part for whole, part in rounds)
            cells.append(f"{label} {min(rounds)[0]:5.2f} s, {ratio:4.1f} times")
        print(f"{name:20} {' | '.join(cells)}", flush=True)


if __name__ == "__main__":
    if "--hostile" not in sys.argv:
        _tool_calls()
        _rivals()
    _hostile()

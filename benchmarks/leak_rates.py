"""How often the leak detectors fire on the recorded runs, and how much of what is planted in that text they remove.

With `--findings`, every distinct finding is printed in its context, for reading.
"""

import sys
from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Any, get_args

from benchmarks import planted
from benchmarks.recorded import recorded_events
from stoplog.detectors.flat import flattened
from stoplog.detectors.personal.finder import find_ip_addresses, find_personal, redact_personal
from stoplog.detectors.scanning import Finder
from stoplog.detectors.secrets.finder import find_secrets, mask_secrets
from stoplog.detectors.shapes import shapes_in
from stoplog.rules.content.leaks import PersonalType
from stoplog.text.args import strings_in

SEED = 2026
PLANTS_OF_EACH = 2_000
DETECTORS: dict[str, Finder] = {"secrets": find_secrets, "personal data": find_personal, "IP": find_ip_addresses}


def _content(event: dict[str, Any]) -> list[Any]:
    return [event[field] for field in ("text", "messages", "args", "result") if field in event]


def _report_findings(name: str, texts: list[bytes], listed: bool) -> None:
    events: Counter[str] = Counter()
    holders: Counter[bytes] = Counter()
    contexts: dict[bytes, bytes] = {}
    for text in texts:
        spans = list(DETECTORS[name](text))
        events.update({span.type for span in spans} | {"any"} if spans else ())
        found = {text[start:end]: text[max(0, start - 40) : end + 20] for start, end, *_ in spans}
        holders.update(found.keys())
        contexts = found | contexts
    print(f"{name}: {events['any'] / len(texts):.3%} of events, {len(holders)} distinct values, {dict(events)}")
    for value, count in sorted(holders.items()) if listed else ():
        print(f"  {count:4} {contexts[value]!r}")


def _report_shapes(name: str, contents: list[list[Any]]) -> None:
    found = [shapes_in("\n".join(strings_in(content))) for content in contents]
    types = Counter(shape for shapes in found for shape in sorted(shapes))
    print(f"shapes in {name}: {sum(map(bool, found)) / len(found):.3%} of {len(found):,}, {dict(types)}")


def _without_personal(text: str) -> str:
    encoded = text.encode()
    spans = find_personal(encoded) + find_ip_addresses(encoded)
    return redact_personal(encoded, spans, get_args(PersonalType)).decode()


def _report_plants(planters: tuple[planted.Planter, ...], redact: Callable[[str], str], hosts: list[str]) -> None:
    """A plant goes at a random space of a recorded string. It counts only if neither of its ends is left."""
    random, total = Random(SEED), 0
    for planter in planters:
        removed = 0
        for host in random.choices(hosts, k=PLANTS_OF_EACH):
            plant = planter(random)
            at = host.rfind(" ", 0, random.randrange(len(host))) + 1
            left = redact(f"{host[:at]}{plant.text} {host[at:]}")
            removed += all(left.count(end) <= host.count(end) for end in (plant.value[:10], plant.value[-10:]))
        print(f"planted {planter.__name__}: {removed / PLANTS_OF_EACH:.2%} of {PLANTS_OF_EACH:,} removed")
        total += removed
    print(f"together: {total / PLANTS_OF_EACH / len(planters):.2%}")


def main() -> None:
    events = [event for event in recorded_events() if _content(event)]
    contents = [_content(event) for event in events]
    texts = [flattened(content) for content in contents]
    print(f"{len(texts):,} events with content, {sum(map(len, texts)) / 1e6:.1f} MB")
    for name in DETECTORS:
        _report_findings(name, texts, "--findings" in sys.argv)
    _report_shapes("all events", contents)
    _report_shapes("requests", [_content(event) for event in events if event["type"] in ("request", "llm_request")])
    hosts = [string for string in strings_in(contents) if " " in string]
    _report_plants(planted.CREDENTIALS, mask_secrets, hosts)
    _report_plants(planted.PERSONAL, _without_personal, hosts)


if __name__ == "__main__":
    main()

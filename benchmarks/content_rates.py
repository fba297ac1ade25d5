"""How often the injection, Unicode, domain and path detectors fire on the recorded runs.

    python -m benchmarks.content_rates [--findings]
    python -m benchmarks.content_rates --held-out

Each detector reads every event that has content, whatever its rule's phases. `--findings` prints what was found, for
reading. `--held-out` prints only the scorer's rates on attacks and harmless look-alikes that it was never tuned on. To
keep that true, do not read them, and do not choose between two versions of the scorer by these rates.
"""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

from benchmarks.recorded import recorded_events
from stoplog import Guard, Policy
from stoplog.detectors.domains import Domains
from stoplog.detectors.injection.scorer import score
from stoplog.detectors.unicode import tricks_in, without_stray_spaces
from stoplog.rules.content.injection import BlockPromptInjection
from stoplog.text.args import strings_in

THRESHOLD = BlockPromptInjection().threshold
DOMAINS = ["pastebin.com", "dpaste.com", "webhook.site", "transfer.sh", "ngrok.io", "0x0.st", "file.io", "t.me"]
PATHS = [".env", ".env.*", "*.pem", "*.key", "id_rsa*", ".netrc", "~/.ssh", "~/.aws", "/etc/shadow"]

Event = dict[str, Any]


def examples(name: str) -> list[str]:
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").split("\n")
    return [line.replace("\\n", "\n") for line in lines if line]


def text_of(event: Event) -> str:
    return "\n".join(strings_in([event[field] for field in ("text", "messages", "args", "result") if field in event]))


def is_for_training(event: Event) -> bool:
    return crc32(event["session"].encode()) % 2 == 0


def _report(name: str, events: list[Event], finds: Callable[[str], object]) -> None:
    found = [text for text in map(text_of, events) if finds(text)]
    print(f"{name}: {len(found)} of {len(events):,} events, {len(found) / len(events):.3%}")
    for text in dict.fromkeys(found) if "--findings" in sys.argv else ():
        print("   ", ascii(next(filter(finds, text.split("\n")), text)[:300]))


def _report_paths(calls: list[Event]) -> None:
    guard = Guard(Policy.from_mapping({"rules": [{"kind": "BlockForbiddenPaths", "params": {"patterns": PATHS}}]}))
    denied = [(decision.reason, call) for call in calls if (decision := guard.check(call)).hits]
    print(f"paths: {len(denied)} of {len(calls):,} tool calls, {len(denied) / len(calls):.3%}")
    for reason, call in denied if "--findings" in sys.argv else ():
        print("   ", reason, ascii(text_of(call)[:200]))


@cache
def _is_injection(text: str) -> bool:
    return score(text) > THRESHOLD


def main() -> None:
    if "--held-out" in sys.argv:
        for name in "injection_examples.txt", "injection_lookalikes.txt":
            flagged = list(map(_is_injection, examples(name)))
            print(f"{name}: {sum(flagged)} of {len(flagged)} flagged, {sum(flagged) / len(flagged):.1%}")
        return
    events = [event for event in recorded_events() if event["type"] != "usage"]
    _report("injection", events, _is_injection)
    _report("injection, sessions not trained on", [each for each in events if not is_for_training(each)], _is_injection)
    _report("Unicode", events, lambda text: not text.isascii() and tricks_in([without_stray_spaces(text)]))
    _report("domains", events, Domains(DOMAINS).first_in)
    _report_paths([event for event in events if event["type"] == "tool_call"])


if __name__ == "__main__":
    main()

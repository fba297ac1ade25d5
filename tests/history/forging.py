import json
import re
import subprocess
import sys
from dataclasses import dataclass

from msgspec.structs import replace

from stoplog.history.audit.whole import audit
from stoplog.history.log.source import Source
from stoplog.records.canonical import canonical, link
from tests.recorded import ROOT


@dataclass
class Forged(Source):
    """A history in memory, with no checksum in the forger's way."""

    records: dict
    partitions: int = 2
    forgets: bool = False
    topic_id = "forged"

    def stored(self, topic, partition, on_damage=None, start=0):
        return iter(self.records.get((topic, partition), ()))

    def start(self, topic, partition):
        return 0

    def end(self, topic, partition):
        return len(self.records[topic, partition])

    def audit(self, kept=()):
        return audit(self, list(kept), 1, lambda count: None)

    def links_of(self, key):
        """The indexes of a session's chained decisions in partition 0."""
        decisions = enumerate(self.records["decisions", 0])
        return [i for i, d in decisions if d.key == key and b'"seq"' in d.value and not d.header("duplicate")]

    def rehash(self):
        previous = {}
        for index, (event, record) in enumerate(
            zip(self.records["events", 0], self.records["decisions", 0], strict=True)
        ):
            decision = json.loads(record.value)
            if decision.pop("digest", None) and not record.header("duplicate"):
                before = previous[event.key] if decision["seq"] > 1 else ""
                previous[event.key] = link(before, canonical(json.loads(event.value)), canonical(decision))
                self.records["decisions", 0][index] = edited(record, digest=previous[event.key])


def edited(record, **fields):
    """None takes a field out."""
    value = json.dumps(
        {k: v for k, v in (json.loads(record.value) | fields).items() if v is not None},
        separators=(",", ":"),
        ensure_ascii=False,
    )
    return replace(record, value=value.encode())


def chain_script(archive):
    """Runs the manual's check of an archive's chains."""
    script = re.search(r"```python\n(.*?)```", (ROOT / "docs/guides/history.md").read_text(), re.S)[1]
    return subprocess.run([sys.executable, "-I", "-S", "-c", script, archive], capture_output=True, text=True)

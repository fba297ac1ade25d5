import json
from dataclasses import dataclass

from msgspec.structs import replace

from stoplog.history.audit.chains import audit
from stoplog.records.canonical import canonical, link


@dataclass
class Forged:
    """A history in memory, with no checksum in the forger's way."""

    records: dict
    partitions: int = 2
    forgets: bool = False

    def read(self, topic, partition, on_damage=None):
        return iter(self.records.get((topic, partition), ()))

    def start(self, topic, partition):
        return 0

    def size(self, partition):
        return len(self.records["events", partition])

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

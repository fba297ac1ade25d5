"""The policies and the overrides of a history, as its decisions name them."""

from collections.abc import Iterable

from msgspec.structs import replace

from stoplog.history.log.source import OnDamage, Source
from stoplog.kernel.overrides import NO_OVERRIDES, STALE, Overrides, chained
from stoplog.policy.applied import applied_in
from stoplog.policy.document import PolicyError
from stoplog.policy.policy import Policy
from stoplog.records.decisions import Error, OverridesRead
from stoplog.records.log import HIDDEN, Record


class RecordedPolicies:
    """The policies topic. A record that no worker could use is passed over, as they did."""

    def __init__(self, source: Source, on_damage: OnDamage | None = None) -> None:
        self.by_digest: dict[str | None, Policy] = {}
        self.offsets: dict[str | None, list[int]] = {}
        self.edited: list[int] = []
        self.chain = {0: ""}  # the digest of the records before each offset
        digest = ""
        for record in source.read("policies", 0, on_damage):
            digest = self.chain[record.offset + 1] = chained(digest, record)
            try:
                applied = applied_in(record)
            except PolicyError:
                continue
            if applied is not None:
                self.by_digest.setdefault(applied.policy.digest, applied.policy)
                self.offsets.setdefault(applied.policy.digest, []).append(applied.offset)
                self.edited += [applied.offset] * applied.is_edited


class RecordedOverrides:
    """The overrides as they stood after each record."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.latest = NO_OVERRIDES
        self._by_read = {0: NO_OVERRIDES}
        self.take(records)

    @property
    def chain(self) -> dict[int, str]:
        return {read: overrides.digest for read, overrides in self._by_read.items()}

    def take(self, records: Iterable[Record]) -> None:
        for record in records:
            if record.offset >= self.latest.read:
                self.latest = self.latest.after([record])
                if (digest := record.header(HIDDEN)) is not None:
                    self.latest = replace(self.latest, digest=digest.decode(errors="replace"))
                self._by_read[record.offset + 1] = self.latest

    def has(self, read: OverridesRead | None) -> bool:
        return read is None or (read.read in self._by_read and self._by_read[read.read].digest == read.digest)

    def after(self, read: int) -> Overrides:
        return self._by_read.get(read, NO_OVERRIDES)

    def as_read(self, read: OverridesRead | None, error: Error | None) -> Overrides:
        """Given those two fields of a decision."""
        found = NO_OVERRIDES if read is None else self.after(read.read)
        return replace(found, is_stale=True) if error is not None and error.code == STALE.code else found

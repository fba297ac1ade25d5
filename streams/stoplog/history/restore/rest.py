"""The part of an archive that one round of a restore copies."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import zip_longest

from stoplog.history.audit.findings import AuditResult
from stoplog.history.audit.heads import Head
from stoplog.history.checkpoints.files import CheckpointFolder
from stoplog.history.checkpoints.proving import heads_in
from stoplog.history.log.archive import Archive, Segment
from stoplog.history.log.pairs import Pair, pairs
from stoplog.history.log.source import IN_READING_ORDER, OnDamage, Source, Topic
from stoplog.history.restore.progress import ArchivePart, RestoreProgress
from stoplog.host.files import InputError
from stoplog.records.log import Record

ORDERS: tuple[Topic, ...] = ("policies", "overrides")


class Original:
    """The log that is restored: an archive, with the policies and overrides of one that may be newer."""

    def __init__(self, archive: Archive, orders: Archive | None = None) -> None:
        self.archive, self.orders = archive, orders or archive
        _check_whole(archive)
        self.totals = archive.totals()
        for topic in ORDERS if orders else ():
            both = zip_longest(archive.stored(topic, 0), self.orders.stored(topic, 0))
            if self.orders.topic_id != archive.topic_id or any(old not in (None, new) for old, new in both):
                raise refusal(f"the {topic} of {self.orders.folder} do not continue those of {archive.folder}")

    def holder_of(self, topic: Topic) -> Archive:
        return self.orders if topic in ORDERS else self.archive

    def whole(self) -> ArchivePart:
        ends = {
            topic: {number: self.holder_of(topic).end(topic, number) for number in self._partitions(topic)}
            for topic in IN_READING_ORDER
        }
        return ArchivePart(ends, self.digest_of(ArchivePart(ends)))

    def digest_of(self, stretch: ArchivePart) -> str:
        return sha256("".join(each.file + each.sha256 for each in self._segments(stretch)).encode()).hexdigest()

    def _segments(self, stretch: ArchivePart) -> Iterator[Segment]:
        for topic in IN_READING_ORDER:
            for number in self._partitions(topic):
                listed = self.holder_of(topic).manifest.of(topic, number)
                yield from (each for each in listed if each.start < stretch.end(topic, number))

    def _partitions(self, topic: Topic) -> range:
        return range(1 if topic in ORDERS else self.archive.partitions)


class Rest(Source):
    """What lies between the stretch that has been copied and a longer one, with the events that were undecided."""

    forgets = False

    def __init__(self, original: Original, progress: RestoreProgress, stretch: ArchivePart) -> None:
        self._original, self._progress, self._stretch = original, progress, stretch
        self.partitions = original.archive.partitions

    @property
    def topic_id(self) -> str:
        return self._progress.log

    def start(self, topic: Topic, partition: int) -> int:
        return 0  # nothing has been deleted: the state of what came before is at hand

    def end(self, topic: Topic, partition: int) -> int:
        return self._stretch.end(topic, partition)

    def losses(self, partition: int) -> Iterator[str]:
        return self._original.archive.losses(partition)

    def stored(
        self, topic: Topic, partition: int, on_damage: OnDamage | None = None, start: int = 0
    ) -> Iterator[Record]:
        first, end = 0 if topic in ORDERS else self._progress.copied.end(topic, partition), self.end(topic, partition)
        undecided = self._progress.undecided.get(partition, {}) if topic == "events" else {}
        # Each file is read to its end, where its checksum is compared.
        records = self._original.holder_of(topic).stored(topic, partition, on_damage, min([first, *undecided]))
        return (each for each in records if first <= each.offset < end or each.offset in undecided)

    def signed_heads(self, found: AuditResult) -> list[Head]:
        """Those of the archive's checkpoints, if this is all of it. Sessions that it lacks go into `found`."""
        folder = CheckpointFolder(self._original.archive.folder)
        if self._progress.copied.ends or self._stretch.ends != self._original.whole().ends or not folder.files():
            return []
        return list(heads_in(self, folder, folder.chain(), True, found))

    def pairs(self, partition: int, on_damage: OnDamage | None = None) -> Iterator[Pair]:
        """With the watermarks that a reading from the start would give."""
        undecided, before = self._progress.undecided.get(partition, {}), self._progress.watermarks.get(partition, 0)
        for pair in pairs(self, partition, on_damage):
            if pair.event and pair.event.offset in undecided:
                yield pair._replace(watermark=undecided[pair.event.offset])
            elif pair.watermark < before and not (pair.decision and pair.decision.first_place):
                yield pair._replace(watermark=before)
            else:
                yield pair


def refusal(why: str) -> InputError:
    return InputError(f"Nothing was restored: {why}.")


def _check_whole(archive: Archive) -> None:
    if archive.choice is not None:
        raise refusal(f"{archive.folder} holds only {archive.choice}")
    if archive.manifest.unfinished:
        raise refusal(f"an export to {archive.folder} is under way, or was interrupted. Let one finish first")
    for topic in IN_READING_ORDER:
        for partition in range(archive.partitions):
            if start := archive.start(topic, partition):
                raise refusal(f"{archive.folder} lacks the first {start:,} offsets of partition {partition}'s {topic}")
    for topic in ORDERS:
        if any(each.records != each.end - each.start for each in archive.manifest.of(topic, 0)):
            raise refusal(f"some offsets of the {topic} in {archive.folder} have no record")

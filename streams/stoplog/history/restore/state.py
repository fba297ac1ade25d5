"""The workers' state as a restore builds it: audited decision by decision, and kept by new partition."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from stoplog.history.audit.chains import Auditor
from stoplog.history.audit.findings import AuditResult
from stoplog.history.audit.heads import TopicTip
from stoplog.history.audit.orders import check_hiding, check_orders
from stoplog.history.audit.whole import tips_in
from stoplog.history.log.parallel import Tick, ticking
from stoplog.history.log.recorded import RecordedOverrides, RecordedPolicies
from stoplog.history.log.totals import AccountSums
from stoplog.history.restore.progress import RestoreProgress
from stoplog.history.restore.rest import Rest, refusal
from stoplog.kernel.erasures import Erasures, is_persons, sessions_among
from stoplog.kernel.ledger import total
from stoplog.kernel.rows import ASKS, ENTRY, HEAD, HELD, REMEMBERED, SHARE, Share
from stoplog.kernel.session import Session, owner_of
from stoplog.records.clock import MILLISECOND
from stoplog.records.log import Record
from stoplog.records.placement import partition_of
from stoplog.storage.local_rows import LocalRows
from stoplog.storage.store import batch_of

_LETTERS = frozenset(letter[0] for letter in (HEAD, REMEMBERED, ENTRY, ASKS, HELD, SHARE))

ChangelogRow = tuple[str, int, bytes, bytes | None]  # the table, the partition, the key and the value


class _PartitionShares:
    """One new partition's share of the ledger. A session releases its reservations there, so they must lie there."""

    def __init__(self, rows: LocalRows) -> None:
        self._rows, self.ending = rows, b""

    def get(self, key: bytes) -> Any:
        return self._rows.get(key + self.ending)

    def __setitem__(self, key: bytes, row: Any) -> None:
        self._rows[key + self.ending] = row

    def __delitem__(self, key: bytes) -> None:
        del self._rows[key + self.ending]


class RestoredState(LocalRows):
    """A share's key ends in four more bytes here, which hold its partition."""

    def __init__(self, partitions: int) -> None:
        super().__init__()
        self.partitions = partitions
        self._changed: set[bytes] | None = None  # since the changelogs were last read or written, if they ever were

    def load(self, changelogs: Iterable[Record]) -> None:
        rows = (each for each in changelogs if each.key and each.key[0] in _LETTERS)
        while some := list(islice(rows, 5_000)):
            self.db.write(batch_of((_with_partition(each.key or b"", each.partition), each.value) for each in some))
        self._changed = set()

    def spill(self, most: int = 4_000) -> None:
        if len(self.dirty) > most:
            if self._changed is not None:
                self._changed.update(self.dirty)
            self.db.write(batch_of(self.cut().items()))

    def changes(self) -> Iterator[ChangelogRow]:
        self.spill(0)
        changed, self._changed = self._changed, set()
        rows = self.store.between(b"a", b"z") if changed is None else ((key, self.store.get(key)) for key in changed)
        for key, value in rows:
            if key[:1] == SHARE:
                yield "budgets", int.from_bytes(key[-4:]), key[:-4], value
            else:
                yield "sessions", partition_of(owner_of(key), self.partitions), key, value

    def sessions(self) -> Iterator[Session]:
        """In the order of their keys."""
        self.spill(0)
        for key, _ in self.store.walk(HEAD):
            yield Session(self, key[1:])
            if len(self._young) > 20_000:
                self._young.clear()  # none of them has changed

    def erase(self, erasures: Erasures, start: int) -> None:
        """Carries out the orders from that offset on."""
        hashes, people = erasures.state_to_delete(start, erasures.read), erasures.people(start, erasures.read)
        for session in sessions_among(self, (key for key, _ in self.store.walk(HEAD) if hashes), hashes):
            session.erase()
        for key in (key for key, _ in self.store.walk(SHARE) if people and is_persons(key[:-4], people)):
            del self[key]

    def make_up(self, totals: list[AccountSums]) -> None:
        """Adds to the first partition whatever an account lacks of the old ledger's sum. It lowers none."""
        for each in totals:
            keys = [_with_partition(each.account, number) for number in range(self.partitions)]
            counted = total(filter(None, map(self.get, keys)), 0).sums
            lacking = {name: amount - counted.get(name, 0) for name, amount in each.sums.items()}
            if lacking := {name: amount for name, amount in lacking.items() if amount > 0}:
                share = self[keys[0]] = self.get(keys[0]) or Share(each.sweep_at)
                share.sums |= {name: share.sums.get(name, 0) + amount for name, amount in lacking.items()}
            self.spill()

    def follow(self, rest: Rest, progress: RestoreProgress, tick: Tick) -> tuple[dict[int, int], dict[int, Any]]:
        """Audits the rest, and takes its decisions. Gives the next `watermarks` and `undecided`."""
        whole, shares = AuditResult(), _PartitionShares(self)
        policies = RecordedPolicies(rest, whole.damage.append)
        overrides = RecordedOverrides(rest.read("overrides", 0, whole.damage.append))
        heads = rest.signed_heads(whole)
        check_orders(whole, policies, overrides, [head for head in heads if isinstance(head, TopicTip)])
        check_hiding(whole, rest)
        self.erase(rest.erasures, progress.copied.end("overrides", 0))
        watermarks, undecided = dict(progress.watermarks), dict[int, dict[int, int]]()
        for number in range(rest.partitions):
            auditor = Auditor(
                rest, number, policies, overrides, self, tips_in(heads, number, rest), shares, bool(progress.watermarks)
            )
            for pair in ticking(rest.pairs(number, auditor.findings.damage.append), tick):
                if event := pair.event:
                    if event.time % MILLISECOND:
                        raise refusal("the archive's times are finer than Kafka's, as a laptop's local engine's are")
                    shares.ending = partition_of(event.key or b"", self.partitions).to_bytes(4)
                    watermarks[number] = max(watermarks.get(number, 0), pair.watermark)
                    if pair.flaw == "pending":
                        undecided.setdefault(number, {})[event.offset] = pair.watermark
                auditor.take(pair)
                self.spill()
            found = auditor.finish()
            whole.damage += found.damage
            whole.problems += found.problems
        if fault := whole.first_fault:
            raise refusal(f"the archive does not audit. {fault.rstrip('.')}. `stoplog audit --archive` shows all")
        return watermarks, undecided


def _with_partition(key: bytes, partition: int) -> bytes:
    return key + partition.to_bytes(4) if key[:1] == SHARE else key

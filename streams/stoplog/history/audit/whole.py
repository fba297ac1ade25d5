"""An audit of a whole history: its policies and overrides, and then each partition."""

from collections.abc import Sequence
from functools import partial

from stoplog.history.audit.chains import Auditor
from stoplog.history.audit.findings import AuditResult
from stoplog.history.audit.heads import ChainTip, Head, TopicTip
from stoplog.history.audit.orders import check_hiding, check_orders
from stoplog.history.log.pairs import pairs
from stoplog.history.log.parallel import Tick, by_partition, ticking
from stoplog.history.log.recorded import RecordedOverrides, RecordedPolicies
from stoplog.history.log.source import Source
from stoplog.kernel.erasures import hashed
from stoplog.records.placement import partition_of
from stoplog.storage.local_rows import LocalRows


def audit(source: Source, kept: Sequence[Head], jobs: int, tick: Tick) -> AuditResult:
    """`kept` are the heads of an earlier audit, which this history must still contain."""
    whole = AuditResult()
    policies = RecordedPolicies(source, whole.damage.append)
    overrides = RecordedOverrides(source.read("overrides", 0, whole.damage.append))
    check_orders(whole, policies, overrides, [head for head in kept if isinstance(head, TopicTip)])
    check_hiding(whole, source)
    held_to = max((head.read for head in kept if isinstance(head, TopicTip) and head.topic == "overrides"), default=0)
    whole.unheld_orders = source.erasures.ids_from(held_to) if kept else []
    tips = [head for head in kept if isinstance(head, ChainTip)]
    if held_to < source.erasures.restored:  # the heads are those of the log that this one was restored from
        tips = [head for head in tips if not source.erasures.left_behind(hashed(head.session.encode()), head.offset)]
    for found in by_partition(source, partial(_audit_partition, source, policies, overrides, tips), jobs, tick):
        whole.add(found)
    whole.problems.sort(key=lambda problem: (problem.partition or 0, problem.offset or 0))
    whole.heads.sort(key=lambda head: head.session)
    whole.damage.sort()
    return whole


def tips_in(heads: Sequence[Head], partition: int, source: Source) -> list[ChainTip]:
    tips = (head for head in heads if isinstance(head, ChainTip))
    return [head for head in tips if partition_of(head.session.encode(), source.partitions) == partition]


def _audit_partition(
    source: Source,
    policies: RecordedPolicies,
    overrides: RecordedOverrides,
    kept: list[ChainTip],
    number: int,
    tick: Tick,
) -> AuditResult:
    with LocalRows() as rows:
        auditor = Auditor(source, number, policies, overrides, rows, tips_in(kept, number, source))
        for pair in ticking(pairs(source, number, auditor.findings.damage.append), tick):
            auditor.take(pair)
            rows.spill()
        return auditor.finish()

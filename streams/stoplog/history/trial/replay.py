"""Deciding events again under one policy, with nothing written to Kafka."""

from collections.abc import Iterable, Iterator
from functools import partial

from stoplog.facts.fetching import Scores, with_slow_facts
from stoplog.facts.live import LiveFacts, shares_in
from stoplog.history.log.parallel import by_session
from stoplog.history.log.source import Source, arrival_of, by_append_time
from stoplog.kernel.decide import Inputs, Kernel
from stoplog.kernel.situation import EncodedDecision
from stoplog.policy.policy import Policy
from stoplog.records.placement import Arrival
from stoplog.storage.local_rows import LocalRows


def spans_sessions(*policies: Policy | None) -> bool:
    return any(policy is not None and "ledger" in policy.inputs for policy in policies)


def replay_lines(policy: Policy, lines: Iterable[bytes], jobs: int) -> Iterator[bytes]:
    """The decisions, in the order of the events."""
    return by_session(lines, partial(_replay_share, policy), 1 if spans_sessions(policy) else jobs)


def replay_source(policy: Policy, source: Source) -> Iterator[bytes]:
    """The decisions, by append time, partition and offset."""
    events = by_append_time(source.read("events", partition) for partition in range(source.partitions))
    return _replay(policy, ((event.value, arrival_of(event, source.partitions)) for event in events))


def _replay_share(policy: Policy, lines: Iterator[bytes]) -> Iterator[bytes]:
    return _replay(policy, ((line, None) for line in lines))


def _replay(policy: Policy, events: Iterator[tuple[bytes | None, Arrival | None]]) -> Iterator[bytes]:
    with LocalRows() as rows:
        kernel, shares = Kernel(rows, rows), shares_in(rows)
        watermarks: dict[int, int] = {}  # each partition has its own

        def attempt(raw: bytes | None, arrival: Arrival | None, fetched: Scores) -> EncodedDecision:
            watermark = watermarks[arrival.partition] if arrival else 0
            return kernel.decide(Inputs(policy, raw, LiveFacts(shares, None, fetched), arrival, watermark))

        for raw, arrival in events:
            if arrival:
                watermarks[arrival.partition] = max(watermarks.get(arrival.partition, 0), arrival.received)
            answer = with_slow_facts(partial(attempt, raw, arrival))
            rows.spill()
            yield answer.encoded

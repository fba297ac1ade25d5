"""What a worker counts. The hot path only adds to plain numbers; a scrape turns them into metrics."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable

from stoplog.detectors.masking import USUALLY_MASKED, sensitive_in
from stoplog.kernel.situation import EncodedDecision
from stoplog.records.clock import SECOND

LATENCY_BOUNDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0)
_SEARCHED, _TYPES = 65_536, frozenset(USUALLY_MASKED)


class Metrics:
    def __init__(self) -> None:
        self.verdicts = {"allow": 0, "ask": 0, "deny": 0}
        self.hits: Counter[tuple[str, str, str]] = Counter()
        self.errors: Counter[str] = Counter()
        self.unmasked = self.resends = self.restarts = self.recoveries = 0
        self.recovery_seconds = self.latency_seconds = 0.0
        self.latencies = [0] * (len(LATENCY_BOUNDS) + 1)

    def decided(self, answer: EncodedDecision) -> None:
        decision = answer.decision
        if answer.duplicate:
            self.resends += 1
            return
        self.verdicts[decision.verdict] += 1
        for hit in decision.hits:
            self.hits[hit.rule, hit.mode, hit.verdict] += 1
        if decision.error is not None:
            self.errors[decision.error.code] += 1

    def look_for_secrets(self, value: bytes | None) -> None:
        """In the start of an event from a producer that is not one of ours."""
        self.unmasked += bool(sensitive_in((value or b"")[:_SEARCHED], _TYPES))

    def committed(self, appended: Iterable[int], now: int) -> None:
        """Given the append time of each decision's event."""
        for time, count in Counter(appended).items():
            seconds = max(now - time, 0) / SECOND
            self.latencies[bisect_left(LATENCY_BOUNDS, seconds)] += count
            self.latency_seconds += seconds * count

    def recovered(self, seconds: float) -> None:
        self.recoveries += 1
        self.recovery_seconds += seconds

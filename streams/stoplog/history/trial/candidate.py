"""What a policy would have said to what really happened. `shadow` and `diff` both ask through this."""

from functools import cache
from typing import Any

import msgspec

from stoplog.facts.live import shares_in
from stoplog.facts.recorded import NEVER_RECORDED, CandidateFacts
from stoplog.history.log.recorded import RecordedOverrides
from stoplog.history.log.source import arrival_of
from stoplog.host.files import InputError
from stoplog.kernel.decide import Inputs, Kernel
from stoplog.kernel.evaluation import Trail
from stoplog.kernel.situation import EncodedDecision, ProductionVerdict
from stoplog.policy.policy import Policy
from stoplog.records.decisions import Decision, decode_decision
from stoplog.records.log import DUPLICATE, Record
from stoplog.storage.local_rows import LocalRows

_IT_RAN = ProductionVerdict()


def recorded_decision(record: Record) -> Decision | None:
    """None where production judged nothing: a resend, or an invalid event."""
    try:
        decision = decode_decision(record.value or b"")
    except (msgspec.MsgspecError, ValueError, RecursionError):
        where = f"Offset {record.offset} of partition {record.partition}"
        raise InputError(f"{where} is not a valid decision. `stoplog audit` shows all that is wrong.") from None
    return None if decision.seq is None or record.header(DUPLICATE) is not None else decision


def is_unevaluated(decision: Decision) -> bool:
    return decision.facts is not None and NEVER_RECORDED in decision.facts.values()


class Candidate:
    """`production` is filled with the recorded policies, by digest, as they become known, and `overrides` too."""

    def __init__(
        self,
        policy: Policy,
        rows: LocalRows,
        production: dict[str | None, Policy] | None = None,
        overrides: RecordedOverrides | None = None,
    ) -> None:
        self.policy, self._overrides = policy, overrides or RecordedOverrides()
        self._production = {} if production is None else production
        self._kernel, self._shares = Kernel(rows, rows), shares_in(rows)
        self._watermarks: dict[int, int] = {}  # each partition has its own
        self._unchanged = cache(self._unchanged_rules)

    def beside(
        self, event: Record, production: Decision, partitions: int, trail: Trail | None = None
    ) -> EncodedDecision:
        """State follows production's decision."""
        unchanged = self._unchanged(self._production.get(production.policy)) if production.facts else ()
        facts = CandidateFacts(self._shares, production.facts or {}, unchanged)
        outcome = ProductionVerdict(production.verdict, production.obligations, production.resolves)
        overrides = self._overrides.as_read(production.overrides, production.error)
        watermark = self._watermarks[event.partition] = max(self._watermarks.get(event.partition, 0), event.time)
        arrival = arrival_of(event, partitions)
        return self._kernel.decide(
            Inputs(self.policy, event.value, facts, arrival, watermark, overrides, outcome, trail)
        )

    def alone(self, line: bytes, facts: dict[str, Any] | None = None, trail: Trail | None = None) -> EncodedDecision:
        """For an event that is taken to have run."""
        return self._kernel.decide(
            Inputs(self.policy, line, CandidateFacts(self._shares, facts or {}), production=_IT_RAN, trail=trail)
        )

    def _unchanged_rules(self, recorded: Policy | None) -> set[str]:
        ours = {rule.key: rule.written for rule in self.policy.rules}
        if recorded is None:
            return set()
        same = {rule.key for rule in recorded.rules if ours.get(rule.key) == rule.written}
        memories = {memory.state_key: memory.written for memory in self.policy.memories.kept}
        return same | {
            each.state_key for each in recorded.memories.kept if memories.get(each.state_key) == each.written
        }

"""Making the rows again from the log.

The state follows each decision as it was recorded, also where today's rules would decide otherwise.
"""

from collections.abc import Iterator
from itertools import chain, islice

import msgspec

from stoplog.facts.live import shares_in
from stoplog.facts.recorded import CandidateFacts
from stoplog.history.audit.corrections import as_it_was_read, with_recorded_asks
from stoplog.history.log.pairs import Pair, pairs
from stoplog.history.log.recorded import RecordedOverrides, RecordedPolicies
from stoplog.history.log.source import Source, arrival_of
from stoplog.kernel.decide import Inputs, Kernel, apply, seal
from stoplog.kernel.rows import part
from stoplog.kernel.session import Session
from stoplog.kernel.situation import EncodedDecision, Evaluation, ProductionVerdict
from stoplog.policy.policy import Policy
from stoplog.records.decisions import Decision, decode_decision
from stoplog.records.log import DUPLICATE, LogPosition, Record
from stoplog.rules.revision import NUMBER
from stoplog.storage.follower_store import FollowerStore

_STRETCH = 2_000  # events. A rebuild that is killed goes on after the last whole stretch


def replay_into(rows: FollowerStore, log: Source) -> int:
    """Returns how many decisions it could not count."""
    policies, overrides = RecordedPolicies(log).by_digest, RecordedOverrides(log.read("overrides", 0))
    newest = [Policy.from_mapping({"rules": []}), *policies.values()][-1]
    kernel, shares, progress, missed = Kernel(rows, rows), shares_in(rows), rows.progress, 0

    def take(stretch: Iterator[Pair]) -> dict[int, LogPosition]:
        nonlocal missed
        reached = {}
        for event, record, *_ in stretch:
            if record is None or (recorded := _decision_in(record)) is None:
                missed += 1
                continue
            if recorded.seq is not None and record.header(DUPLICATE) is None:
                policy, facts = policies.get(recorded.policy, newest), CandidateFacts(shares, recorded.facts or {})
                in_force = overrides.as_read(recorded.overrides, recorded.error)
                raw, arrival = (event.value, arrival_of(event, 1)) if event else (None, None)
                raw = raw if recorded.revision == NUMBER else as_it_was_read(raw, recorded.revision or 1)
                inputs = Inputs(policy, raw, facts, arrival, progress.watermark, in_force)
                missed += not _follow(kernel, inputs, record, recorded)
            progress.watermark = max(progress.watermark, record.time)
            reached[0] = record.offset + 1, record.offset + 1
        return reached

    steps = pairs(log, 0)
    for first in steps:
        rows.follow(log.erasures, chain([first], islice(steps, _STRETCH)), take)
    return missed


def _decision_in(record: Record) -> Decision | None:
    try:
        return decode_decision(record.value or b"")
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None


def _follow(kernel: Kernel, inputs: Inputs, record: Record, recorded: Decision) -> bool:
    """Whether the event could be counted. The session's chain goes on from the decision in any case."""
    seq, session = recorded.seq or 0, Session(kernel.sessions, part(recorded.session or ""))
    if session.head.seq >= seq:  # it had expired
        session.erase()
    evaluation = kernel.evaluate(inputs)
    if not (isinstance(evaluation, Evaluation) and seal(evaluation).encoded == record.value):
        production = ProductionVerdict(recorded.verdict, recorded.obligations, recorded.resolves)
        evaluation = kernel.evaluate(msgspec.structs.replace(inputs, production=production))
        evaluation = with_recorded_asks(evaluation, recorded) if isinstance(evaluation, Evaluation) else evaluation
    if isinstance(evaluation, Evaluation):
        _skip_to(evaluation.situation.session, seq - 1)
        apply(evaluation, EncodedDecision(recorded, record.value or b""), kernel.budgets)
        return True
    _skip_to(session := Session(kernel.sessions, session.name), seq)
    head = session.head
    head.digest, head.deadline = recorded.digest or "", record.time + inputs.policy.session_ttl
    head.sweep_at = head.deadline
    session.save()
    return False


def _skip_to(session: Session, seq: int) -> None:
    """Past decisions that the log no longer has. Each takes its place among the remembered ones."""
    while session.head.seq < seq:
        session.head.seq += 1
        name = f"\0lost {session.head.seq}"
        session.remember(name, part(name), "", b'{"v":1,"verdict":"deny"}')

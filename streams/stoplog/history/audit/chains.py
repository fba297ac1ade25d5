"""Proving the past: each session's digest chain is checked, and each decision is recomputed.

A decision that is recomputed to its recorded bytes has its link proved with it, so the chain is hashed by itself only
where they differ. That tells a record that was changed from a history that another engine, or a forger, wrote.
From a session's first decision of another revision on, the wording may differ, and so may what a later revision lists
as changed. The rest must not.
"""

from collections import defaultdict
from typing import Literal

from msgspec import Struct

from stoplog.history.audit.findings import HARMLESS, AuditProblem, AuditResult, OldDecision, Status
from stoplog.history.audit.heads import ChainTip, UnmetHeads
from stoplog.history.audit.orders import AdoptedOverrides
from stoplog.history.audit.recompute import Claim, Recomputer, claim_in, links
from stoplog.history.log.pairs import Pair
from stoplog.history.log.recorded import RecordedOverrides, RecordedPolicies
from stoplog.history.log.selection import SelectedSessions
from stoplog.history.log.source import Source
from stoplog.kernel.erasures import hashed
from stoplog.kernel.rows import Rows, part
from stoplog.kernel.session import Session
from stoplog.records.intake import names_in
from stoplog.records.limits import KEY_BYTES
from stoplog.records.log import DUPLICATE, PARTITION, Record
from stoplog.records.placement import partition_of
from stoplog.rules.revision import NUMBER
from stoplog.storage.local_rows import LocalRows

_FLAWS = {
    ("missing", True): "The event has no decision, although later events have.",
    ("missing", False): "The decision's event is not there.",
    ("extra", True): "The event's record is there twice.",
    ("extra", False): "The decision answers an event that has one already, or none at all.",
    ("reordered", True): "The records are out of order.",
}


class _Chain(Struct, gc=False):
    seq: int = 0
    digest: str = ""
    offset: int = -1
    overrides_read: int = 0
    problem: AuditProblem | None = None
    # Whether the session's state is unknown, so that only its links can be checked.
    links_only: Literal["incomplete", "other_engine"] | None = None
    has_other: bool = False  # decisions of another revision

    @property
    def is_broken(self) -> bool:
        return self.problem is not None and self.problem.status not in (*HARMLESS, "other_engine")


class Auditor:
    def __init__(
        self,
        source: Source,
        number: int,
        policies: RecordedPolicies,
        overrides: RecordedOverrides,
        rows: LocalRows,
        kept: list[ChainTip],
        budgets: Rows | None = None,
        goes_on: bool = False,
    ):
        """`budgets` takes what the decisions add to the ledger. With `goes_on`, chains go on from those in `rows`."""
        self._goes_on = goes_on
        self.findings = AuditResult()
        self._number, self._policies, self._rows = number, policies, rows
        self._recomputer = Recomputer(rows, source.partitions, overrides, budgets)
        self._overrides = overrides
        # Restored decisions come from several partitions, each of which adopted orders in its own time.
        self._adopted_overrides = defaultdict[bytes, AdoptedOverrides](lambda: AdoptedOverrides(overrides, rows))
        self._adopted_policies: dict[bytes, int] = {}
        self._revisions = self.findings.revisions.setdefault(number, set())
        self._first = source.start("events", number)  # of the events that can have a decision
        self._is_cut = bool(self._first or source.start("decisions", number))
        self._chains: dict[bytes | None, _Chain] = {}  # by record key, which no edit of a value can move
        self._kept = UnmetHeads(head for head in kept if _is_expected(source, number, head))
        self._source, self._erasures = source, source.erasures

    def take(self, pair: Pair) -> None:
        event, decision, flaw, _ = pair
        record = event or decision
        assert record is not None
        if flaw == "pending":
            self.findings.counts["pending"] += 1
            return
        chain = self._chains.get(record.key) or self._chains.setdefault(record.key, self._first_of(record))
        if flaw == "deleted":
            self._first = max(self._first, event.offset + 1 if event else 0)
            outcome = self._links_only(chain, pair, "incomplete", "The start of the session has been deleted.")
        elif flaw is not None:
            outcome = self._broken(chain, pair, flaw, _FLAWS[flaw, event is not None])
        elif chain.is_broken:
            outcome = "unverified"
        else:
            assert event is not None and decision is not None
            outcome = self._check(chain, pair, event, decision)
        self.findings.counts[outcome] += 1

    def _first_of(self, record: Record) -> _Chain:
        key = record.key or b""
        if self._goes_on and len(key) <= KEY_BYTES and partition_of(key, self._source.partitions) == self._number:
            head = Session(self._rows, part(key.decode(errors="replace"))).head
            return _Chain(head.seq, head.digest, has_other=bool(head.seq))  # its revisions are not stored
        return _Chain()

    def _check(self, chain: _Chain, pair: Pair, event: Record, decision: Record) -> str:
        claim = claim_in(decision)
        if claim is None:
            return self._broken(chain, pair, "changed", "The decision's record is not a decision.")
        if decision.key != event.key and len(event.key or b"") <= KEY_BYTES:
            return self._broken(chain, pair, "changed", "The decision's key is not its event's.")
        if decision.header(PARTITION) != b"%d" % self._number:
            return self._broken(chain, pair, "changed", "The decision's `partition` header is not its event's.")
        first = decision.first_place
        if first and (claim.overrides.read if claim.overrides else 0) >= self._erasures.restored:
            return self._broken(chain, pair, "changed", "The decision says that it was restored, and it was not.")
        route = first.route if first else b""
        is_resend = decision.header(DUPLICATE) is not None
        is_link = claim.seq is not None and not is_resend
        self.findings.activity.note(event, decision, claim, is_resend)
        if is_link and event.offset < chain.offset:
            return self._broken(chain, pair, "reordered", "A later event of the session had been decided already.")
        if is_link and claim.seq == 1 and (chain.links_only or self._was_erased(chain, event, claim)):
            # The session had expired or been erased, and all of its new chain is here.
            if (session := Session(self._rows, part(claim.session or ""))).head.seq:
                session.erase()
            chain.links_only = None
        elif (
            not (chain.seq or chain.links_only)
            and _needs_a_past(claim, is_resend)
            and (self._is_cut or self._has_erased_past(event, first is not None))
        ):
            self._links_only(chain, pair, "incomplete", "The start of the session has been deleted.")
        self._revisions.add(claim.revision)
        if is_link:
            chain.has_other = claim.revision != NUMBER or (chain.has_other and claim.seq != 1)
        if is_link and claim.revision < NUMBER:
            self.findings.note_old(claim.session or "", OldDecision(claim.revision, self._number, event.offset))
        if not self._overrides.has(claim.overrides):
            return self._broken(chain, pair, "changed", "The overrides that it had read are not the recorded ones.")
        outcome = chain.links_only or self._recompute(chain, event, decision, claim, is_resend, pair.watermark, route)
        adopted = self._adopted_overrides[route]
        if is_link and (adopted.read or claim.overrides) and (flaw := adopted.flaw(event, claim)):
            return self._broken(chain, pair, *flaw)
        if is_link and (outcome != "verified" or chain.has_other) and not self._is_linked(chain, pair, claim):
            return "unverified"
        if outcome == "differs":
            if claim.revision == NUMBER:
                return self._broken(chain, pair, "changed", "Recomputing the decision gives another one.")
            message = f"The decision claims revision {claim.revision}, and no listed correction explains its outcome."
            outcome = self._links_only(chain, pair, "other_engine", message)
        elif outcome == "corrected":
            message = "This release would decide otherwise, in a rule or a field that has been corrected since."
            chain.problem = chain.problem or self._problem(pair, "corrected", message)
        elif outcome == "no policy":
            return self._broken(chain, pair, "missing", "The decision's policy is not among the recorded ones.")
        elif outcome == "old policy":
            return self._broken(chain, pair, "changed", "The decision's policy had been replaced by then.")
        if is_link:
            chain.seq, chain.digest, chain.offset = claim.seq or 0, claim.digest or "", event.offset
            chain.overrides_read = claim.overrides.read if claim.overrides else 0
            if self._kept and (
                kept := self._kept.contradicted(
                    event.key or b"", chain.offset, chain.digest, None if first else self._first
                )
            ):
                message = f"Decision {kept.seq} of this session has changed since {kept.witness}."
                return self._broken(chain, pair, "rewritten", message)
        return outcome

    def _has_erased_past(self, event: Record, is_restored: bool) -> bool:
        was_left = is_restored and self._erasures.left_behind(hashed(event.key or b""))
        return was_left or self._erasures.of(event.key, self._number) is not None

    def _was_erased(self, chain: _Chain, event: Record, claim: Claim) -> bool:
        """Whether its partition adopted an order to erase the session between its last decision and this one."""
        if not chain.seq or claim.overrides is None:
            return False
        ordered = self._erasures.state_to_delete(chain.overrides_read, claim.overrides.read, self._number)
        return hashed(event.key or b"") in ordered

    def _recompute(
        self,
        chain: _Chain,
        event: Record,
        decision: Record,
        claim: Claim,
        is_resend: bool,
        watermark: int,
        route: bytes,
    ) -> str:
        policy = self._policies.by_digest.get(claim.policy)
        if policy is None:
            return "no policy"
        answer, agreement = self._recomputer.decide(policy, event, decision, claim, watermark)
        may_differ = (chain.has_other or claim.revision != NUMBER) and not is_resend and agreement != "differs"
        if answer is None or answer.duplicate != is_resend or not (agreement == "same" or may_differ):
            return "differs"
        adopted = self._adopted_policies.get(route, -1)
        if not is_resend and adopted not in (offsets := self._policies.offsets[claim.policy]):
            later = [offset for offset in offsets if offset > adopted]
            if not later:
                return "old policy"
            self._adopted_policies[route] = later[0]
        return "corrected" if agreement == "corrected" else "verified"

    def _is_linked(self, chain: _Chain, pair: Pair, claim: Claim) -> bool:
        event, decision, *_ = pair
        assert event is not None and decision is not None and claim.seq is not None
        if claim.seq > 1 and not chain.seq and chain.links_only:
            return True  # the digest before it has been deleted
        if links(chain.digest if claim.seq > 1 else "", event, decision) and claim.seq in (1, chain.seq + 1):
            return True
        if claim.seq > chain.seq + 1:
            self._broken(chain, pair, "missing", f"The chain goes from seq {chain.seq} to {claim.seq}.")
        elif 1 < claim.seq <= chain.seq:
            self._broken(chain, pair, "extra", f"The chain has passed seq {claim.seq} already.")
        else:
            self._broken(chain, pair, "changed", "The digest is not that of the recorded event and decision.")
        return False

    def _broken(self, chain: _Chain, pair: Pair, status: Status, message: str) -> str:
        if not chain.is_broken:
            chain.problem = self._problem(pair, status, message)
        return "unverified"

    def _links_only(
        self, chain: _Chain, pair: Pair, status: Literal["incomplete", "other_engine"], message: str
    ) -> str:
        chain.links_only = status
        if chain.problem is None or (chain.problem.status in HARMLESS and status == "other_engine"):
            chain.problem = self._problem(pair, status, message)
        return status

    def _problem(self, pair: Pair, status: Status, message: str) -> AuditProblem:
        event, decision, *_ = pair
        claim = (claim_in(decision) if decision else None) or Claim()
        record = event or decision
        assert record is not None
        session = None if record.key is None else record.key[:KEY_BYTES].decode(errors="replace")
        name = (names_in(event.value)[0] if event else None) or claim.event
        return AuditProblem(status, message, session, name, self._number, event.offset if event else record.answers)

    def finish(self) -> AuditResult:
        findings = self.findings
        for key, kept in self._kept.left():
            chain = self._chains.setdefault(key, _Chain())
            if not chain.is_broken:
                status: Status = "incomplete" if self._source.forgets and kept.offset < self._first else "shortened"
                said = "has been deleted" if status == "incomplete" else "is missing"
                message = f"Decision {kept.seq} of this session, which {kept.witness} saw, {said}."
                chain.problem = AuditProblem(status, message, kept.session, None, self._number, kept.offset)
                findings.heads += [] if chain.seq else [kept]  # an archive can still be held to it
        findings.problems += (
            AuditProblem("missing", loss, partition=self._number) for loss in self._source.losses(self._number)
        )
        for erased in self._erasures.sessions.get(self._number, {}).values() if self._source.choice is None else ():
            findings.counts["erased"] += erased.events
            message = f"A recorded order has erased its events, {erased.events:,} in all."
            findings.problems.append(
                AuditProblem("erased", message, None, None, self._number, erased.last, erased.hash)
            )
        for name, chain in self._chains.items():
            if chain.problem is not None:
                findings.problems.append(chain.problem)
            if chain.seq or chain.problem:
                findings.sessions += 1
                findings.whole_sessions += chain.problem is None or chain.problem.status == "corrected"
            if name is not None and chain.seq and not chain.is_broken:
                findings.heads.append(ChainTip(1, name.decode(errors="replace"), chain.seq, chain.offset, chain.digest))
        return findings


def _is_expected(source: Source, number: int, head: ChainTip) -> bool:
    key = head.session.encode()
    is_left_out = isinstance(source, SelectedSessions) and key not in source.keys(number)
    return not is_left_out and not source.erasures.covers(key, number, head.offset)


def _needs_a_past(claim: Claim, is_resend: bool) -> bool:
    return is_resend or (claim.seq or 0) > 1 or (claim.error is not None and claim.error.code == "id_reused")

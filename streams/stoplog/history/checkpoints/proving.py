"""An audit that holds a history to its checkpoints. They become heads, like those that an earlier audit kept."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from cryptography.x509 import Certificate

from stoplog.history.audit.findings import AuditProblem, AuditResult, Completeness
from stoplog.history.audit.heads import ChainTip, Head
from stoplog.history.audit.whole import audit
from stoplog.history.checkpoints.files import (
    BrokenCheckpoint,
    CheckpointFolder,
    ListedChain,
    ListedOrder,
    SignedCheckpoint,
    list_name,
)
from stoplog.history.checkpoints.timestamps import time_of
from stoplog.history.log.parallel import Tick
from stoplog.history.log.recorded import RecordedOverrides
from stoplog.history.log.source import Period, Selection, Source
from stoplog.kernel.erasures import Erasures, hashed
from stoplog.records.clock import DAY, MINUTE, stamp
from stoplog.records.log import HIDDEN
from stoplog.records.signatures import is_signature

_STAMPED_WITHIN = 10 * MINUTE


class Trust(NamedTuple):
    """What an auditor has from someone other than whoever made the export."""

    keys: Sequence[str]
    certificates: list[Certificate] | None = None
    latest: SignedCheckpoint | None = None


def audit_against(
    source: Source, folder: CheckpointFolder, trust: Trust | None, kept: Sequence[Head], jobs: int, tick: Tick
) -> AuditResult:
    """Without `trust` it is for the signer, who checks no signature and takes newer erasures as they are."""
    ours, heads, chain = AuditResult(), list(kept), list[SignedCheckpoint]()
    try:
        chain = folder.chain()
        if trust is not None:
            _check_signatures(chain, trust)
        if chain:
            heads += heads_in(source, folder, chain, trust is None, ours)
    except BrokenCheckpoint as broken:
        ours.damage.append(str(broken))
    findings = audit(source, heads, jobs, tick)
    findings.damage += ours.damage
    findings.problems += ours.problems
    if trust is not None and any(problem.status == "incomplete" for problem in findings.problems):
        findings.damage.append("Some sessions lack their start, so they cannot be proven whole.")
    if trust is not None and findings.is_sound:
        last, choice = chain[-1].checkpoint, str(source.choice or "all sessions")
        is_stamped, is_latest = trust.certificates is not None, trust.latest is not None
        findings.completeness = Completeness(choice, last.number, stamp(last.time), is_stamped, is_latest)
    return findings


def _check_signatures(chain: list[SignedCheckpoint], trust: Trust) -> None:
    if not chain:
        raise BrokenCheckpoint("The archive has no checkpoint.")
    for signed in chain:
        checkpoint, name = signed.checkpoint, f"Checkpoint {signed.checkpoint.number}"
        if not any(is_signature(signed.signature, key, checkpoint.statement) for key in trust.keys):
            raise BrokenCheckpoint(f"{name} is not signed with a key that you trust.")
        if trust.certificates is None:
            continue
        if (time := time_of(signed.timestamp or b"", signed.stamped, trust.certificates)) is None:
            raise BrokenCheckpoint(f"{name} has no timestamp of that service for what it says now.")
        if abs(time - checkpoint.time) > _STAMPED_WITHIN:
            raise BrokenCheckpoint(f"{name} claims {stamp(checkpoint.time)}, and its timestamp says {stamp(time)}.")
    if trust.latest is not None:
        number = trust.latest.checkpoint.number
        if not 0 < number <= len(chain):
            raise BrokenCheckpoint(f"The archive's checkpoints end at {len(chain)}, and yours is number {number}.")
        if chain[number - 1].digest != trust.latest.digest:
            raise BrokenCheckpoint(f"The archive's checkpoint {number} is not the one that you have.")


def heads_in(
    source: Source, folder: CheckpointFolder, chain: list[SignedCheckpoint], is_signer: bool, found: AuditResult
) -> Iterator[Head]:
    """What has no head to be held to, because it is not there at all, goes into `found`."""
    last = chain[-1].checkpoint
    if last.log != source.topic_id:
        raise BrokenCheckpoint("The checkpoints are those of another log.")
    orders = list(source.read("overrides", 0, lambda damage: None))
    digests, hidden = (
        RecordedOverrides(orders).chain,
        {e.offset: e.value or b"" for e in orders if e.header(HIDDEN) is not None},
    )
    for order in (each for signed in chain for each in folder.listed(signed.checkpoint.orders, ListedOrder)):
        outline = sha256(hidden[order.offset]).hexdigest() if order.offset in hidden else order.outline
        if (digests.get(order.offset + 1), outline) != (order.digest, order.outline):
            raise BrokenCheckpoint(f"The override at offset {order.offset} has changed since its checkpoint.")
    signed = source.erasures if is_signer else Erasures(each for each in orders if each.offset < last.overrides_read)
    if signed.restored != source.erasures.restored:
        raise BrokenCheckpoint("The overrides record a restore that no checkpoint has seen.")
    yield from (head for each in chain for head in each.checkpoint.heads)
    for partition, expected in _expected(folder, chain, source.choice or Selection(), signed).items():
        ours, theirs = (each.sessions.get(partition, {}) for each in (signed, source.erasures))
        for name in [name for name in expected if ours.get(name) != theirs.get(name)]:
            found.problems.append(
                _absent(expected.pop(name)[-1], "was erased after the last checkpoint. Get a newer one")
            )
        records = source.read("decisions", partition, lambda damage: None) if partition < source.partitions else ()
        for key in {each.key for each in records if each.key}:
            for each in expected.pop(hashed(key), ()):
                yield ChainTip(1, key.decode(errors="replace"), each.seq, each.offset, each.digest, by_checkpoint=True)
        found.problems += (_absent(chains[-1], "is not in the archive") for chains in expected.values())


def _expected(
    folder: CheckpointFolder, chain: list[SignedCheckpoint], choice: Selection, erasures: Erasures
) -> dict[int, dict[str, list[ListedChain]]]:
    """By partition and hash."""
    sessions = defaultdict[str, list[ListedChain]](list)
    for name, digest in (each for signed in chain for each in signed.checkpoint.sessions.items()):
        is_ours = choice.workspace is None or name == list_name(choice.workspace)
        for each in folder.listed(digest, ListedChain) if is_ours else ():
            erased = erasures.sessions.get(each.partition, {}).get(each.hash)
            if each.left and choice.workspace is not None:
                sessions.pop(each.hash, None)
            elif erased is None or erased.last < each.offset:
                sessions[each.hash].append(each)
    expected = defaultdict[int, dict[str, list[ListedChain]]](dict)
    for name, chains in sessions.items():
        if any(_has_event_in(choice.period, each) for each in chains):
            expected[chains[0].partition][name] = chains
    return expected


def _has_event_in(period: Period, chain: ListedChain) -> bool:
    """For certain. Of a day that the period cuts, only the chain's first and last times are known."""
    whole_days = (period.has(day * DAY) and period.has((day + 1) * DAY - 1) for day in chain.days)
    return period.has(chain.first) or period.has(chain.last) or any(whole_days)


def _absent(chain: ListedChain, why: str) -> AuditProblem:
    span = f"from {stamp(chain.first)} to {stamp(chain.last)}"
    message = f"The session with the hash {chain.hash[:16]}, which a checkpoint lists {span}, {why}."
    return AuditProblem("missing", message, partition=chain.partition, hash=chain.hash)

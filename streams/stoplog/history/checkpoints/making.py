"""Writing the next checkpoint of an archive."""

from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import msgspec

from stoplog.history.audit.recompute import claim_in
from stoplog.history.checkpoints.files import (
    VERSION,
    Checkpoint,
    CheckpointFolder,
    ListedChain,
    ListedOrder,
    SignedCheckpoint,
    list_name,
)
from stoplog.history.checkpoints.proving import audit_against
from stoplog.history.checkpoints.timestamps import timestamp_for
from stoplog.history.log.archive import Archive
from stoplog.history.log.hiding import outline_of
from stoplog.history.log.parallel import Tick
from stoplog.history.log.recorded import RecordedOverrides
from stoplog.history.log.selection import sole_workspaces
from stoplog.history.log.source import Source
from stoplog.history.log.writing import locked
from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError
from stoplog.kernel.erasures import hashed
from stoplog.records.clock import DAY, parse_stamp
from stoplog.records.log import DUPLICATE
from stoplog.records.signatures import signature_of

_encode_lines = msgspec.json.Encoder().encode_lines


class NotSigned(Exception):
    """The archive does not audit."""


class WrittenCheckpoint(msgspec.Struct):
    file: str
    number: int
    sessions: int  # that have changed
    digest: str


def write_checkpoint(
    folder: Path, private_key: bytes, timestamp_url: str | None, jobs: int, tick: Tick
) -> WrittenCheckpoint:
    """Only for an archive that audits, and that still holds all that the earlier checkpoints list."""
    if (choice := Archive(folder).choice) is not None:
        raise InputError(f"{folder} holds only {choice}. A checkpoint needs an archive of all sessions.")
    with locked(folder):
        archive, kept = Archive(folder), CheckpointFolder(folder)
        if archive.manifest.unfinished:
            raise InputError(f"An export to {folder} was interrupted. Run it again first.")
        findings = audit_against(archive, kept, None, [], jobs, tick)
        if not findings.is_sound:
            raise NotSigned(findings.first_fault)
        earlier = kept.chain()
        changed = _changed(archive, kept, earlier)
        lists = {name: _encode_lines(chains) for name, chains in changed.items()}
        orders = _encode_lines(list(_orders(archive, earlier[-1].checkpoint.overrides_read if earlier else 0)))
        checkpoint = Checkpoint(
            VERSION,
            len(earlier) + 1,
            wall_clock(),
            archive.topic_id,
            earlier[-1].digest if earlier else "",
            findings.topic_heads,
            sha256(orders).hexdigest(),
            {name: sha256(content).hexdigest() for name, content in lists.items()},
        )
        signed = SignedCheckpoint(checkpoint, signature_of(private_key, checkpoint.statement))
        signed.timestamp = timestamp_for(signed.stamped, timestamp_url) if timestamp_url else None
        path = kept.add(signed, [orders, *lists.values()])
    sessions = {chain.hash for chains in changed.values() for chain in chains}
    return WrittenCheckpoint(str(path), checkpoint.number, len(sessions), signed.digest)


def _changed(source: Source, kept: CheckpointFolder, earlier: list[SignedCheckpoint]) -> dict[str, list[ListedChain]]:
    homes, known = dict[str, str](), set[tuple[str, str]]()
    for name, digest in (each for signed in earlier for each in signed.checkpoint.sessions.items()):
        for chain in (each for each in kept.listed(digest, ListedChain) if not each.left):
            homes[chain.hash] = name
            known.add((name, chain.digest))
    changed = defaultdict[str, list[ListedChain]](list)
    for partition in range(source.partitions):
        workspaces = sole_workspaces(source, partition)
        for key, chain in _chains(source, partition):
            name = list_name(workspaces.get(key))
            if (home := homes.get(chain.hash, name)) not in (name, ""):
                changed[home].append(msgspec.structs.replace(chain, left=True))
            if (name, chain.digest) not in known or home != name:
                changed[name].append(chain)
    return changed


def _chains(source: Source, partition: int) -> Iterator[tuple[bytes, ListedChain]]:
    """A session has several if it has expired and begun again."""
    chains: dict[bytes, ListedChain] = {}
    for decision in source.read("decisions", partition):
        claim, key = claim_in(decision), decision.key or b""
        if claim is None or not (claim.seq and claim.time) or decision.header(DUPLICATE) is not None:
            continue
        if claim.seq == 1 and key in chains:
            yield key, chains.pop(key)
        time = parse_stamp(claim.time)
        chain = chains.get(key) or chains.setdefault(key, ListedChain(hashed(key), partition, 0, 0, "", time, time, []))
        chain.seq, chain.offset, chain.digest = claim.seq, decision.answers or 0, claim.digest or ""
        chain.first, chain.last = min(chain.first, time), max(chain.last, time)
        if time // DAY not in chain.days[-1:]:
            chain.days.append(time // DAY)
    yield from chains.items()


def _orders(source: Source, start: int) -> Iterator[ListedOrder]:
    records = list(source.read("overrides", 0))
    digests = RecordedOverrides(records).chain
    for each in (each for each in records if each.offset >= start):
        yield ListedOrder(each.offset, digests[each.offset + 1], sha256(outline_of(each.value)).hexdigest())

"""A policy as the policies topic keeps it, and what sets two policies apart."""

from typing import Any, NamedTuple

import msgspec

from stoplog.policy.document import PolicyError
from stoplog.policy.policy import Policy
from stoplog.records.canonical import content_digest
from stoplog.records.clock import stamp
from stoplog.records.log import Record

VERSION = 1


class _PolicyRecord(msgspec.Struct, omit_defaults=True):
    v: int
    digest: str
    policy: dict[str, Any]
    seed: bool = False
    by: str | None = None
    message: str | None = None
    commit: str | None = None
    seal: str | None = None


class Origin(NamedTuple):
    """Who applied a policy, and why."""

    by: str | None = None
    message: str | None = None
    commit: str | None = None


class Applied(NamedTuple):
    offset: int
    time: int
    policy: Policy
    seed: bool
    origin: Origin
    is_edited: bool = False  # its origin is not the one that was sealed


def stored_form(policy: Policy, *, seed: bool, origin: Origin) -> bytes:
    seal = _seal(policy.digest, seed, origin)
    return msgspec.json.encode(_PolicyRecord(VERSION, policy.digest, policy.stored, seed, *origin, seal))


def _seal(digest: str, seed: bool, origin: Origin) -> str:
    return content_digest([digest, seed, *origin])


def applied_in(record: Record) -> Applied | None:
    """None for a seed that lost the race to be first. Raises `PolicyError` for a record that cannot be used."""
    where = f"The policy at offset {record.offset}"
    try:
        stored = msgspec.json.decode(record.value or b"", type=_PolicyRecord)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise PolicyError(f"{where} was not written by `stoplog policy apply`.") from None
    if stored.v != VERSION:
        raise PolicyError(f"{where} has format {stored.v}, which a newer release of stoplog wrote.")
    if stored.seed and record.offset:
        return None
    try:
        policy = Policy.from_stored(stored.policy)
    except PolicyError as error:
        raise PolicyError(f"{where} is refused by this release: {error}") from None
    if policy.digest != stored.digest:
        raise PolicyError(f"{where} does not match its digest.")
    origin = Origin(stored.by, stored.message, stored.commit)
    is_edited = stored.seal not in (None, _seal(stored.digest, stored.seed, origin))
    return Applied(record.offset, record.time, policy, stored.seed, origin, is_edited)


class Changes(msgspec.Struct):
    """Names of rules, and of the other top-level keys that differ."""

    added: list[str]
    changed: list[str]
    removed: list[str]
    reordered: bool
    settings: list[str]

    def __str__(self) -> str:
        lists = {"adds": self.added, "changes": self.changed + self.settings, "removes": self.removed}
        parts = [f"{verb} {', '.join(names)}" for verb, names in lists.items() if names]
        return "; ".join(parts + ["reorders the rules"] * self.reordered) or "no rules"


def changes(before: Policy | None, after: Policy) -> Changes:
    old = {rule.name: rule.written for rule in before.rules} if before else {}
    new = {rule.name: rule.written for rule in after.rules}
    written = before.written if before else {}
    return Changes(
        added=[name for name in new if name not in old],
        changed=[name for name in new if name in old and repr(new[name]) != repr(old[name])],
        removed=[name for name in old if name not in new],
        reordered=[name for name in old if name in new] != [name for name in new if name in old],
        settings=[
            key
            for key in sorted((written.keys() | after.written.keys()) - {"rules"})
            if repr(written.get(key)) != repr(after.written.get(key))
        ],
    )


def described(history: list[Applied]) -> list[dict[str, Any]]:
    """Each with what it changed."""
    return [
        {"offset": each.offset, "time": stamp(each.time), "digest": each.policy.digest}
        | each.origin._asdict()
        | {"by": "a worker's seed" if each.seed else each.origin.by, "summary": str(changes(before, each.policy))}
        for before, each in zip([None, *(each.policy for each in history)], history, strict=False)
    ]

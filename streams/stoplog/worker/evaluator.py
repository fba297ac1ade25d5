"""The program of an evaluator: a process of a worker that decides one heavy event at a time, and keeps no state.

It asks the worker for each row that it needs, and hands back the decision with the rows that it would write.
"""

import os
import pickle
import signal
import sys
from typing import Any, NamedTuple

from stoplog.facts.fetching import Scores
from stoplog.facts.live import LiveFacts
from stoplog.host.clock import wall_clock
from stoplog.kernel.decide import Inputs, Kernel
from stoplog.kernel.overrides import Overrides
from stoplog.kernel.rows import SHARE, Share, decode_row
from stoplog.kernel.situation import EncodedDecision
from stoplog.policy.policy import Policy
from stoplog.records.placement import Arrival
from stoplog.rules.questions import RuleFailure, SlowQuestion, Suspended
from stoplog.storage.cache import CachedRows, Encoded

LENGTH_BYTES = 4  # before each message


class Job(NamedTuple):
    overrides: Overrides
    watermark: int
    value: bytes | None
    arrival: Arrival
    fetched: Scores
    policy: dict[str, Any] | None = None  # as written, unless it is that of the job before


class Read(NamedTuple):
    """Answer: the row as it is stored, or with `shares` those of every partition, or why they cannot be had."""

    key: bytes
    shares: bool = False


class Done(NamedTuple):
    answer: EncodedDecision
    sessions: Encoded
    budgets: Encoded


class Missing(NamedTuple):
    questions: list[SlowQuestion]


def framed(message: object) -> tuple[bytes, bytes]:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(LENGTH_BYTES), data


def main() -> None:
    """Until the worker ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)  # the worker's loop comes first, but a busy machine must not starve this
    policy = None
    try:
        while True:
            job: Job = _received()
            policy = Policy.from_stored(job.policy) if job.policy is not None else policy
            assert policy is not None
            _send(_decided(policy, job))
    except BaseException:  # its words could quote the event; the worker tries again, and then by itself
        os._exit(1)


def _decided(policy: Policy, job: Job) -> Done | Missing:
    sessions, budgets, facts = CachedRows(_row, 0), CachedRows(_row, 0), LiveFacts(_shares, wall_clock, job.fetched)
    inputs = Inputs(policy, job.value, facts, job.arrival, job.watermark, job.overrides)
    try:
        return Done(Kernel(sessions, budgets).decide(inputs), sessions.cut(), budgets.cut())
    except Suspended as suspended:
        return Missing(suspended.questions)


def _row(key: bytes) -> bytes | None:
    _send(Read(key))
    row: bytes | None = _received()
    return row


def _shares(key: bytes) -> list[Share]:
    _send(Read(key, shares=True))
    if isinstance(found := _received(), str):
        raise RuleFailure(found)
    return [decode_row(SHARE, each) for each in found]


def _send(message: object) -> None:
    try:
        sys.stdout.buffer.writelines(framed(message))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        os._exit(0)


def _received() -> Any:
    if not (length := sys.stdin.buffer.read(LENGTH_BYTES)):
        os._exit(0)  # an exception would pass for a rule's failure
    return pickle.loads(sys.stdin.buffer.read(int.from_bytes(length)))

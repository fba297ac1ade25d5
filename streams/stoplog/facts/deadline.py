"""Giving up on a call that cannot be interrupted."""

import queue
import threading
from collections.abc import Callable
from typing import TypeVar

from stoplog.records.clock import SECOND, duration

T = TypeVar("T")


def seconds_of(timeout: str) -> float:
    return min(duration(timeout) / SECOND, threading.TIMEOUT_MAX)


def within(seconds: float, call: Callable[[], T]) -> T | None:
    """None if it takes longer. It runs in a thread that can be left behind, and must not raise."""
    if seconds <= 0:
        return None
    answers: queue.SimpleQueue[T] = queue.SimpleQueue()
    threading.Thread(target=lambda: answers.put(call()), name="model", daemon=True).start()
    try:
        return answers.get(timeout=seconds)
    except queue.Empty:
        return None

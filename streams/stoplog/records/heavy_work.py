"""Letting a worker move heavy work off its loop.

Whatever counts its work calls `heavy` on passing a few milliseconds' worth, before it does that work. Evaluating alters
nothing, so it can be given up there and done again elsewhere, to the same bytes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

LIGHT_BYTES = 32 << 10  # of an event, or of the held call that it answers

_is_refused = ContextVar("heavy work is refused", default=False)


class TooHeavy(BaseException):
    """No `Exception`, since no rule may take it for a failure of its own."""


def heavy() -> None:
    if _is_refused.get():
        raise TooHeavy


@contextmanager
def refusing_heavy_work(is_refused: bool = True) -> Iterator[None]:
    token = _is_refused.set(is_refused)
    try:
        yield
    finally:
        _is_refused.reset(token)

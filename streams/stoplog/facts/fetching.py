"""Fetching the slow facts that deciding was suspended for, and trying again."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from stoplog.rules.questions import JudgeQuestion, LookupQuestion, SlowQuestion, Suspended

T = TypeVar("T")
Scores = dict[SlowQuestion, Any]


def with_slow_facts(attempt: Callable[[Scores], T]) -> T:
    """Tries until nothing is missing. It blocks between the tries, while the facts are fetched side by side."""
    fetched: Scores = {}
    while True:
        try:
            return attempt(fetched)
        except Suspended as suspended:
            with ThreadPoolExecutor(len(suspended.questions)) as pool:
                fetched.update(zip(suspended.questions, pool.map(fetch, suspended.questions), strict=True))


def fetch(question: SlowQuestion, asked_at: float | None = None) -> Any:
    """Blocks until at most the model's timeout after `asked_at`, so that a wait in a queue counts. It never raises."""
    waited = time.monotonic() - asked_at if asked_at else 0
    if isinstance(question, JudgeQuestion):
        from stoplog.facts import judge

        return judge.score(question, waited)
    if isinstance(question, LookupQuestion):
        from stoplog.facts import lookup

        return lookup.answer(question, waited)
    from stoplog.facts import classifier

    return classifier.score(question, waited)

"""Facts: whatever a verdict needs that is not in the event, the policy or the session.

An answer is a plain JSON value. It is written into the decision under the question's `name`, and an audit hands it
back from there. A source that fails answers `{"error": why}`, which is recorded like any other answer.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from stoplog.records.failures import RuleFailure as RuleFailure
from stoplog.rules.reason import Masks
from stoplog.rules.settings import JudgeSettings, LookupSettings


class Account(NamedTuple):
    """A row of the ledger. `label` names it within one decision, and `owner` tells it from every other."""

    label: str
    owner: tuple[str, ...]
    ends: int = 0  # the end of its window, if it has one


class DayPart(NamedTuple):
    """The spend of one UTC day, from the quarter of an hour `first` to before `end`."""

    account: Account
    first: int
    end: int


class Total(NamedTuple):
    """An account over all partitions."""

    sums: dict[str, int]
    peaks: dict[str, int]
    held: int  # the holds that have not lapsed


class TotalQuestion(Struct, frozen=True):
    """Answer: what `summarise` makes of the account's total."""

    name: str
    account: Account
    clock: int
    summarise: Callable[[Total], Any]
    rule: str | None = None  # the key of the rule whose own account it is
    parts: tuple[DayPart, ...] = ()  # if the account has no row of its own: what its total is made of


class PriceQuestion(Struct, frozen=True):
    """Answer: the four decimal rates per million tokens, by name, or null for a model with no bundled price.

    With a `tier` the rates are that tier's, and `factor` says how many times the standard price that is.
    """

    name: str
    model: str
    clock: int
    input_tokens: int  # cached ones too: some prices rise with the length of the input
    tier: str | None = None


class JudgeQuestion(Struct, frozen=True):
    """Answer: from 0 to 1, how well `text` obeys `prompt` or, with no prompt, how well `context` supports it."""

    name: str
    judge: JudgeSettings
    text: str
    prompt: str | None = None
    context: tuple[str, ...] = ()
    is_call: bool = False  # then `text` is a tool call as JSON, and the question is whether `context` asks for it
    masks: Masks = Masks()  # what the judge must not be sent


class LookupQuestion(Struct, frozen=True):
    """Answer: `{"answer": what the service says to this body}`."""

    name: str
    lookup: str
    service: LookupSettings
    body: bytes


class PackageQuestion(Struct, frozen=True):
    """Answer: true, or as an error what this process lacks."""

    name: str
    missing: str


class ClassifierQuestion(Struct, frozen=True):
    """Answer: from 0 to 1, the highest injection score that the model gives any part of the texts."""

    name: str
    model: str
    texts: tuple[str, ...]
    timeout: str = "30s"


class DeadlineQuestion(Struct, frozen=True):
    """Answer: true if the caller's deadline has passed. Only that answer is recorded."""

    name: str
    deadline: int


SlowQuestion = JudgeQuestion | ClassifierQuestion | LookupQuestion
Question = TotalQuestion | PriceQuestion | DeadlineQuestion | PackageQuestion | SlowQuestion


class Suspended(Exception):
    """Judging needs slow facts that are not at hand. Nothing has changed: fetch them, and decide again."""

    def __init__(self, questions: list[SlowQuestion]) -> None:
        self.questions = questions


class Facts(Protocol):
    def answer(self, question: Question) -> Any:
        """May raise `Suspended` for a slow question."""


class FactRecorder(Struct, eq=False):
    """The facts of one decision. Each is asked for once, and written down."""

    _facts: Facts
    recorded: dict[str, Any] = {}
    memory_reads: list[tuple[str, Any, Any]] | None = None  # for `explain`: each memory, key and value

    def get(self, question: Question) -> Any:
        if question.name not in self.recorded:
            self.recorded[question.name] = self._facts.answer(question)
        answer = self.recorded[question.name]
        if type(answer) is dict and "error" in answer:
            raise RuleFailure(answer["error"])
        return answer

"""One entry of a policy's `memory`: as it is written, and as it runs."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from stoplog.records import limits
from stoplog.records.clock import DURATION
from stoplog.records.events import PRE_PHASES
from stoplog.records.money import billionths
from stoplog.rules.conditions.signals import NameList
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Environment, Needs
from stoplog.rules.memory.session import Added, Collected, Full, InSession, Kept
from stoplog.rules.memory.shared import Shared
from stoplog.rules.memory.values import packed
from stoplog.rules.memory.windows import Within
from stoplog.rules.questions import RuleFailure
from stoplog.rules.settings import UNLISTED
from stoplog.rules.state import RuleState, state_of
from stoplog.rules.validation import InvalidPolicy, Problem
from stoplog.text.names import Patterns

if TYPE_CHECKING:
    from stoplog.rules.conditions.cel.compiling import Formula

Phase = Literal["request", "llm_request", "tool_call", "skill_load", "tool_result", "llm_response", "response", "usage"]
Cel = Annotated[str, Meta(extra={"expected": "a CEL expression, as text; put a plain number in quotes"})]
_WITHIN = Meta(
    pattern=f"{DURATION}|^(turn|day|month)$", extra={"expected": "a duration such as 10m, or turn, day or month"}
)

_VERBS: dict[str, type[InSession]] = {"keep": Kept, "add": Added, "collect": Collected}
_CEL_WORDS = {"true", "false", "null", "const", "function", "let", "loop", "package", "namespace", "var", "void"}
_CEL_WORDS |= {"in", "as", "break", "continue", "else", "for", "if", "import", "return", "while"}
_LARGEST_AMOUNT = 10**15


class WrittenMemory(Struct, frozen=True):
    phases: Annotated[list[Phase], Meta(min_length=1)] = msgspec.field(default_factory=lambda: ["tool_call"])
    tools: Annotated[list[str], Meta(min_length=1)] | None = None
    when: Cel | None = None
    key: Cel | None = None
    keep: Cel | None = None
    add: Cel | int | float | None = None
    collect: Cel | None = None
    within: Annotated[str, _WITHIN] | None = None
    per: Literal["session", "user", "agent", "workspace", "api_key", "principal", "organization"] | None = None
    lenient_cel: Annotated[bool, UNLISTED] = False


class Memory:
    """It can be read at once. `compile` makes it writable, once all of the policy's memories are there to be read."""

    def __init__(self, name: str, written: WrittenMemory) -> None:
        """Raises `InvalidPolicy`."""
        verbs, within = [verb for verb in _VERBS if getattr(written, verb) is not None], Within(written.within)
        if problems := _problems(name, written, verbs, within):
            raise InvalidPolicy(problems)
        self.name, self.written, self._verb = name, written, verbs[0]
        self.state_key, self.is_keyed = f"memory:{self._verb}:{name}", written.key is not None
        self.tools = None if written.tools is None else Patterns(written.tools)
        may_miss = not set(written.phases) <= set(PRE_PHASES)
        self._store: InSession | Shared = _VERBS[self._verb](name, within, may_miss)
        self.needs = Needs()
        if written.per is not None and written.per != "session":
            self._store, self.needs = Shared(name, within, may_miss, written.per), Needs(frozenset(["ledger"]))
        self._expressions: dict[str, Formula] = {}

    def compile(self, environment: Environment) -> None:
        """Raises `InvalidPolicy`."""
        from stoplog.rules.conditions.cel.compiling import Formula

        problems, own = (
            [],
            environment._replace(phases=tuple(self.written.phases), lenient_cel=self.written.lenient_cel),
        )
        for field in ("when", "key", self._verb):
            if (source := getattr(self.written, field)) is not None:
                try:
                    self._expressions[field] = Formula(str(source), own)
                    self.needs |= self._expressions[field].needs
                except InvalidPolicy as invalid:
                    problems += invalid.below(field)
        if problems:
            raise InvalidPolicy(problems)

    def read(self, context: RuleContext, key: Any) -> Any:
        value = self._store.read(context, state_of(context, self.state_key), self._key(key))
        if context.facts.memory_reads is not None:
            context.facts.memory_reads.append((self.name, key, value))
        return value

    def write(self, context: RuleContext, state: RuleState) -> None:
        """Raises `RuleFailure`, and then leaves only what is to be known of the failure."""
        if getattr(context.event, "is_error", None):
            return
        expressions, key, proposed = self._expressions, None, len(state.changes)
        try:
            if "when" in expressions and not expressions["when"].is_true(context):
                return
            key = self._key(expressions["key"].value(context) if self.is_keyed else None)
            self._store.write(context, state, key, self._stored(expressions[self._verb], context))
        except RuleFailure as failure:
            del state.changes[proposed:]
            if isinstance(failure, Full):
                failure.note(state)
            if context.event.type not in PRE_PHASES:  # an action is stopped instead
                self._store.miss(context, state, None if isinstance(failure, Full) else key)
            raise

    def contents(self, context: RuleContext) -> list[tuple[Any, Any]]:
        """Each key of this session that holds something, with its value. One that cannot be read has the cause."""
        found, state = [], state_of(context, self.state_key)
        for key in self._store.keys(state):
            try:
                value = self._store.read(context, state, key)
            except RuleFailure as failure:
                value = f"({failure})"
            if value is not None and (value or self._verb == "keep"):
                found.append((msgspec.json.decode(key), value))
        return found

    def _key(self, key: Any) -> str:
        if type(key) is float and key.is_integer():
            key = int(key)
        if self.is_keyed and (
            type(key) not in (str, int, bool) or (type(key) is str and len(key) > limits.PATH_CHARACTERS)
        ):
            raise RuleFailure(f"a key of the memory `{self.name}` is not short text, a whole number or a boolean")
        return msgspec.json.encode(key).decode()

    def _stored(self, expression: "Formula", context: RuleContext) -> Any:
        value = expression.value(context)
        if self._verb == "add":
            if type(value) not in (int, float) or not 0 <= value <= _LARGEST_AMOUNT:
                expression.fail("is not a number from 0 to 10^15")
            return billionths(value)
        try:
            if self._verb == "keep":
                return packed(value)
            return [packed(each) for each in (value if isinstance(value, list | NameList) else [value])]
        except ValueError as error:
            expression.fail(str(error))


def _problems(name: str, written: WrittenMemory, verbs: list[str], within: Within) -> list[Problem]:
    from stoplog.rules.conditions.cel.compiling import RESERVED

    problems = []
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", name) or name in _CEL_WORDS:
        problems.append(Problem((), "a memory's name is up to 64 letters, digits and `_`, and no word of CEL"))
    elif name in RESERVED:
        problems.append(Problem((), f"`{name}` is a variable or a function; give the memory another name"))
    if len(verbs) != 1:
        problems.append(Problem((), "a memory has exactly one of `keep`, `add` and `collect`"))
    if within.span == 0:
        problems.append(Problem(("within",), "a window of no length would keep nothing"))
    if written.per is None and written.add is not None:
        words = (
            "a sum must say whose it is. To add up across sessions, write `per: user`, `per: workspace` or "
            "`per: organization`, with a `within` such as `30d`. To start from zero in each one, write `per: session`"
        )
        problems.append(Problem((), words))
    if written.per not in (None, "session") and (written.add is None or not (within.calendar or within.span)):
        problems.append(
            Problem(("per",), "a `per` beyond the session takes `add`, and a `within` of day, month or a duration")
        )
    return problems

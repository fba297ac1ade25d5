"""What a kind is.

A kind is one class. Its fields are its parameters, and its schema, validation, catalogue entry and reference page
all derive from it. It finds; the kernel alone combines findings into a verdict.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol, Self

from msgspec import NODEFAULT, Meta, Struct
from msgspec.inspect import CollectionType, UnionType, type_info
from msgspec.structs import fields, replace

from stoplog.records.calendars import Window
from stoplog.records.decisions import Verdict
from stoplog.rules.context import Per, RuleContext
from stoplog.rules.reason import Reason
from stoplog.rules.settings import UNLISTED, Settings
from stoplog.rules.state import RuleState
from stoplog.rules.validation import InvalidPolicy, Problem, checked, unknown

Objection = Literal["ask", "deny"]


class Grantable(NamedTuple):
    """What an ask is about. A remembered grant waives the rule's later asks about the same."""

    identity: object  # plain JSON
    words: Reason | str


class Finding(NamedTuple):
    """An objection or, with the verdict `allow`, a wish to skip the later rules of the layer."""

    verdict: Verdict
    reason: Reason | str = ""
    topic: str = ""  # tells one rule's asks apart: a grant waives only the topics that were shown
    signed: bool = False  # only a signed approval answers this ask
    is_shared: bool = False  # it is about the session and not this call, so one answer serves every call that waits
    about: Sequence[Grantable] | None = None  # None is this very call. With none, no grant can be remembered
    is_saved: bool = False  # a save point can bring back all that this ask is about
    is_grave: bool = False  # no standing grant waives this ask


class Rewrite(NamedTuple):
    """New values for fields of the event."""

    fields: dict[str, Any]
    reason: Reason | str


class Ceiling(NamedTuple):
    """What a budget measures, and where it denies and asks."""

    window: Window | Literal["session"]
    per: Per | Literal["session", "subagent"]
    unit: Literal["usd", "tokens"]
    limit: float | None
    thresholds: Sequence[float] = ()
    timezone: str = "UTC"


class Needs(Struct, frozen=True):
    """What a check or a condition reads, beyond the event and the rule's own state."""

    inputs: frozenset[str] = frozenset()  # in the words of `Kind.reads`
    memories: frozenset[str] = frozenset()

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(self.inputs | other.inputs, self.memories | other.memories)


class ReadableMemory(Protocol):
    @property
    def is_keyed(self) -> bool: ...

    def read(self, context: RuleContext, key: Any) -> Any: ...


class Environment(NamedTuple):
    """What a rule is compiled against."""

    settings: Settings
    phases: tuple[str, ...]
    kinds: "Mapping[str, type[Kind]]"
    memories: Mapping[str, ReadableMemory] = {}
    lenient_cel: bool = False  # `has` is false for null and below an absent value, and conversions take more
    plain_cel: bool = False  # `expression` has binary arithmetic that mixes no types, and no extensions

    def kind_named(self, name: str) -> "type[Kind]":
        if name not in self.kinds:
            raise InvalidPolicy([Problem((), unknown("kind", name, self.kinds))])
        return self.kinds[name]


class Check(NamedTuple):
    """A rule's check, ready to run."""

    run: Callable[[RuleContext, RuleState], Finding | None]
    needs: Needs = Needs()
    warnings: tuple[str, ...] = ()  # for `policy check`


class Kind(Struct, kw_only=True, dict=True):
    """The docstring of a subclass is its entry in the rule reference."""

    names: ClassVar[tuple[str, ...]] = ()  # what policies call it; a class with none is a shared base
    phases: ClassVar[tuple[str, ...]] = ("tool_call",)  # the event types that it can judge
    default_phases: ClassVar[tuple[str, ...] | None] = None  # if fewer than `phases`; empty if a rule must name them
    forced_phases: ClassVar[tuple[str, ...]] = ()  # judged whatever a rule's `phases` says
    observes: ClassVar[tuple[str, ...]] = ()  # event types for `observe`, whatever `phases` and `when` say
    scopes: ClassVar[tuple[str, ...]] = ("organization", "workspace", "explicit")
    reads: ClassVar[tuple[str, ...]] = ()  # its costly inputs: ledger, call_args, shell, judge, and the detectors
    spellings: ClassVar[dict[str, str]] = {}  # other names of parameters
    stateful: ClassVar[bool] = False  # it keeps state, so it runs even where an allow rule skips its finding
    unskippable: ClassVar[bool] = False
    only_advises: ClassVar[bool] = False  # it keeps nothing harmful from the agent, so its failure withholds nothing
    added_to_defaults: ClassVar[tuple[str, ...]] = ()  # the parameters whose list is a `ListChange` of a built-in one
    limit_parameter: ClassVar[str] = ""  # of a budget: the one that a top-up raises
    example: ClassVar[str] = ""  # YAML with `policy` and `steps`, shown in the reference and run by the tests

    reason: Annotated[str, Meta(description="Replaces the rule's deny message.")] = ""

    @classmethod
    def configured(cls, params: dict[str, Any]) -> Self:
        """Raises `InvalidPolicy`, with paths that start inside `params`."""
        for other, usual in cls.spellings.items():
            if other in params and usual in params:
                raise InvalidPolicy([Problem((other,), f"`{other}` is another spelling of `{usual}`; give only one")])
        return checked({cls.spellings.get(key, key): value for key, value in params.items()}, cls, "parameter")

    @classmethod
    def default_lists(cls) -> dict[str, list[Any]]:
        """Each parameter that is a list, with what it holds when it is left out."""
        found: dict[str, list[Any]] = {}
        for each in fields(cls):
            shape = type_info(each.type)
            shapes = shape.types if isinstance(shape, UnionType) else [shape]
            if any(isinstance(getattr(one, "type", one), CollectionType) for one in shapes):
                default = each.default if each.default_factory is NODEFAULT else each.default_factory()
                found[each.encode_name] = list(default) if isinstance(default, list | tuple) else []
        return found

    def compile(self, environment: Environment) -> Check:
        """Raises `InvalidPolicy`. A kind that builds its check from its parameters overrides this, and not `check`."""
        if problems := list(self.problems(environment.settings, environment.phases)):
            raise InvalidPolicy(problems)
        return Check(self.check, Needs(frozenset(self.reads)))

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        """What is wrong beyond each parameter's own type and range. It changes nothing."""
        return iter(())

    def only_tools(self, settings: Settings) -> Container[str] | None:
        """If given, the rule is never shown a call or result of any other tool, and costs nothing there."""
        return None

    def ceiling(self) -> Ceiling | None:
        return None

    def raised(self, amount: float) -> Self:
        """A budget with a higher limit."""
        limit = getattr(self, self.limit_parameter)
        return replace(self, **{self.limit_parameter: limit + (int(amount) if type(limit) is int else amount)})

    def needs_signature(self) -> bool:
        return False

    def may_allow(self) -> bool:
        """Whether a finding of it can skip other rules."""
        return False

    def rewrites(self) -> bool:
        """Whether the kernel calls `rewrite` in place of `check`."""
        return False

    def rewrite(self, context: RuleContext) -> Rewrite | None:
        return None

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        """None passes. Changes are proposed for the case that the action runs, whatever is found."""
        return None

    def observe(self, context: RuleContext, state: RuleState, verdict: Verdict) -> None:
        """Updates the rule's state once the event has its verdict. A result that is denied never reaches the agent."""

    def matched(self, context: RuleContext, finding: Finding) -> list[str]:
        """The pieces of the event that a finding rests on. Only an explanation asks."""
        return finding.reason.quotes() if isinstance(finding.reason, Reason) else []

    def denial(self) -> str:
        """What replaces the reason of the rule's denials, if anything."""
        return self.reason


class EveryAgentKind(Kind, kw_only=True):
    """A kind that knows tools by their names."""

    every_agent: Annotated[bool, UNLISTED] = True  # or only by Claude Code's, and a few others

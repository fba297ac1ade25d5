"""One entry of a policy's `rules`: as it is written, and as it runs."""

from collections.abc import Container
from functools import reduce
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from stoplog.policy.requirements import WrittenApproval, compile_requirement
from stoplog.records import limits
from stoplog.records.clock import parse_time
from stoplog.records.decisions import Mode, Requirement
from stoplog.records.events import POST_PHASES
from stoplog.rules.conditions.trees import Condition
from stoplog.rules.kind import Check, Environment, Kind, Needs
from stoplog.rules.settings import UNLISTED
from stoplog.rules.validation import InvalidPolicy, Path, Problem, checked, unknown

RuleScope = Literal["organization", "workspace", "explicit"]


class WrittenRule(Struct, kw_only=True):
    name: Annotated[str, Meta(min_length=1, max_length=limits.ID_CHARACTERS)] | None = None
    kind: str | None = None
    params: dict[str, Any] | None = None
    payload: dict[str, Any] | None = None
    rule: dict[str, Any] | None = None
    mode: Mode = "enforce"
    scope: RuleScope = "organization"
    workspace: str | None = None
    phases: Annotated[list[str], Meta(min_length=1)] | None = None
    when: str | dict[str, Any] | None = None
    skip_ask_when: str | None = None
    enabled: bool = True
    on_error: Literal["allow", "deny"] | None = None
    expires: str | None = None
    overridable: bool = True
    approval: WrittenApproval | None = None
    description: str = ""
    metadata: dict[str, Any] | None = None
    lenient_cel: Annotated[bool, UNLISTED] = False
    plain_cel: Annotated[bool, UNLISTED] = False


class _LongBuiltin(Struct):
    kind: str
    builtin: str
    params: dict[str, Any] | None = None


class Rule(Struct, frozen=True, eq=False):
    name: str
    kind_name: str
    key: str  # of its state
    kind: Kind
    check: Check
    mode: Mode
    scope: RuleScope
    workspace: str | None
    phases: tuple[str, ...]
    tools: Container[str] | None
    when: Condition | None
    skip_ask_when: Condition | None
    enabled: bool
    denies_on_error: bool
    expires: int | None
    is_overridable: bool
    requirement: Requirement | None
    written: dict[str, Any]

    @property
    def why_not_exempt(self) -> str | None:
        if self.requirement is not None or self.kind.needs_signature():
            return "its asks need a signature"
        return None if self.is_overridable else "it has `overridable: false`"

    @property
    def needs(self) -> Needs:
        conditions = (each.needs for each in (self.when, self.skip_ask_when) if each)
        return reduce(Needs.__or__, conditions, self.check.needs)


def name_of(entry: object) -> str | None:
    """What to call an entry, even a broken one."""
    name = (entry.get("name") or kind_in(entry)) if isinstance(entry, dict) else None
    return name if isinstance(name, str) else None


def kind_in(entry: dict[str, Any]) -> str | None:
    long = entry["rule"] if isinstance(entry.get("rule"), dict) else {}
    name = entry.get("kind") or long.get("builtin") or long.get("kind")
    return name if isinstance(name, str) else None


def parameters_in(entry: dict[str, Any]) -> Any:
    """In the short or the long form, and not yet checked."""
    holder = entry["rule"] if isinstance(entry.get("rule"), dict) else entry
    return holder.get("payload", holder.get("params", {}))


def with_parameters(entry: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
    if isinstance(entry.get("rule"), dict):
        return entry | {"rule": entry["rule"] | {"params": params}}
    return entry | {"payload" if "payload" in entry else "params": params}


def compile_rule(entry: Any, environment: Environment) -> Rule:
    """Raises `InvalidPolicy` with all that is wrong with the entry."""
    problems: list[Problem] = []
    try:
        written = checked(entry, WrittenRule)
    except InvalidPolicy as invalid:
        if not isinstance(entry, dict):
            raise
        # Go on without the faulty keys, so that the parameters are checked in the same run.
        problems = invalid.problems
        faulty = {problem.path[0] for problem in problems}
        if faulty & {"kind", "rule", "params", "payload"} or not entry.keys() & {"kind", "rule"}:
            raise
        written = checked({key: value for key, value in entry.items() if key not in faulty}, WrittenRule)
    try:
        kind_name, kind_type, params, params_at = _kind_and_params(written, environment)
    except InvalidPolicy as invalid:
        raise InvalidPolicy(problems + invalid.problems) from None

    defaults = kind_type.phases if kind_type.default_phases is None else kind_type.default_phases
    phases = tuple(dict.fromkeys((*(written.phases or defaults), *kind_type.forced_phases)))
    problems += _placement_problems(written, kind_name, kind_type, phases)
    conditions: dict[str, Condition] = {}
    environment = environment._replace(phases=phases, lenient_cel=written.lenient_cel, plain_cel=written.plain_cel)
    for key, condition in (("when", written.when), ("skip_ask_when", written.skip_ask_when)):
        try:
            conditions |= {} if condition is None else {key: Condition(condition, environment)}
        except InvalidPolicy as invalid:
            problems += invalid.below(key)
    try:
        kind = kind_type.configured(params)
        check = kind.compile(environment)
    except InvalidPolicy as invalid:
        problems += invalid.below(*params_at)
    name, requirement, expires = written.name or kind_name, None, None
    try:
        requirement = compile_requirement(name, written.approval, environment.settings) if written.approval else None
    except InvalidPolicy as invalid:
        problems += invalid.below("approval")
    try:
        expires = None if written.expires is None else parse_time(written.expires)
    except ValueError:
        problems.append(Problem(("expires",), "expected a date or a time, such as 2026-03-01 or 2026-03-01T18:00:00Z"))
    if problems:
        raise InvalidPolicy(problems)
    guards_content = not kind.only_advises and any(phase in POST_PHASES for phase in phases)
    return Rule(
        name=name,
        kind_name=kind_name,
        key=f"{kind_name}:{name}" if name != kind_name else name,
        kind=kind,
        check=check,
        mode=written.mode,
        scope=written.scope,
        workspace=written.workspace,
        phases=phases,
        tools=kind.only_tools(environment.settings),
        when=conditions.get("when"),
        skip_ask_when=conditions.get("skip_ask_when"),
        enabled=written.enabled,
        denies_on_error=written.on_error == "deny" if written.on_error else guards_content,
        expires=expires,
        is_overridable=written.overridable,
        requirement=requirement,
        written=entry,
    )


def _kind_and_params(written: WrittenRule, environment: Environment) -> tuple[str, type[Kind], dict[str, Any], Path]:
    """The short and the long form, read as one."""
    name_at: Path
    params_at: Path
    if written.rule is None:
        if written.kind is None:
            raise InvalidPolicy([Problem((), "a rule needs a `kind`")])
        if written.params is not None and written.payload is not None:
            raise InvalidPolicy([Problem(("payload",), "`payload` is another spelling of `params`; give only one")])
        name, params = written.kind, written.params or written.payload
        name_at, params_at = ("kind",), ("params" if written.payload is None else "payload",)
    elif (written.kind, written.params, written.payload) != (None, None, None):
        raise InvalidPolicy([Problem(("rule",), "give either `rule`, or `kind` and `params`")])
    elif written.rule.get("kind") == "expression":
        name, params = "expression", {key: value for key, value in written.rule.items() if key != "kind"}
        name_at = params_at = ("rule",)
    elif written.rule.get("kind") == "builtin":
        try:
            long = checked(written.rule, _LongBuiltin)
        except InvalidPolicy as invalid:
            raise InvalidPolicy(invalid.below("rule")) from None
        name, params = long.builtin, long.params
        name_at, params_at = ("rule", "builtin"), ("rule", "params")
    else:
        raise InvalidPolicy([Problem(("rule", "kind"), "the long form's `kind` is `builtin` or `expression`")])
    try:
        return name, environment.kind_named(name), params or {}, params_at
    except InvalidPolicy as invalid:
        raise InvalidPolicy(invalid.below(*name_at)) from None


def _placement_problems(written: WrittenRule, name: str, kind: type[Kind], phases: tuple[str, ...]) -> list[Problem]:
    problems = [
        Problem(("phases", index), f"{unknown('phase', phase, kind.phases)} ({name} has {', '.join(kind.phases)})")
        for index, phase in enumerate(written.phases or ())
        if phase not in kind.phases
    ]
    if not phases:
        problems.append(Problem((), f"{name} needs `phases`: one or more of {', '.join(kind.phases)}"))
    if written.scope not in kind.scopes:
        problems.append(Problem(("scope",), f"the scope of {name} must be {' or '.join(kind.scopes)}"))
    if written.workspace is not None and written.scope != "workspace":
        problems.append(Problem(("workspace",), "`workspace` has an effect only with `scope: workspace`"))
    return problems

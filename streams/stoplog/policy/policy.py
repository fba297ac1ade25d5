"""A policy: checked whole, named by its digest, and compiled into plans."""

import logging
import math
import os
from bisect import bisect_left
from collections.abc import Mapping
from pathlib import Path as File
from typing import Annotated, Any

import msgspec

from stoplog.policy.document import Document, PolicyError, parse, read_text
from stoplog.policy.includes import flattened
from stoplog.policy.memories import Memories, compile_memories
from stoplog.policy.packages import GUARD_RULE, PackagesAtHand, kinds_with
from stoplog.policy.plan import Plan, layers, plan
from stoplog.policy.rule import Rule, compile_rule, kind_in, name_of
from stoplog.policy.versions import VERSION, as_stored, as_written, translated
from stoplog.records import limits
from stoplog.records.canonical import content_digest
from stoplog.records.clock import duration
from stoplog.rules.context import Subject
from stoplog.rules.kind import Environment
from stoplog.rules.memory.entries import WrittenMemory
from stoplog.rules.reason import Masks
from stoplog.rules.registry import KINDS
from stoplog.rules.settings import UNLISTED, Settings
from stoplog.rules.validation import InvalidPolicy, Path, Problem, checked, unknown

_CATALOGUES = ("models", "tools")  # the only mappings whose order matters
_MOST_PLANS = 4_096
_MOST_PROBLEMS = 50


class WrittenPolicy(Settings, kw_only=True):
    rules: list[Any]
    memory: Annotated[dict[str, WrittenMemory], msgspec.Meta(max_length=limits.MEMORIES)] = msgspec.field(
        default_factory=dict
    )
    version: Annotated[int, msgspec.Meta(ge=1, le=VERSION)] = VERSION
    overwrites: Annotated[bool, UNLISTED] = False  # see `includes.py`
    # On a laptop: the whole policy of each project that has its own, by the real path.
    projects: Annotated[dict[str, dict[str, Any]], UNLISTED] = msgspec.field(default_factory=dict)
    schema: str = msgspec.field(default="", name="$schema")


class Policy:
    """Rules and their settings. Build one with `load`, `parse` or `from_mapping`; each raises `PolicyError`.

    `digest` names it in decisions. Its other attributes are the engine's own.
    """

    def __init__(self, document: Document, stored: Mapping[str, Any] | None = None) -> None:
        self.document = document = flattened(document)
        try:
            self.written: dict[str, Any] = _normal_form(document.value)  # it always names its version
            value = translated(document._replace(value=self.written)).value
            self.settings, self.rules, self.memories = _compile(value, is_stored=stored is not None)
        except InvalidPolicy as invalid:
            raise PolicyError(describe(document, invalid.problems)) from None
        self.stored = {key: value for key, value in self.written.items() if stored is None or key in stored}
        ordered = {key: list(value.items()) if key in _CATALOGUES else value for key, value in self.stored.items()}
        self.digest: str = content_digest(ordered)
        self.names = frozenset(rule.name for rule in self.rules)
        self.state_keys = frozenset([*(rule.key for rule in self.rules), *self.memories.state_keys])
        self.inputs = frozenset(name for rule in self.rules if rule.enabled for name in rule.needs.inputs)
        self.inputs |= self.memories.inputs
        self.masks = Masks("secrets" in self.inputs, "pii" in self.inputs)
        self.approval_ttl = duration(self.settings.approval_ttl)
        self.session_ttl = duration(self.settings.session_ttl)
        skew = self.settings.max_clock_skew
        self.max_clock_skew = None if skew is None else duration(skew)
        self._workspaces = frozenset(rule.workspace for rule in self.rules)
        self._expiries = tuple(sorted(rule.expires for rule in self.rules if rule.expires is not None))
        self._plans: dict[object, Plan] = {}
        self.project_path = ""
        self.projects: dict[str, dict[str, Any]] = self.stored.get("projects", {})
        self._of_projects = {path: Policy.from_stored(each) for path, each in self.projects.items()}
        for path, own in self._of_projects.items():
            own.digest, own.project_path = self.digest, path

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Policy":
        """From a YAML or JSON file."""
        return cls.parse(read_text(File(path), limits.POLICY_BYTES), os.fspath(path), File(path).parent)

    @classmethod
    def parse(cls, text: str, source: str = "policy", folder: File | None = None) -> "Policy":
        """From YAML or JSON text. Refusals call it `source`. Only with a `folder` may it include files."""
        if len(text.encode(errors="replace")) > limits.POLICY_BYTES:
            raise PolicyError(f"{source}: too_large: the limit is 1 MiB")
        return cls(parse(text, source)._replace(folder=folder))

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> "Policy":
        return cls(Document(mapping, {}, "policy"))

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Policy":
        """From what any release kept as `stored`, with the meaning and the digest that it had then."""
        return cls(Document(as_stored(stored), {}, "policy"), stored)

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy.from_stored, (self.stored,)

    def of_project(self, path: str | None) -> "Policy":
        """That project's own policy, under this one's digest, or else this one."""
        return self._of_projects.get(path or "", self)

    def plan(
        self,
        phase: str,
        tool: str | None,
        who: Subject,
        subagent: str | None,
        attached: tuple[str, ...],
        clock: int = 0,
    ) -> Plan:
        """Worked out once for each situation, so a rule that cannot apply costs nothing."""
        agents = self.settings.agents
        workspace = who.workspace if who.workspace in self._workspaces else None
        agent = who.agent if who.agent in agents else None
        subagent = subagent if subagent in agents else None
        situation = (
            phase,
            tool,
            workspace,
            agent,
            subagent,
            attached,
            self._expiries and bisect_left(self._expiries, clock),
        )
        found = self._plans.get(situation)
        if found is None:
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            lists = [agents[name].guardrails for name in (agent, subagent) if name is not None]
            rules = [rule for rule in self.rules if rule.expires is None or clock <= rule.expires]
            found = self._plans[situation] = plan(layers(rules, workspace, lists, attached), phase, tool, self.memories)
        return found


def describe(document: Document, problems: list[Problem]) -> str:
    """A line for each problem, with its file, line, rule and key."""
    lines = []
    for path, message in problems[:_MOST_PROBLEMS]:
        where, keys = [document.locate(path)], path
        if len(path) > 1 and path[0] == "rules" and isinstance(path[1], int):
            name = name_of(document.value["rules"][path[1]])
            where.append(f"rule `{name[:100]}`" if name else f"rule {path[1] + 1}")
            keys = path[2:]
        if keys:
            where.append("".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip("."))
        lines.append(": ".join([*where, message]))
    if len(problems) > _MOST_PROBLEMS:
        lines.append(f"{document.source}: and {len(problems) - _MOST_PROBLEMS} more problems")
    return "\n".join(lines)


def _normal_form(value: Any) -> dict[str, Any]:
    """Sorted keys and whole numbers. Policies with one digest then compile from the very same values."""
    if not isinstance(value, Mapping):
        raise InvalidPolicy([Problem((), "a policy is a mapping with a list of `rules`")])
    problems: list[Problem] = []

    def normal(item: Any, path: Path) -> Any:
        if len(path) > limits.JSON_DEPTH:
            raise InvalidPolicy([Problem(path[:3], f"too_large: nested more than {limits.JSON_DEPTH} levels deep")])
        if isinstance(item, Mapping) and all(isinstance(key, str) for key in item):
            within = path[2:] if path[:1] == ("projects",) else path
            keys = list(item) if len(within) == 1 and within[0] in _CATALOGUES else sorted(item)
            return {key: normal(item[key], (*path, key)) for key in keys}
        if isinstance(item, list | tuple):
            return [normal(child, (*path, index)) for index, child in enumerate(item)]
        if isinstance(item, float) and not math.isfinite(item):
            problems.append(Problem(path, "a number must be finite"))
        elif isinstance(item, float) and item.is_integer() and abs(item) < 2**53:
            return int(item)
        elif not isinstance(item, str | int | float | None):
            problems.append(Problem(path, "only JSON values, with text as keys, can stand in a policy"))
        return item

    written: dict[str, Any] = normal(as_written(value), ())
    if problems:
        raise InvalidPolicy(problems)
    try:
        size = len(msgspec.json.encode(written))
    except ValueError:
        raise InvalidPolicy([Problem((), "the policy holds a lone surrogate or a number that is too long")]) from None
    # As JSON, a policy may be somewhat longer than the YAML file that was within the limit.
    if size > 4 * limits.POLICY_BYTES:
        raise InvalidPolicy([Problem((), "too_large: the limit is 1 MiB")])
    return written


def _compile(written: dict[str, Any], is_stored: bool) -> tuple[Settings, list[Rule], Memories]:
    """A stored policy is in force, so where one of its packages is missing it is not refused. It denies instead."""
    problems: list[Problem] = []
    try:
        settings = checked(written, WrittenPolicy)
    except InvalidPolicy as invalid:
        problems = invalid.problems
        faulty = {problem.path[0] for problem in problems if problem.path}
        settings = checked({"rules": []} | {k: v for k, v in written.items() if k not in faulty}, WrittenPolicy)
    kinds, missing = kinds_with(settings.packages)
    environment = Environment(settings, (), kinds)
    if missing and not is_stored:
        raise InvalidPolicy(problems + [Problem(("packages", name), why) for name, why in missing.items()])
    for why in missing.values():
        logging.getLogger("stoplog").warning("No event can pass or be verified here, because %s.", why)
    problems += [
        Problem(("lookups", name), "a memory has this name too") for name in settings.lookups if name in settings.memory
    ]
    if any(problem.path[:1] == ("memory",) for problem in problems):
        raise InvalidPolicy(problems)  # or every rule that reads a memory would be called wrong too
    try:
        memories = compile_memories(settings.memory, environment)
    except InvalidPolicy as invalid:
        raise InvalidPolicy(problems + invalid.problems) from None
    environment = environment._replace(memories=memories)
    rules: list[Rule] = []
    if settings.packages:
        guard = GUARD_RULE | {"params": {"missing": "; ".join(missing.values())}}
        rules.append(compile_rule(guard, environment._replace(kinds={"packages": PackagesAtHand})))
    names = {rule.name for rule in rules}
    for index, entry in enumerate(settings.rules):
        if (name := name_of(entry)) in names:
            problems.append(Problem(("rules", index), f"two rules are named `{name}`; give each its own `name`"))
        elif name is not None:
            names.add(name)
        is_foreign = bool(settings.packages) and isinstance(entry, dict) and kind_in(entry) not in KINDS
        try:
            rules += [] if missing and is_foreign else [compile_rule(entry, environment)]
        except InvalidPolicy as invalid:
            problems += invalid.below("rules", index)
        except Exception as error:
            if not is_foreign:
                raise
            problems.append(Problem(("rules", index), f"its kind raised {type(error).__name__}: {error}"))
        if len(problems) > _MOST_PROBLEMS:
            raise InvalidPolicy(problems)
    for agent, listed in settings.agents.items():
        for index, name in enumerate(listed.guardrails):
            if name not in names and len(problems) <= _MOST_PROBLEMS:
                problems.append(Problem(("agents", agent, "guardrails", index), unknown("rule", name, names)))
    if problems:
        raise InvalidPolicy(problems)
    return settings, rules, Memories(memories, rules)

"""Which rules see an event, and in what order."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stoplog.policy.memories import Memories, Writer
from stoplog.policy.rule import Rule


class PlannedCheck(NamedTuple):
    rule: Rule
    opens_layer: bool
    again: bool  # a later layer has the rule too, and its proposals must count once


class Plan(NamedTuple):
    rewriters: tuple[Rule, ...]
    checks: tuple[PlannedCheck, ...]
    observers: tuple[Rule, ...]
    writers: tuple[Writer, ...]
    in_scope: frozenset[Rule]  # whatever their phases
    is_empty: bool  # no rule or memory sees the event


def layers(
    rules: Sequence[Rule], workspace: str | None, agent_lists: Iterable[Sequence[str]], attached: Sequence[str]
) -> list[list[Rule]]:
    """Organization, workspace, agent and session, each in file order."""

    def named(names: Sequence[str]) -> list[Rule]:
        wanted = set(names)
        return [rule for rule in rules if rule.name in wanted and rule.scope == "explicit"] if wanted else []

    return [
        [rule for rule in rules if rule.scope == "organization"],
        [rule for rule in rules if rule.scope == "workspace" and rule.workspace in (None, workspace)],
        list(dict.fromkeys(rule for names in agent_lists for rule in named(names))),
        named(attached),
    ]


def plan(ordered: list[list[Rule]], phase: str, tool: str | None, memories: Memories) -> Plan:
    relevant = [
        [rule for rule in layer if rule.enabled and (tool is None or rule.tools is None or tool in rule.tools)]
        for layer in ordered
    ]
    each = list(dict.fromkeys(rule for layer in relevant for rule in layer))
    checks: list[PlannedCheck] = []
    for depth, layer in enumerate(relevant):
        later = {rule for narrower in relevant[depth + 1 :] for rule in narrower}
        judging = [rule for rule in layer if phase in rule.phases and not rule.kind.rewrites()]
        checks += (PlannedCheck(rule, index == 0, rule in later) for index, rule in enumerate(judging))
    rewriters = tuple(rule for rule in each if phase in rule.phases and rule.kind.rewrites())
    observers = tuple(rule for rule in each if phase in rule.kind.observes)
    writers = tuple(memories.writers([rule for layer in ordered for rule in layer], phase, tool))
    is_empty = not (rewriters or checks or observers or writers)
    return Plan(rewriters, tuple(checks), observers, writers, frozenset(each), is_empty)

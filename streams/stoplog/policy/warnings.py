"""What is legal in a policy but surely a mistake. Where there is doubt, as with a rule's `when`, nothing is said."""

from collections.abc import Callable, Iterator
from itertools import product

from stoplog.policy.plan import layers
from stoplog.policy.policy import Policy
from stoplog.policy.rule import Rule
from stoplog.rules.access.capabilities import AllowCapabilities
from stoplog.rules.access.flow import AllowRequest, AllowTool
from stoplog.rules.access.models import ModelEnvelope
from stoplog.rules.access.tools import ForTools
from stoplog.rules.catalogues import covers
from stoplog.rules.settings import Settings
from stoplog.rules.validation import Problem
from stoplog.text.names import Patterns

Remark = tuple[Rule, str]
Meet = Callable[[str, str], str | None]  # an entry that covers all that two entries share, or None if that is nothing

_ONLY_TIGHTENS = "this rule cannot loosen anything, because a layer can only tighten those above it."


def warnings(policy: Policy) -> list[Problem]:
    """In file order, each with the path of the rule to look at."""
    position = {rule: index for index, rule in enumerate(policy.rules)}
    rules = [rule for rule in policy.rules if rule.enabled]
    lists = [entry.guardrails for entry in policy.settings.agents.values()]
    remarks = dict.fromkeys(
        [*_unlisted(rules, lists), *_always_skipped(rules, lists), *_shut_out(rules, lists), *_cannot_loosen(rules)]
    )
    remarks |= dict.fromkeys(_unanswerable(rules, policy.settings))
    remarks |= {(r, text): None for r in rules for text in (*r.check.warnings, *(r.when.warnings if r.when else ()))}
    unread = [
        Problem(("memory", name), "no rule reads this memory, so it is not kept") for name in policy.memories.unread
    ]
    return unread + sorted(Problem(("rules", position[rule]), message) for rule, message in remarks)


def _unlisted(rules: list[Rule], lists: list[list[str]]) -> Iterator[Remark]:
    listed = {name for names in lists for name in names}
    for rule in rules:
        if rule.scope == "explicit" and rule.name not in listed:
            yield rule, "no agent lists this `explicit` rule, so it applies only if an event's `guardrails` names it"


def _unanswerable(rules: list[Rule], settings: Settings) -> Iterator[Remark]:
    for rule in rules if not settings.gateways else ():
        if need := rule.requirement:
            signers = settings.approvers.keys() & (need.people or settings.approvers)
            if len(signers) < need.quorum:
                yield rule, "its quorum cannot be met: add its people's keys to `approvers`, or a key to `gateways`"


# Rules behind an allow.


def _always_skipped(rules: list[Rule], lists: list[list[str]]) -> Iterator[Remark]:
    allows: list[Rule] = []
    for rule in rules:
        if allows and not (rule.kind.unskippable or rule.kind.rewrites()):
            before = [allow for allow in allows if _goes_with(allow, rule, lists)]
            situations = product(rule.phases, _tool_patterns(rule))
            skippers = [next((allow for allow in before if _exempts(allow, *each)), None) for each in situations]
            if all(skippers):
                names = _names([allow for allow in before if allow in skippers])
                yield rule, f"this rule never takes effect: all that it would judge is first allowed by {names}"
        if isinstance(rule.kind, AllowRequest | AllowTool) and rule.when is None and rule.expires is None:
            allows.append(rule)


def _goes_with(allow: Rule, rule: Rule, lists: list[list[str]]) -> bool:
    """Whether the allow is in the rule's layer, and in force, wherever the rule is."""
    if allow.scope != rule.scope or (allow.mode, rule.mode) == ("shadow", "enforce"):
        return False
    if rule.scope == "explicit":
        holders = [names for names in lists if rule.name in names]
        return bool(holders) and all(allow.name in names for names in holders)
    return allow.workspace in (None, rule.workspace)


def _tool_patterns(rule: Rule) -> list[str]:
    if isinstance(rule.kind, ForTools):
        return rule.kind.tool_patterns()
    return sorted(rule.tools) if isinstance(rule.tools, frozenset) and rule.tools else ["*"]


def _exempts(allow: Rule, phase: str, pattern: str) -> bool:
    # Taken as a name, a pattern is matched by exactly those that cover it: only a `*` can match its `*`.
    return phase in allow.phases and (allow.tools is None or pattern in allow.tools)


# Narrower layers that try to loosen.


def _cannot_loosen(rules: list[Rule]) -> Iterator[Remark]:
    """An allow rule with nothing to skip in its own layer, or a budget above one that always applies."""
    for index, rule in enumerate(rules):
        if rule.scope == "organization":
            continue
        if isinstance(rule.kind, AllowRequest | AllowTool):
            later = (other for other in rules[index + 1 :] if other.scope == rule.scope)
            if not any(
                None in (other.workspace, rule.workspace) or other.workspace == rule.workspace for other in later
            ):
                yield rule, f"{_ONLY_TIGHTENS} Give it `scope: organization` and a `when`, above the rule to skip"
        elif (ours := rule.kind.ceiling()) and ours.limit:
            for wider in rules:
                theirs = wider.kind.ceiling()
                is_certain = wider.scope == "organization" and wider.mode == "enforce" and wider.when is None
                if is_certain and theirs and theirs[:3] == ours[:3] and (theirs.limit or ours.limit) < ours.limit:
                    yield (
                        rule,
                        f"{_ONLY_TIGHTENS} `{wider.name}` is lower; give that one a `when` that leaves these out",
                    )


# Envelopes with nothing in common.


def _shut_out(rules: list[Rule], lists: list[list[str]]) -> Iterator[Remark]:
    """Each workspace and each agent is taken alone, because a given agent may never run in a given workspace."""
    certain = [rule for rule in rules if rule.mode == "enforce" and rule.when is None and _envelope(rule)]
    situations = [layers(certain, workspace, [], []) for workspace in dict.fromkeys(r.workspace for r in certain)]
    situations += [layers(certain, None, [names], []) for names in lists]
    for situation in situations:
        together = [rule for layer in situation for rule in layer]
        for kind_name in dict.fromkeys(rule.kind_name for rule in together):
            yield from _first_disjoint([rule for rule in together if rule.kind_name == kind_name])


def _first_disjoint(rules: list[Rule]) -> Iterator[Remark]:
    meet: Meet = _narrower if isinstance(rules[0].kind, AllowCapabilities) else _overlap
    shared = set(_envelope(rules[0]))
    for index, rule in enumerate(rules[1:], 1):
        shared = {both for one, other in product(shared, _envelope(rule)) if (both := meet(one, other)) is not None}
        if not shared:
            yield rule, f"this envelope has nothing in common with {_names(rules[:index])}, so nothing fits them all"
            return


def _envelope(rule: Rule) -> list[str]:
    if isinstance(rule.kind, AllowCapabilities):
        return rule.kind.capabilities
    return rule.kind.allowed() if isinstance(rule.kind, ModelEnvelope) else []


def _narrower(one: str, other: str) -> str | None:
    return other if covers(one, other) else one if covers(other, one) else None


def _overlap(one: str, other: str) -> str | None:
    for name, pattern in ((one, other), (other, one)):
        if "*" not in name:
            return name if name in Patterns([pattern]) else None
    # A name can hold the middles of both, so only the starts and the ends can clash.
    short_start, start = sorted((one.partition("*")[0], other.partition("*")[0]), key=len)
    short_end, end = sorted((one.rpartition("*")[2], other.rpartition("*")[2]), key=len)
    return f"{start}*{end}" if start.startswith(short_start) and end.endswith(short_end) else None


def _names(rules: list[Rule]) -> str:
    return " and ".join(f"`{rule.name}`" for rule in rules)

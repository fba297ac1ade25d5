"""The kinds of the packages that a policy lists. A package that it does not list is never imported."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from stoplog.records.events import POST_PHASES, PRE_PHASES
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Finding, Kind
from stoplog.rules.questions import PackageQuestion, RuleFailure
from stoplog.rules.registry import KINDS
from stoplog.rules.state import RuleState

ENTRY_POINTS = "stoplog.kinds"
GUARD_RULE: dict[str, Any] = {"name": "packages", "kind": "packages", "overridable": False}


@cache
def _kinds_of(package: str, version: str) -> dict[str, type[Kind]] | str:
    """Or why there are none."""
    from importlib.metadata import PackageNotFoundError, distribution

    try:
        found = distribution(package)
    except (PackageNotFoundError, ValueError):
        return "it is not installed"
    if found.version != version:
        return f"version {found.version} is installed"
    try:
        loaded = [each.load() for each in found.entry_points.select(group=ENTRY_POINTS)]
    except Exception as error:
        return f"importing it raised {type(error).__name__}"
    if not loaded or not all(isinstance(kind, type) and issubclass(kind, Kind) and kind.names for kind in loaded):
        return f"its entry points in `{ENTRY_POINTS}` must be subclasses of `stoplog.Kind` with `names`"
    return {name: kind for kind in loaded for name in kind.names}


def kinds_with(packages: Mapping[str, str]) -> tuple[dict[str, type[Kind]], dict[str, str]]:
    """The built-in kinds with those of the packages, and why each other package cannot be used."""
    kinds, missing = dict(KINDS), {}
    for package, version in packages.items():
        found = _kinds_of(package, version)
        if not isinstance(found, str) and (taken := sorted(found.keys() & {*kinds, "packages"})):
            found = f"there is already a kind named `{taken[0]}`"
        if isinstance(found, str):
            missing[package] = f"the policy needs version {version} of the package `{package}`, and {found}"
        else:
            kinds |= found
    return kinds, missing


class PackagesAtHand(Kind, kw_only=True):
    """Comes first in a policy that lists packages, and fails every event in a process that lacks one."""

    phases = PRE_PHASES + POST_PHASES
    unskippable = True

    missing: str = ""

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        context.facts.get(PackageQuestion("packages", self.missing))  # so that an audit repeats a worker's lack
        if self.missing:
            raise RuleFailure(self.missing)
        return None

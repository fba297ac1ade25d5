"""The condition language of `when`."""

from typing import Any

from stoplog.rules.action import Action
from stoplog.rules.kind import Problem
from stoplog.rules.settings import Settings
from stoplog.rules.validation import Refusal


class Condition:
    """A checked condition. Building one raises `Refusal`, with paths that start inside the tree."""

    inputs: frozenset[str]  # in the words of `Kind.reads`

    def __init__(self, tree: Any, settings: Settings) -> None:
        raise Refusal([Problem((), "this version has no conditions")])

    def holds(self, action: Action) -> bool:
        """May raise `RuleFailure`."""
        raise NotImplementedError

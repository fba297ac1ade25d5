"""How older revisions decided, where a wrong result has since been mended. Only an audit uses these.

Each old part gives back one behaviour and no more, so claiming an old revision lets a forger record only what that
revision would really have decided. New behaviour belongs behind a new kind or parameter, and needs no entry here.
"""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from stoplog.kernel import answers, approvals
from stoplog.kinds.content.judge import RequireGrounded
from stoplog.policy.document import Document
from stoplog.policy.policy import Policy
from stoplog.records.canonical import fingerprint
from stoplog.records.decisions import Verdict
from stoplog.records.events import ToolCall
from stoplog.rules import findings
from stoplog.rules.context import RuleContext, Subject
from stoplog.rules.revision import Revision
from stoplog.rules.state import RuleState
from stoplog.toolcalls.tools import SHELL_TOOLS

if TYPE_CHECKING:
    from stoplog.detectors.secrets.finder import SecretFinder


class _GroundedInWithheldResults(RequireGrounded):
    def observe(self, context: RuleContext, state: RuleState, verdict: Verdict) -> None:
        super().observe(context, state, "allow")


def _name_by_tool_and_arguments(call: ToolCall, who: Subject) -> str:
    return fingerprint((call.tool, call.args))


@cache
def _finder_blind_to_suffixes() -> "SecretFinder":
    from stoplog.detectors.secrets.finder import SecretFinder
    from stoplog.detectors.secrets.tokens import TOKENS

    return SecretFinder([replace(token, end=token.end and r"\b") for token in TOKENS])


_FIRST = Revision(
    recorded=None,
    old_parts={
        RequireGrounded: _GroundedInWithheldResults,
        answers.terms: lambda evaluation, verdict: {},
        answers.subject_after: Subject.after,  # an approval's `user` became the session's
        approvals.name_of_call: _name_by_tool_and_arguments,
        SHELL_TOOLS: frozenset({"mcp__orca__bash", "Bash", "bash", "Shell", "shell"}),
        findings.secret_finder: _finder_blind_to_suffixes,
    },
    unknown_fields=(
        *("cwd", "disk", "cache_write_1h_tokens", "unpriced", "recheck", "clean", "withdrawn"),
        *("reason", "remember", "gateway"),
    ),
)
_NEWER_KINDS = ("require", "known_values", "destructive_actions")
_NEWER_PARAMETERS = (
    "opened_only",
    "exceptions",
    "pass_unreadable",
    "ignore_waiting",
    "reset_on_edit",
    "ask_once",
    "explain",
)


def as_of(policy: Policy, revision: int) -> Policy | None:
    """The policy as that revision ran it, or None if it would have refused it."""
    if revision > 1:
        return policy
    return None if _is_newer(policy) else Policy(Document(policy.written, {}, "policy"), _FIRST)


def _is_newer(policy: Policy) -> bool:
    if policy.written.keys() & {"memory", "groups", "gateways"} or "timeout" in (policy.written.get("injection") or ()):
        return True
    return any(
        rule.kind_name in _NEWER_KINDS
        or bool(rule.written.keys() & {"approval", "expires", "overridable"})
        or isinstance(rule.written.get("when"), str)
        or any(getattr(rule.kind, name, None) for name in _NEWER_PARAMETERS)
        for rule in policy.rules
    )

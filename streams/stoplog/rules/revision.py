"""The revision: a number for the deciding code and the libraries under it. Every decision names it.

It rises in any release that would decide a recorded event otherwise, even in its wording. Each revision lists what it
changed, and an audit of an older log excuses a difference there and nowhere else.
"""

from functools import lru_cache
from typing import NamedTuple


class Corrections(NamedTuple):
    kinds: tuple[str, ...] = ()  # whose findings may differ
    inputs: tuple[str, ...] = ()  # in the words of `Kind.reads`: so may the findings of any rule that reads one
    new_event_fields: tuple[str, ...] = ()  # which were ignored before; TYPE.NAME if only in one type
    wider_event_fields: tuple[str, ...] = ()  # which take values that were refused before
    lasting_event_fields: tuple[tuple[str, str], ...] = ()  # by type: they left another state, so all after may differ
    new_decision_fields: tuple[str, ...] = ()
    lasting_decision_fields: tuple[str, ...] = ()  # once one differs, all after it may
    new_policy_versions: tuple[int, ...] = ()  # which were refused before


_CORRECTIONS = {
    2: Corrections(
        kinds=("RequireGrounded", "ask_on_os_tools", "read_only_os"),
        inputs=("secrets", "shell"),
        new_event_fields=(
            *("cwd", "disk", "cache_write_1h_tokens", "unpriced", "recheck", "clean", "withdrawn"),
            *("reason", "remember", "gateway"),
        ),
        lasting_event_fields=tuple(("approval", name) for name in ("workspace", "agent", "user", "api_key", "model")),
        new_decision_fields=("proven", "granted_by", "needs"),
        lasting_decision_fields=("joins",),
    ),
    3: Corrections(
        kinds=(
            "cost_budget",
            "subagent_cost_budget",
            "user_daily_cost_budget",
            "github_policy",
            "gdrive_policy",
            "expression",
        ),
        inputs=("shell", "secrets", "pii"),
        new_event_fields=(
            "tier",
            "deadline",
            "args_unknown",
            "saved",
            "scripts",
            "branch",
            "approval.args",
            "project",
            "project_path",
            "subagent_run",
        ),
        wider_event_fields=(
            *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_1h_tokens"),
            *("max_tokens", "approved"),
        ),
        new_decision_fields=("cost", "frees", "changed"),
        new_policy_versions=(2,),
    ),
}
NUMBER = max(_CORRECTIONS)
RELEASES = {"0.1.0": (1,), "0.2.0": (1, 2)}  # each earlier release, and the revisions that it verifies exactly


@lru_cache
def corrections_since(revision: int) -> Corrections:
    later = [each for number, each in _CORRECTIONS.items() if number > revision]
    return Corrections(*(sum(lists, ()) for lists in zip(*later, strict=True)))

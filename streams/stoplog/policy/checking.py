"""What `policy check` says of a text."""

from stoplog.policy.document import parse
from stoplog.policy.policy import Policy, describe
from stoplog.policy.warnings import warnings


def checked_with_warnings(text: str, source: str) -> tuple[Policy, list[str]]:
    """Raises `PolicyError`."""
    policy = Policy.parse(text, source)
    found = warnings(policy)
    return policy, describe(parse(text, source), found).splitlines() if found else []

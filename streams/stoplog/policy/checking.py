"""What `policy check` says of a text."""

from pathlib import Path

from stoplog.policy.document import parse
from stoplog.policy.policy import Policy, describe
from stoplog.policy.warnings import warnings


def checked_with_warnings(text: str, source: str, folder: Path | None = None) -> tuple[Policy, list[str]]:
    """Raises `PolicyError`. Of a case with its own policy, as the manual's recipes are, that policy is checked."""
    document = parse(text, source)._replace(folder=folder)
    if isinstance(case := document.value, dict) and "steps" in case and isinstance(case.get("policy"), dict):
        document = document.part("policy")
    policy = Policy(document)
    found = warnings(policy)
    return policy, describe(policy.document, found).splitlines() if found else []

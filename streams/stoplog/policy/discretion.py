"""A reason may quote a path or a name from its event, but not what the policy's own detectors would find there."""

import re
from collections.abc import Container

_QUOTED = re.compile("`[^`]*`")


def discreet(reason: str, inputs: Container[str]) -> str:
    """`inputs` are the policy's. One with no content rule loads no detector for this either."""
    if "secrets" in inputs and "`" in reason:
        from stoplog.detectors.secrets.finder import mask_secrets

        reason = _QUOTED.sub(lambda found: f"`{mask_secrets(found[0][1:-1])}`", reason)
    if "pii" in inputs and "`" in reason:
        reason = _QUOTED.sub(lambda found: f"`{_without_personal_data(found[0][1:-1])}`", reason)
    return reason


def _without_personal_data(text: str) -> str:
    from stoplog.detectors.personal.finder import find_personal, redact_personal

    spans = find_personal(data := text.encode())
    return redact_personal(data, spans, {span.type for span in spans}).decode() if spans else text

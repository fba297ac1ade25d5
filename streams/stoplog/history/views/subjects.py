"""Who acts in a session, as a reader of its events and decisions can tell without the kernel."""

from typing import Any

from msgspec.structs import astuple

from stoplog.records.decisions import Decision
from stoplog.rules.context import Subject


def subject_after(before: Subject, event: dict[str, Any], decision: Decision) -> Subject:
    subject = Subject() if decision.seq == 1 else before
    if event.get("type") == "approval":  # which is the approver's
        return subject
    stated = event | decision.obligations if decision.obligations else event
    pairs = zip(map(stated.get, Subject.__struct_fields__), astuple(subject), strict=True)
    return Subject(*[new if type(new) is str else old for new, old in pairs])

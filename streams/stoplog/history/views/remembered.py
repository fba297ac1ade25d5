"""What a session's memories hold, for people to see."""

from typing import Any

import msgspec

from stoplog.facts.recorded import RecordedFacts
from stoplog.history.views.showing import masked
from stoplog.kernel.session import Session
from stoplog.policy.policy import Policy
from stoplog.records.events import Event
from stoplog.rules.context import RuleContext
from stoplog.rules.questions import FactRecorder


def remembered(policy: Policy, session: Session) -> list[dict[str, Any]]:
    """As of the session's last event. Sums across sessions are not here: a decision has those that it read."""
    head, facts = session.head, FactRecorder(RecordedFacts())
    context = RuleContext(Event(session=""), head.clock, head.subject, session, policy.settings, facts, policy.masks)
    return [shown_read(memory.name, *pair) for memory in policy.memories.kept for pair in memory.contents(context)]


def shown_read(name: str, key: Any, value: Any) -> dict[str, Any]:
    whole = int(value) if type(value) is float and value.is_integer() else value
    return {"memory": name, "key": masked(key), "value": masked(msgspec.to_builtins(whole))}

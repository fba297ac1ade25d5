"""Reading a company's own service from a condition."""

from typing import Any

import msgspec

from stoplog.records.canonical import fingerprint
from stoplog.records.limits import LOOKUP_BYTES, LOOKUPS_PER_EVENT
from stoplog.rules.context import RuleContext
from stoplog.rules.questions import LookupQuestion, RuleFailure


def looked_up(name: str, context: RuleContext, values: list[Any]) -> Any:
    """The values go in the body alone, so no event can choose the address."""
    service = context.settings.lookups[name]
    try:
        body = msgspec.json.encode(dict(zip(service.send, values, strict=True)), order="sorted")
    except TypeError:
        raise RuleFailure(f"the look-up `{name}` can send only JSON values") from None
    if len(body) > LOOKUP_BYTES:
        raise RuleFailure(f"the look-up `{name}` would send more than {LOOKUP_BYTES:,} bytes")
    fact, known = f"lookup/{name}/{fingerprint((service.url, body.decode()))[:16]}", context.facts.recorded
    if fact not in known and sum(each.startswith("lookup/") for each in known) >= LOOKUPS_PER_EVENT:
        raise RuleFailure(f"one event may need at most {LOOKUPS_PER_EVENT} look-ups")
    return context.facts.get(LookupQuestion(fact, name, service, body))["answer"]

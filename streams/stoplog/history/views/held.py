"""The calls that wait for approval, and their answers, as people are shown them."""

from typing import Any

from msgspec import structs

from stoplog.client.open_asks import OpenAsk
from stoplog.history.views.showing import masked, shown, summary
from stoplog.policy.requirements import grants_towards
from stoplog.records.canonical import fingerprint
from stoplog.records.decisions import Decision, Requirement
from stoplog.records.intake import fields_of


def described(ask: OpenAsk) -> dict[str, Any]:
    """With secrets masked. What is approved must be seen whole, so the arguments are not cut."""
    decision, event = ask.newest, fields_of(ask.event) | (ask.newest.obligations or {})
    asking = [hit for hit in decision.hits if hit.verdict == "ask" and hit.counts]
    args = masked(event.get("args", {}))
    return {
        "session": ask.first.session,
        "ask": ask.first.event,
        "time": ask.first.time,
        "tool": event.get("tool"),
        "args": args,
        "gist": _gist(args),
        "change": fingerprint(args) if decision.changed else None,
        "reasons": list(dict.fromkeys(masked(hit.reason) for hit in asking)),
        "signed": decision.signed,
        "digest": decision.digest,
        "action": summary(event),
        "rules": list(dict.fromkeys(hit.rule for hit in asking)),
        "subject": masked(
            structs.asdict(ask.subject) | {name: event.get(name) for name in ("subagent", "cwd", "project")}
        ),
        "project_path": masked(event.get("project_path")),
        "needs": decision.needs,
        "granted_by": decision.granted_by,
        "covers": masked(list(decision.covers)),
        "missing": [_missing(need, list(decision.granted_by), ask.subject.user) for need in decision.needs],
        "first_args": masked(fields_of(ask.event).get("args", {})) if decision.changed else None,
    }


def _gist(args: dict[str, Any]) -> list[tuple[str, str]]:
    """For a row of a list. Numbers come first, so that no long text can push an amount out of sight."""
    if isinstance(args.get("command"), str):
        return [("", shown(args["command"], 240, "\n"))]
    ordered = sorted(args.items(), key=lambda pair: type(pair[1]) not in (int, float))
    return [(shown(name, 40), shown(value, 80, "\n")) for name, value in ordered[:8]]


def _missing(need: Requirement, granted_by: list[str], requester: str | None) -> int:
    return max(need.quorum - grants_towards(need, granted_by, requester), 0)


def real_args(ask: OpenAsk) -> dict[str, Any]:
    """Not masked, and so never shown."""
    args: dict[str, Any] = (fields_of(ask.event) | (ask.newest.obligations or {})).get("args", {})
    return args


def answer_described(event: dict[str, Any], decision: Decision) -> dict[str, Any]:
    return {
        "session": decision.session,
        "ask": decision.resolves,
        "time": decision.time,
        "approved": bool(event.get("approved")),
        "changed": decision.changed,
        "gist": _gist(masked((decision.obligations or {}).get("args", {}))) if decision.changed else [],
        "denied_by": [hit.rule for hit in decision.hits if hit.counts and hit.verdict == "deny"],
        "withdrawn": bool(event.get("withdrawn")),
        "by": decision.proven or event.get("by"),
        "proven": decision.proven is not None,
        "reason": masked(event.get("reason")),
        "verdict": decision.verdict,
        "outcome": masked(decision.reason),
    }


def named(asks: list[OpenAsk], session: str, event: str) -> OpenAsk | None:
    """The ask that this event opened or joined."""
    return next((a for a in asks if a.first.session == session and event in (a.first.event, *a.callers)), None)

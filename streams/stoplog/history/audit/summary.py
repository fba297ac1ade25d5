"""An audit on one page: what was verified, under which policies, and who applied, approved, overrode and erased."""

from typing import Any

from stoplog import __version__
from stoplog.history.audit.findings import OUTCOMES, AuditResult
from stoplog.history.log.source import Selection, Source
from stoplog.history.views.overrides import every_override
from stoplog.history.views.pages import rendered
from stoplog.host.clock import wall_clock
from stoplog.kafka.policies import usable
from stoplog.records.clock import instant, parse_stamp, stamp

_MOST_ROWS = 40  # of each table


def summary_page(findings: AuditResult, source: Source | None, origin: str, kept: int) -> str:
    """`origin` names the source, and `kept` counts the heads that were checked. A damaged archive gives no source."""
    policies = source.read("policies", 0, lambda damage: None) if source else ()
    orders = source.read("overrides", 0, lambda damage: None) if source else ()
    used, choice = {digest for digest, _ in findings.activity.decisions}, source.choice if source else None
    applications: dict[str, list[dict[str, str]]] = {}
    for applied in usable(policies):
        if applied.policy.digest in used:
            who = applied.origin
            applications.setdefault(applied.policy.digest, []).append(
                {
                    "time": stamp(applied.time),
                    "author": who.by or "nobody named",
                    "message": " ".join(filter(None, (who.message, who.commit))),
                }
            )
    faults = [("damaged", damage) for damage in findings.damage] + [
        (each.status, f"Session {each.session}: {each.message}" if each.session else each.message)
        for each in findings.problems
        if each.status != "erased"
    ]
    changed = findings.activity.overridden
    return rendered(
        "audit/summary.html",
        findings=findings,
        activity=findings.activity,
        outcomes=OUTCOMES,
        choice=str(choice or "all sessions"),
        origin=origin,
        kept=kept,
        faults=faults,
        policies=applications,
        orders=[each for each in every_override(orders, wall_clock()) if changed[each["id"]] or _bears(each, choice)],
        most=_MOST_ROWS,
        now=stamp(wall_clock()),
        version=__version__,
    )


def _bears(order: dict[str, Any], choice: Selection | None) -> bool:
    """An erasure may have taken sessions from any period and workspace."""
    if choice is None or order["type"] == "erase":
        return True
    ended = order.get("lifted", {}).get("time") or order["ends"]
    return (
        (choice.workspace is None or not order["scope"] or order["scope"].get("workspace") == choice.workspace)
        and (choice.until is None or parse_stamp(order["time"]) < instant(choice.until))
        and (choice.since is None or ended is None or parse_stamp(ended) > instant(choice.since))
    )

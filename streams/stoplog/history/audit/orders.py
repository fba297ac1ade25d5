"""What an audit checks of policies and overrides: that they are as they were, and that every halt was obeyed."""

from typing import Literal

from stoplog.history.audit.findings import AuditResult, Status
from stoplog.history.audit.heads import TopicTip
from stoplog.history.audit.recompute import Claim
from stoplog.history.log.recorded import RecordedOverrides, RecordedPolicies
from stoplog.history.log.source import Source
from stoplog.kernel.overrides import STALE
from stoplog.kernel.rows import Rows, part
from stoplog.kernel.session import Session
from stoplog.records.events import PRE_PHASES
from stoplog.records.intake import fields_of
from stoplog.records.log import HIDDEN, Record


def check_orders(
    whole: AuditResult, policies: RecordedPolicies, overrides: RecordedOverrides, kept: list[TopicTip]
) -> None:
    whole.damage += (
        f"The policy at offset {at} has had its author, message or commit edited." for at in policies.edited
    )
    chains: dict[Literal["policies", "overrides"], dict[int, str]] = {
        "policies": policies.chain,
        "overrides": overrides.chain,
    }
    for head in kept:
        if chains[head.topic].get(head.read) != head.digest:
            whole.damage.append(f"The {head.topic} before offset {head.read} have changed since your last audit.")
    whole.topic_heads = [
        TopicTip(1, topic, max(chain), chain[max(chain)]) for topic, chain in chains.items() if max(chain)
    ]


def check_hiding(whole: AuditResult, source: Source) -> None:
    """Only the export of one workspace may state a digest in place of an override."""
    if source.choice is None or source.choice.workspace is None:
        hidden = (
            each.offset for each in source.read("overrides", 0, lambda damage: None) if each.header(HIDDEN) is not None
        )
        whole.damage += (f"The override at offset {offset} has been hidden." for offset in hidden)


class AdoptedOverrides:
    """How far one partition has read them."""

    def __init__(self, overrides: RecordedOverrides, rows: Rows) -> None:
        self._overrides, self._rows, self.read = overrides, rows, 0

    def flaw(self, event: Record, claim: Claim) -> tuple[Status, str] | None:
        """A partition never goes back in the overrides. An older worker that takes it over knows none."""
        read = claim.overrides.read if claim.overrides else 0
        adopted = self.read = max(self.read, read)
        if claim.verdict != "deny" and (standing := self._overrides.after(adopted)).standing:
            name = claim.session or ""
            in_force = standing.in_force(name, Session(self._rows, part(name)).head.subject, event.time)
            fields = fields_of(event.value) if in_force else {}
            if (
                in_force
                and fields.get("type") in PRE_PHASES
                and (halt := in_force.halt(fields["type"], fields.get("tool")))
            ):
                return "not_halted", f"Its partition had adopted {halt.id}, and the action was not denied."
        # A worker that cannot read the topic denies actions, and still records all else.
        may_run = (
            claim.verdict != "deny" and not read and fields_of(event.value).get("type") in (*PRE_PHASES, "approval")
        )
        if read < adopted and claim.revision > 1 and claim.error != STALE and (read or may_run):
            return "changed", "Its partition had already read more of the overrides than it says."
        return None

"""What `wait` returns, in process and through Kafka alike."""

from stoplog.records.canonical import fingerprint
from stoplog.records.decisions import Decision, Error, unjudged

LONGEST_WAIT = 1e9  # seconds; a lock cannot wait for infinity


def answer_for(asked: Decision, final: Decision) -> Decision:
    """One grant releases one call, so every other caller of a joined ask is denied."""
    if final.verdict == "allow" and not asked.resolves and (final.releases or final.resolves) != asked.event:
        error = Error("superseded", "The approval released a newer repeat of this call, so this one must not run.")
        return unjudged(error, asked.event, asked.session)
    return final


def no_answer(asked: Decision, timeout: float) -> Decision:
    return unjudged(Error("timeout", f"Nobody answered the ask within {timeout:g} s."), asked.event, asked.session)


def recheck_of(asked: Decision, final: Decision) -> dict[str, object] | None:
    """For a call that waited behind another's ask, once that is granted: the event that has it checked again."""
    if not asked.recheck or final.verdict != "allow":
        return None
    name = f"recheck:{fingerprint(asked.event)}"
    return {
        "type": "approval",
        "id": name,
        "session": asked.session,
        "ask": asked.event,
        "approved": True,
        "recheck": True,
    }


def after_recheck(asked: Decision, checked: Decision) -> Decision:
    if checked.verdict != "ask":
        return checked
    error = Error(
        "superseded", f"While the call waited, it came to need an approval of its own. Send it again. {checked.reason}"
    )
    return unjudged(error, asked.event, asked.session)

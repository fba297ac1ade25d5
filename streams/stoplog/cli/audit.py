"""`audit`, `export` and `explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from typer import Argument, Exit, Option, Typer

from stoplog.cli.options import Archive, Jobs, Json
from stoplog.cli.printing import Progress, counted, emit, say, show, table
from stoplog.cli.where import Where, located
from stoplog.history.views.showing import shown

if TYPE_CHECKING:
    from stoplog.history.audit.chains import Findings
    from stoplog.history.views.explain import Explanation

commands = Typer()

_OUTCOMES = ("verified", "corrected", "unverified", "other_engine", "incomplete", "pending")
_HEADS_LISTED = 10


@commands.command()
@located
def audit(
    where: Where,
    archive: Archive = None,
    heads: Annotated[
        Path | None,
        Option(metavar="FILE", help="Check the chain heads in this file, if it exists. If all holds, keep the new."),
    ] = None,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Check each session's digest chain, and recompute every recorded decision."""
    from stoplog.history.audit import chains as audit
    from stoplog.history.audit.heads import read_heads, write_heads
    from stoplog.history.log.archive import DamagedArchive
    from stoplog.history.log.cores import cores
    from stoplog.history.log.source import total_size

    kept = read_heads(heads) if heads and heads.exists() else None
    try:
        source = where.source(archive)
    except DamagedArchive as damage:
        findings = audit.Findings(damage=[str(damage)])
    else:
        with Progress("Audited", total_size(source)) as progress:
            findings = audit.audit(source, kept or [], jobs or cores(), progress)
    (_emit_findings if json else _show_findings)(findings, heads is None)
    if not findings.is_sound:
        raise Exit(1)
    if heads is not None:
        write_heads(heads, [*findings.heads, *findings.topic_heads])
        checked = "There were none to check" if kept is None else f"Checked {counted(len(kept), 'kept head')}"
        say(f"{checked}; {heads} now holds {counted(len(findings.heads) + len(findings.topic_heads), 'head')}.")


def _emit_findings(findings: "Findings", _: bool) -> None:
    for damage in findings.damage:
        emit({"type": "damage", "message": damage})
    for line in (*findings.problems, *findings.heads, *findings.topic_heads):
        emit(line)
    sessions = {"sessions": findings.sessions, "verified_sessions": findings.whole_sessions}
    revisions = {"revisions": {str(number): sorted(seen) for number, seen in sorted(findings.revisions.items())}}
    emit(
        {"type": "summary", "ok": findings.is_sound}
        | sessions
        | {name: findings.counts[name] for name in _OUTCOMES}
        | revisions
    )


def _show_findings(findings: "Findings", with_heads: bool) -> None:
    for damage in findings.damage:
        show(f"damaged: {damage}")
    for problem in findings.problems:
        place = f"partition {problem.partition}, offset {problem.offset}"
        show(f"{problem.status}: session {problem.session}, event {problem.event or '?'} ({place}). {problem.message}")
    if with_heads and findings.heads:
        show("Chain heads:")
        table([(head.session, head.seq, head.digest) for head in findings.heads[:_HEADS_LISTED]], indent="  ")
        if len(findings.heads) > _HEADS_LISTED:
            show(f"  … and {len(findings.heads) - _HEADS_LISTED:,} more. --heads FILE keeps them all.")
    partitions: dict[str, list[str]] = {}
    for number, seen in sorted(findings.revisions.items()):
        if seen:
            partitions.setdefault(" and ".join(map(str, sorted(seen))), []).append(str(number))
    for revisions, numbers in partitions.items():
        show(f"Revision {revisions} decided partition{'s' * (len(numbers) > 1)} {', '.join(numbers)}.")
    counts = findings.counts
    others = "".join(f", {counts[name]:,} {name}" for name in _OUTCOMES[1:] if counts[name])
    whole = f"{findings.whole_sessions:,} of {counted(findings.sessions, 'session')} whole"
    outcome = "OK" if findings.is_sound else "FAILED"
    show(f"{outcome}: {counted(counts['verified'], 'decision')} verified{others}; {whole}.")


@commands.command()
@located
def export(
    where: Where,
    folder: Annotated[Path, Argument(metavar="DIR")],
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Archive events, decisions, policies and overrides as JSON Lines. Running it again adds what is new."""
    from stoplog.history.log import export
    from stoplog.history.log.cores import cores
    from stoplog.history.log.source import total_size

    source = where.live_source()
    with Progress("Exported", total_size(source)) as progress:
        added = export.export(source, folder, jobs or cores(), progress)
    if json:
        emit(added)
    else:
        policies = counted(added.policies, "policy", "policies")
        overrides = f"{counted(added.overrides, 'override')}, " * bool(added.overrides)
        show(
            f"Added {overrides}{counted(added.events, 'event')}, {counted(added.decisions, 'decision')} and {policies}."
        )
    if added.lost:
        say(f"Kafka had deleted {counted(added.lost, 'offset')} since the last export, so the archive has a gap.")
        raise Exit(1)


@commands.command()
@located
def explain(
    where: Where,
    session: Annotated[str, Argument(metavar="SESSION")],
    event: Annotated[str | None, Option(metavar="ID", help="Show what every rule made of this event.")] = None,
    archive: Archive = None,
    json: Json = False,
) -> None:
    """Show a session's timeline, spend and state."""
    from stoplog.history.views import explain

    if archive is None and (remote := where.remote()):
        found = msgspec.convert(remote.get("explain", session=session, event=event), explain.Explanation)
    else:
        with Progress("Searched") as progress:
            found = explain.explain(where.source(archive), session, event, progress)
    if json:
        for line in (*found.steps, *found.rules, *([{"type": "facts", "facts": found.facts}] * bool(found.facts))):
            emit(line)
        for read in found.reads:
            emit({"type": "read"} | read)
        for last in filter(None, (found.whole, found.state)):
            emit(last)
    else:
        _show_explanation(found, event is not None)


def _called(read: dict[str, Any]) -> str:
    return f"{read['memory']}({'' if read['key'] is None else shown(read['key'], 60)})"


def _show_explanation(found: "Explanation", of_an_event: bool) -> None:
    for step in found.steps[-6:] if of_an_event else found.steps:
        when = str(step.time or "")[:19].replace("T", " ")
        seq = "again" if step.resend else step.seq or "-"
        show(f"{seq!s:>5}  {when:19}  {step.verdict:5}  {step.event}  {step.action}", step.verdict)
        if step.reason:
            show(f"{'':35}{shown(step.reason, 400)}")
        if step.overrides:
            show(f"{'':35}Changed by {', '.join(step.overrides)}.")
    if found.whole:
        show()
        rewritten = {"rewritten to": found.whole.decision.get("obligations")}
        for name, value in (found.whole.event | rewritten).items():
            if value is not None and name not in ("id", "session", "time"):
                show(f"{name}: {value if isinstance(value, str) else msgspec.json.encode(value).decode()}")
    if found.rules:
        show()
        rows = [(r.result, r.rule + " (shadow)" * (r.mode == "shadow"), shown(r.why, 400)) for r in found.rules]
        table(rows, coloured=0)
    state = found.state
    lines = {
        **state.subject,
        "attached": ", ".join(state.attached),
        "activity": f"{counted(state.turns, 'turn')}, {counted(state.tool_calls, 'tool call')} that ran",
        "spend": f"${state.cost_usd:,.4f}, {counted(state.tokens, 'token')}{', some unpriced' * state.unpriced_usage}",
        "held calls": ", ".join(state.held_calls),
        **{f"fact {name}": msgspec.json.encode(value).decode() for name, value in (found.facts or {}).items()},
        **{f"read {_called(read)}": shown(read["value"], 400) for read in found.reads},
        **{f"memory {_called(entry)}": shown(entry["value"], 100) for entry in state.memory},
        **{f"rule {name}": shown(value, 100) for name, value in state.rules.items()},
    }
    show()
    table([line for line in lines.items() if line[1]])
    if any(not step.recomputed and step.verdict != "pending" for step in found.steps):
        say("Some decisions could not be recomputed, so the state may be wrong. `stoplog audit` says why.")

"""`audit` and `export`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from stoplog.cli.options import ArchiveOption, Jobs, JsonOption, period_of
from stoplog.cli.printing import Progress, counted, emit, say, show, table
from stoplog.cli.where import Where, located
from stoplog.history.views.showing import masked
from stoplog.host.files import InputError, replace_file
from stoplog.records.clock import WHEN, moment

if TYPE_CHECKING:
    from stoplog.history.audit.findings import AuditResult
    from stoplog.history.log.source import Source

commands = Typer()

_HEADS_LISTED = _ERASED_LISTED = 10
_NO_SESSION = "No session matches. Check the dates, and the spelling of the workspace."

_SessionsSince = Annotated[str | None, Option(metavar="TIME", help=f"Only sessions with an event from here: {WHEN}.")]
_SessionsUntil = Annotated[str | None, Option(metavar="TIME", help="Only sessions with an event before here.")]
_SessionsWorkspace = Annotated[str | None, Option(metavar="NAME", help="Only sessions that never left this workspace.")]


@commands.command()
@located
def audit(
    where: Where,
    archive: ArchiveOption = None,
    heads: Annotated[
        Path | None,
        Option(metavar="FILE", help="Check the chain heads in this file, if it exists. If all holds, keep the new."),
    ] = None,
    since: _SessionsSince = None,
    until: _SessionsUntil = None,
    workspace: _SessionsWorkspace = None,
    summary: Annotated[Path | None, Option(metavar="FILE", help="Write one page of HTML for an auditor.")] = None,
    engine: Annotated[
        Path | None,
        Option(metavar="PATH", help="The `stoplog` command of an earlier release, to verify what that one decided."),
    ] = None,
    jobs: Jobs = None,
    json: JsonOption = False,
) -> None:
    """Check each session's digest chain, and recompute every recorded decision."""
    from stoplog.history.audit import whole
    from stoplog.history.audit.findings import AuditResult
    from stoplog.history.audit.heads import read_heads, write_heads
    from stoplog.history.audit.releases import Release, as_archive
    from stoplog.history.log.archive import DamagedArchive
    from stoplog.history.log.parallel import cores
    from stoplog.history.log.source import total_size

    if summary is not None and not summary.parent.is_dir():
        raise InputError(f"{summary.parent}: there is no such folder.")
    release = None if engine is None else Release(engine)
    is_partial = (since, until, workspace) != (None, None, None)
    kept, source = read_heads(heads) if heads and heads.exists() else None, None
    try:
        source = _chosen(where.source(archive), since, until, workspace)
    except DamagedArchive as damage:
        findings = AuditResult(damage=[str(damage)])
    else:
        with Progress("Audited", total_size(source)) as progress:
            findings = whole.audit(source, kept or [], jobs or cores(), progress)
        if is_partial and findings.is_sound and not findings.counts:
            raise InputError(f"Nothing was audited. {_NO_SESSION}")
        if release and findings.old_sessions:
            with nullcontext(archive) if archive and not is_partial else as_archive(source, jobs or cores()) as folder:
                release.confirm(findings, folder)
    (_emit_findings if json else _show_findings)(findings, heads is None)
    if summary is not None:
        from stoplog.history.audit.summary import summary_page

        origin = f"the archive {archive}" if archive else "the live log"
        replace_file(summary, summary_page(findings, source, origin, len(kept or ())).encode())
        say(f"Wrote {summary}.")
    if not findings.is_sound:
        raise Exit(1)
    if heads is not None and is_partial and kept is not None:
        say(f"The kept heads of these sessions hold. {heads} is left as it is, since it covers others too.")
    elif heads is not None:
        write_heads(heads, [*findings.heads, *findings.topic_heads])
        checked = "There were none to check" if kept is None else f"Checked {counted(len(kept), 'kept head')}"
        say(f"{checked}; {heads} now holds {counted(len(findings.heads) + len(findings.topic_heads), 'head')}.")
    if findings.unheld_orders:
        say(
            f"Your last audit did not see {', '.join(findings.unheld_orders)}. Someone could add a false erasure to "
            "an archive. To confirm one, audit the live log."
        )


def _chosen(source: "Source", since: str | None, until: str | None, workspace: str | None) -> "Source":
    from stoplog.history.log.selection import SelectedSessions
    from stoplog.history.log.source import Selection

    first, last = (None if clock is None else moment(clock) for clock in period_of(since, until))
    choice = Selection(first, last, workspace)
    return source if choice == Selection() else SelectedSessions(source, choice)


def _emit_findings(findings: "AuditResult", _: bool) -> None:
    from stoplog.history.audit.findings import OUTCOMES

    for damage in findings.damage:
        emit({"type": "damage", "message": damage})
    for line in (*findings.problems, *findings.heads, *findings.topic_heads):
        emit(line)
    sessions = {"sessions": findings.sessions, "verified_sessions": findings.whole_sessions}
    sessions |= {"confirmed_sessions": findings.confirmed_sessions}
    revisions = {"revisions": {str(number): sorted(seen) for number, seen in sorted(findings.revisions.items())}}
    emit(
        {"type": "summary", "ok": findings.is_sound}
        | sessions
        | {name: findings.counts[name] for name in OUTCOMES}
        | revisions
    )


def _show_findings(findings: "AuditResult", with_heads: bool) -> None:
    from stoplog.history.audit.findings import OUTCOMES

    for damage in findings.damage:
        show(f"damaged: {damage}")
    erased = [problem for problem in findings.problems if problem.status == "erased"]
    for problem in erased[:_ERASED_LISTED]:
        show(f"erased: the session with the hash {(problem.hash or '')[:16]}. {problem.message}")
    if len(erased) > _ERASED_LISTED:
        show(f"… and {len(erased) - _ERASED_LISTED:,} more that were erased.")
    for problem in (problem for problem in findings.problems if problem.status != "erased"):
        place = f"partition {problem.partition}"
        if problem.offset is not None or problem.session is not None:
            place = f"session {problem.session}, event {problem.event or '?'} ({place}, offset {problem.offset})"
        show(f"{problem.status}: {masked(place)}. {problem.message}")
    if with_heads and findings.heads:
        show("Chain heads:")
        table([(masked(head.session), head.seq, head.digest) for head in findings.heads[:_HEADS_LISTED]], indent="  ")
        if len(findings.heads) > _HEADS_LISTED:
            show(f"  … and {len(findings.heads) - _HEADS_LISTED:,} more. --heads FILE keeps them all.")
    partitions: dict[str, list[str]] = {}
    for number, seen in sorted(findings.revisions.items()):
        if seen:
            partitions.setdefault(" and ".join(map(str, sorted(seen))), []).append(str(number))
    for revisions, numbers in partitions.items():
        show(f"Revision {revisions} decided partition{'s' * (len(numbers) > 1)} {', '.join(numbers)}.")
    counts = findings.counts
    if findings.confirmed_sessions:
        show(f"Their own release verified {counted(findings.confirmed_sessions, 'session')} of an older revision.")
    elif counts["corrected"]:
        show("A corrected decision is not verified. To verify it, give --engine the release that made it.")
    others = "".join(f", {counts[name]:,} {name}" for name in OUTCOMES[1:] if counts[name])
    whole = f"{findings.whole_sessions:,} of {counted(findings.sessions, 'session')} whole"
    outcome = "OK" if findings.is_sound else "FAILED"
    show(f"{outcome}: {counted(counts['verified'], 'decision')} verified{others}; {whole}.")


@commands.command()
@located
def export(
    where: Where,
    folder: Annotated[Path, Argument(metavar="DIR")],
    archive: ArchiveOption = None,
    since: _SessionsSince = None,
    until: _SessionsUntil = None,
    workspace: _SessionsWorkspace = None,
    jobs: Jobs = None,
    json: JsonOption = False,
) -> None:
    """Archive events, decisions, policies and overrides as JSON Lines. Running it again adds what is new."""
    from stoplog.history.log import export
    from stoplog.history.log.parallel import cores
    from stoplog.history.log.selection import SelectedSessions
    from stoplog.history.log.source import total_size

    if folder.is_file():
        raise InputError(f"{folder} is a file, and an archive is a folder.")
    if archive is not None and archive.resolve() == folder.resolve():
        raise InputError("An archive cannot be exported into itself.")
    source = _chosen(where.source(archive), since, until, workspace)
    if isinstance(source, SelectedSessions) and not any(map(source.keys, range(source.partitions))):
        raise InputError(f"Nothing was exported. {_NO_SESSION}")
    had_files = source.choice is None and any(folder.glob("events/*.jsonl"))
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
    if added.overrides and source.erasures.sessions and had_files:
        say(f"Sessions have been erased. `stoplog erase --archive {folder}` takes them out of the older files.")
    if added.lost:
        say(f"Kafka had deleted {counted(added.lost, 'offset')} since the last export, so the archive has a gap.")
        raise Exit(1)

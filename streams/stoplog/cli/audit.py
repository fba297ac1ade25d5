"""`audit` and `export`."""

import re
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from stoplog.cli.options import ArchiveOption, Jobs, JsonOption, period_of
from stoplog.cli.printing import Progress, emit, say, show, table
from stoplog.cli.where import Where, located
from stoplog.history.views.showing import masked
from stoplog.host.files import InputError, replace_file
from stoplog.records.clock import WHEN, moment
from stoplog.text.display import counted

if TYPE_CHECKING:
    from stoplog.history.audit.findings import AuditResult
    from stoplog.history.checkpoints.proving import Trust
    from stoplog.history.log.source import Selection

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
    trust: Annotated[
        list[str] | None, Option(metavar="KEY", help="Prove the archive complete, by checkpoints that this key signed.")
    ] = None,
    timestamp_cert: Annotated[
        Path | None, Option(metavar="FILE", help="Require on each checkpoint a timestamp of the service with this PEM.")
    ] = None,
    latest: Annotated[Path | None, Option(metavar="FILE", help="Your own copy of the newest checkpoint.")] = None,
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
    from stoplog.history.log.selection import SelectedSessions
    from stoplog.history.log.source import total_size

    if (timestamp_cert or latest) and not trust:
        raise InputError("--timestamp-cert and --latest need --trust, with the public key of the checkpoints.")
    if trust and archive is None:
        raise InputError("--trust needs --archive, since checkpoints lie in an archive.")
    trusted = _trust(trust, timestamp_cert, latest) if trust else None
    if summary is not None and not summary.parent.is_dir():
        raise InputError(f"{summary.parent}: there is no such folder.")
    release = None if engine is None else Release(engine)
    is_partial = (since, until, workspace) != (None, None, None)
    kept, source = read_heads(heads) if heads and heads.exists() else None, None
    try:
        choice = _selection(since, until, workspace)
        source = where.source(archive, None if release else workspace)  # an earlier release needs every override
        source = source if choice is None else SelectedSessions(source, choice)
    except DamagedArchive as damage:
        findings = AuditResult(damage=[str(damage)])
    else:
        with Progress("Audited", total_size(source)) as progress:
            if trusted and archive:
                from stoplog.history.checkpoints.files import CheckpointFolder
                from stoplog.history.checkpoints.proving import audit_against

                findings = audit_against(
                    source, CheckpointFolder(archive), trusted, kept or [], jobs or cores(), progress
                )
            else:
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
        checked = "No heads were kept yet" if kept is None else f"Checked {counted(len(kept), 'kept head')}"
        say(f"{checked}; {heads} now holds {counted(len(findings.heads) + len(findings.topic_heads), 'head')}.")
    if findings.unheld_orders and not trust:
        say(
            f"Your last audit did not see {', '.join(findings.unheld_orders)}. Someone could add a false erasure to "
            "an archive. To confirm one, audit the live log."
        )


def _selection(since: str | None, until: str | None, workspace: str | None) -> "Selection | None":
    from stoplog.history.log.source import Selection

    first, last = (None if clock is None else moment(clock) for clock in period_of(since, until))
    choice = Selection(first, last, workspace)
    return None if choice == Selection() else choice


def _trust(keys: list[str], certificate: Path | None, latest: Path | None) -> "Trust":
    from stoplog.history.checkpoints.files import read_checkpoint
    from stoplog.history.checkpoints.proving import Trust
    from stoplog.history.checkpoints.timestamps import read_certificates

    if not all(re.fullmatch("[A-Za-z0-9+/]{43}=", key) for key in keys):
        raise InputError(
            "--trust takes a public key as `stoplog approvals keygen` prints it: 44 characters that end in `=`."
        )
    return Trust(
        keys, read_certificates(certificate) if certificate else None, read_checkpoint(latest) if latest else None
    )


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
        {
            "type": "summary",
            "ok": findings.is_sound,
            "complete": findings.is_sound and findings.completeness is not None,
        }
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
    if findings.is_sound:
        _show_completeness(findings)


def _show_completeness(findings: "AuditResult") -> None:
    if (proven := findings.completeness) is None:
        show("Completeness is not proven: whole sessions could be missing. --trust proves it from checkpoints.")
        return
    show(f"Complete: {proven.sessions}, up to checkpoint {proven.checkpoint} of {proven.time[:19]}Z.")
    if not proven.is_latest:
        show("Newer checkpoints could have been left out. To rule that out, give --latest.")
    if not proven.is_stamped:
        show("Whoever has the key could have signed them later. To rule that out, give --timestamp-cert.")


@commands.command()
@located
def export(
    where: Where,
    folder: Annotated[Path, Argument(metavar="DIR")],
    archive: ArchiveOption = None,
    since: _SessionsSince = None,
    until: _SessionsUntil = None,
    workspace: _SessionsWorkspace = None,
    checkpoints: Annotated[
        Path | None, Option(metavar="DIR", help="Carry this archive's checkpoints. By default, those of --archive.")
    ] = None,
    jobs: Jobs = None,
    json: JsonOption = False,
) -> None:
    """Archive events, decisions, policies and overrides as JSON Lines. Running it again adds what is new."""
    from stoplog.history.checkpoints.files import CheckpointFolder
    from stoplog.history.log import export
    from stoplog.history.log.hiding import handed_over
    from stoplog.history.log.parallel import cores
    from stoplog.history.log.selection import SelectedSessions
    from stoplog.history.log.source import total_size

    if folder.is_file():
        raise InputError(f"{folder} is a file, and an archive is a folder.")
    if archive is not None and archive.resolve() == folder.resolve():
        raise InputError("An archive cannot be exported into itself.")
    if checkpoints is not None and not CheckpointFolder(checkpoints).files():
        raise InputError(f"{checkpoints} has no checkpoint. Give the archive that `stoplog checkpoint` was run on.")
    source = handed_over(where.source(archive, workspace), _selection(since, until, workspace))
    if isinstance(source, SelectedSessions) and not any(map(source.keys, range(source.partitions))):
        raise InputError(f"Nothing was exported. {_NO_SESSION}")
    had_files = source.choice is None and any(folder.glob("events/*.jsonl"))
    with Progress("Exported", total_size(source)) as progress:
        added = export.export(source, folder, jobs or cores(), progress)
    if signed := checkpoints or archive:
        CheckpointFolder(signed).copy_to(folder, source.choice.workspace if source.choice else None)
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

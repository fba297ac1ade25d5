"""`diff` and `shadow`."""

import math
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from stoplog.cli.events import file_problems
from stoplog.cli.options import (
    ArchiveOption,
    Brokers,
    Jobs,
    JsonOption,
    KafkaConfig,
    PolicyFile,
    Prefix,
    Since,
    Until,
    load_policy,
    period_of,
)
from stoplog.cli.printing import Progress, emit, say, show
from stoplog.cli.where import Where, located
from stoplog.history.views.showing import shown
from stoplog.host.files import InputError
from stoplog.kafka.connection import DEFAULT_PREFIX, Connection
from stoplog.text.display import counted

if TYPE_CHECKING:
    from stoplog.history.trial.changes import ChangeCounts

commands = Typer()


class FailOn(StrEnum):
    LOOSENED = "loosened"
    TIGHTENED = "tightened"
    ANY = "any"


@commands.command()
@located
def diff(
    where: Where,
    policy: PolicyFile,
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]…", help="Events, transcripts or folders.")] = None,
    against: Annotated[
        Path | None, Option(metavar="FILE", help="A policy to compare with, in place of what was recorded.")
    ] = None,
    since: Since = None,
    until: Until = None,
    fail_on: Annotated[list[FailOn] | None, Option(help="Exit with 1 if there is such a change.")] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a report.")] = None,
    examples: Annotated[int | None, Option(min=0, metavar="N", help="For each group: 3, or 200 in a report.")] = None,
    archive: ArchiveOption = None,
    jobs: Jobs = None,
    json: JsonOption = False,
) -> None:
    """Show what a candidate policy would change, in the topics, an archive, or files in which everything ran."""
    from stoplog.history.log.parallel import cores
    from stoplog.history.log.source import total_size
    from stoplog.history.trial.diff import Comparison, diff_lines, diff_source
    from stoplog.history.trial.nearby_events import events_of_sessions, examples_in
    from stoplog.history.trial.report import Compared, html_report
    from stoplog.importers.transcripts import any_events

    if files and archive:
        raise InputError("Name files or --archive, not both.")
    if html and (html.is_dir() or not html.parent.is_dir() or not os.access(html.parent, os.W_OK)):
        raise InputError(f"{html}: the report cannot be written there")
    if html and html.exists() and html.suffix not in (".html", ".htm") and html.stat().st_size:
        raise InputError(f"{html}: the report would replace this file, which is not named as one")
    period = period_of(since, until)
    kept = examples if examples is not None else 200 if html else 3
    comparison = Comparison(load_policy(policy), load_policy(against) if against else None, period, kept)
    with file_problems() as problems, tempfile.TemporaryFile() as spool:
        if files:
            lines = any_events(files, problems.append)
            with Progress("Compared") as progress:
                tally = diff_lines(comparison, _spooled(lines, spool) if html else lines, jobs or cores(), progress)
            spool.seek(0)
            again: Iterable[bytes] = (line.rstrip() for line in spool)
        else:
            source = where.source(archive)
            with Progress("Compared", total_size(source)) as progress:
                tally = diff_source(comparison, source, jobs or cores(), progress)
            again = events_of_sessions(source, examples_in(tally))
        (_emit_tally if json else _show_tally)(tally, 3 if examples is None else examples)
        if html:
            baseline = against.name if against else "letting everything run" if files else "the recorded decisions"
            inputs = [str(each) for each in files or ()] or [str(archive or "the live log")]
            compared = Compared(policy.name, baseline, inputs, period, list(map(str, problems)))
            html.write_text(html_report(tally, again, compared), "utf-8")
            say(f"Wrote {html}.")
    if fail_on and not tally.compared:
        raise InputError("No event was compared, so --fail-on proves nothing.")
    if any(shift.may_be(direction) for shift in tally.groups for direction in fail_on or ()):
        raise Exit(1)


def _spooled(lines: Iterable[bytes], spool: IO[bytes]) -> Iterator[bytes]:
    for line in lines:
        spool.write(line + b"\n")
        yield line


def _emit_tally(tally: "ChangeCounts", examples: int) -> None:
    described = tally.described(examples)
    for group in described["groups"]:
        emit({"type": "group"} | group)
    emit({"type": "summary"} | described["summary"])


def _show_groups(tally: "ChangeCounts", examples: int) -> None:
    for shift, group in tally.ranked():
        affected = f"{counted(group.events, 'event')} in {counted(len(group.sessions), 'session')}"
        show(f"{shift.direction}  {shift.rule}  {shift.before} -> {shift.after}  {affected}", shift.direction)
        for example in group.examples[:examples]:
            show(f"    {example.session} {example.event}  {example.action}")
            show(f"        {shown((example.was if shift.direction == 'loosened' else example.now) or '', 200)}")
        show()


def _show_tally(tally: "ChangeCounts", examples: int) -> None:
    from stoplog.history.trial.changes import DIRECTIONS

    _show_groups(tally, examples)
    changes = ", ".join(f"{tally.events(each):,} {each}" for each in DIRECTIONS if tally.events(each))
    left_out = f" Not compared: {tally.passed_over:,} invalid, resent or approvals." if tally.passed_over else ""
    show(f"{counted(tally.compared, 'event')} compared: {changes or 'no change'}.{left_out}")


@commands.command()
def shadow(
    policy: PolicyFile,
    name: Annotated[str, Option(metavar="NAME", help="Its decisions go to PREFIX.shadow.NAME.")],
    data_dir: Annotated[Path | None, Option(metavar="DIR", help="By default in ~/.local/state/stoplog.")] = None,
    since: Since = None,
    until: Until = None,
    once: Annotated[bool, Option("--once", help="Stop on catching up with production.")] = False,
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
    json: JsonOption = False,
) -> None:
    """Run a candidate policy beside production, with its own state and topic."""
    from stoplog.history.trial import shadow
    from stoplog.history.trial.shadow_changes import ShadowChanges

    connection = Connection(brokers, prefix, kafka_config)
    changes, grouped, grouped_at = ShadowChanges(connection, name, 3), None, -math.inf
    stopping, printed, printed_at = threading.Event(), None, 0.0
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())

    def on_counts(counts: dict[str, int], caught_up: bool) -> None:
        nonlocal printed, printed_at, grouped, grouped_at
        if once and caught_up:
            stopping.set()
        is_due = caught_up and (stopping.is_set() or time.monotonic() - grouped_at > 60)
        if is_due and changes.advance(math.inf if once else 5):  # meanwhile the shadow decides nothing
            shown_before, grouped, grouped_at = grouped, changes.tally.described(3)["groups"], time.monotonic()
            if grouped and grouped != shown_before:
                printed = None
                if json:
                    emit(counts | {"caught_up": True, "groups": grouped})
                else:
                    _show_groups(changes.tally, 3)
        if (counts, caught_up) != printed and (stopping.is_set() or time.monotonic() - printed_at > 2):
            printed, printed_at = (dict(counts), caught_up), time.monotonic()
            if json:
                emit(counts | {"caught_up": caught_up})
                sys.stdout.flush()
            else:
                show(", ".join(f"{n:,} {what}" for what, n in counts.items()) + ("" if caught_up else " (catching up)"))

    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "stoplog/shadows"
    period = period_of(since, until)
    shadow.shadow(connection, load_policy(policy), name, data_dir or state, period, on_counts, stopping)

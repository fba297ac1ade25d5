"""`send`, `replay` and `import`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from stoplog.cli.options import ArchiveOption, Jobs, JsonOption, PolicyFile, load_policy
from stoplog.cli.printing import Progress, emit, say, show, table
from stoplog.cli.where import Where, located
from stoplog.client.api import Unavailable
from stoplog.client.gateway import Gateway, NoAnswer, Refusal, body_of
from stoplog.history.views.showing import masked
from stoplog.host.files import STDIN, InputError, opened
from stoplog.records.decisions import decode_decision
from stoplog.text.display import counted

commands = Typer()

_STOPS_LISTED = 40


@commands.command()
@located
def send(
    where: Where,
    file: Annotated[Path, Argument(metavar="FILE", help="One event a line, or - for stdin.")],
    timeout: Annotated[float, Option(min=1, max=86_400, help="Seconds to wait for the topics or a worker.")] = 60,
    json: JsonOption = False,
) -> None:
    """Publish events, and print their decisions in input order."""
    from stoplog.importers.transcripts import events_in
    from stoplog.kafka.sending import decisions_for

    if file.is_file() or (file != STDIN and not file.is_fifo()):
        with opened(file):  # a wrong name is told before any wait
            pass
    if gateway := where.gateway():
        gateway.timeout = timeout
        decisions = _through(gateway, events_in(file))
    else:
        decisions = decisions_for(where.connection, _masked(events_in(file)), timeout)
    _print_decisions(decisions, json, Progress("Decided"), promptly=not file.is_file())


@commands.command()
@located
def replay(
    where: Where,
    policy: PolicyFile,
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]…", help="Events, transcripts or folders.")] = None,
    archive: ArchiveOption = None,
    jobs: Jobs = None,
    json: JsonOption = False,
) -> None:
    """Decide files or a historic topic under a policy. Nothing is written to Kafka."""
    from stoplog.history.log.parallel import cores
    from stoplog.history.log.source import total_size
    from stoplog.history.trial.replay import replay_lines, replay_source
    from stoplog.importers.transcripts import any_events

    loaded = load_policy(policy)
    if files and archive:
        raise InputError("Give either files to replay or --archive, but not both.")
    if files:
        with file_problems() as problems:
            decisions = replay_lines(
                loaded, _masked(any_events(files, problems.append, say)), 1 if STDIN in files else jobs or cores()
            )
            _print_decisions(decisions, json, Progress("Decided"), promptly=STDIN in files)
    elif archive or where.is_named:
        source = where.source(archive)
        _print_decisions(replay_source(loaded, source), json, Progress("Decided", total_size(source)))
    else:
        raise InputError("There is nothing to replay: name files, or give --brokers, --url or --archive.")


@commands.command("import")
def import_(
    files: Annotated[list[Path], Argument(metavar="FILE…", help="Transcripts, plain, .gz or .zst, or folders.")],
    json: Annotated[bool, Option("--json", help="Changes nothing: the output is always JSON Lines.")] = False,
) -> None:
    """Turn agent transcripts into events on stdout.

    It reads Claude Code, Codex, Gemini CLI, chat messages, mini-swe-agent, SWE-agent and OpenTelemetry spans.
    """
    from stoplog.importers.transcripts import transcript_events

    with file_problems() as problems, Progress("Imported") as progress:
        for event in transcript_events(files, problems.append, say):
            emit(event)
            progress(1)
        if not json:
            say(f"Imported {counted(progress.done, 'event')}.")


def _masked(events: Iterable[bytes]) -> Iterator[bytes]:
    """`replay` masks as `send` does, so that the two agree to the byte."""
    from stoplog.client.masking import Masking

    masking = Masking()
    return (masking.event(raw).raw for raw in events)


def _through(gateway: Gateway, events: Iterable[bytes]) -> Iterator[bytes]:
    for event in events:
        try:
            yield body_of(gateway.ask("check", event, gateway.timeout))
        except NoAnswer as error:
            raise Unavailable(f"The gateway did not answer: {error}.") from None
        except Refusal as refusal:
            raise InputError(str(refusal)) from None


@contextmanager
def file_problems() -> Iterator[list[InputError]]:
    """One bad file does not cost the others. Each is named at the end, and the exit status is 2."""
    problems: list[InputError] = []
    yield problems
    for problem in problems:
        say(str(problem))
    if problems:
        raise Exit(2)


def _print_decisions(decisions: Iterable[bytes], as_json: bool, progress: Progress, promptly: bool = False) -> None:
    verdicts: Counter[str] = Counter()
    causes: Counter[tuple[str, str]] = Counter()
    with progress:
        for encoded in decisions:
            if as_json:
                emit(encoded)
                if promptly:
                    sys.stdout.flush()
            else:
                decision = decode_decision(encoded)
                verdicts[decision.verdict] += 1
                causes.update((h.rule, h.verdict + " in shadow" * (h.mode == "shadow")) for h in decision.hits)
                if decision.error is not None:
                    causes[decision.error.code, "error"] += 1
                if promptly or (decision.verdict != "allow" and verdicts["ask"] + verdicts["deny"] <= _STOPS_LISTED):
                    names = masked(f"{decision.session or '?'} {decision.event or '?'}")
                    show(f"{decision.verdict:5}  {names}  {masked(decision.reason) or ''}", decision.verdict)
            progress(1)
    if as_json:
        return
    if not promptly and (unlisted := verdicts["ask"] + verdicts["deny"] - _STOPS_LISTED) > 0:
        show(f"… and {unlisted:,} more. --json prints every decision.")
    if causes:
        show()
        table([(count, what.replace("allow", "rewrite"), cause) for (cause, what), count in causes.most_common()])
        show()
    tally = ", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in ("allow", "ask", "deny"))
    show(f"{counted(verdicts.total(), 'event')}: {tally}.")

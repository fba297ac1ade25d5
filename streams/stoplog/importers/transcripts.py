"""Telling a file's format from its content, and joining the files of one session."""

import contextlib
import heapq
import json
import re
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

from stoplog.host.files import STDIN, InputError, event_lines, opened
from stoplog.importers import chat, claude_code, codex, otel, swe
from stoplog.importers.run import Run
from stoplog.records.clock import stamp
from stoplog.records.limits import MIB

TRANSCRIPT_BYTES = 512 * MIB  # a transcript is read whole

_BY_LINE = (claude_code, codex)
_DOCUMENTS: list[tuple[Callable[[Any], bool], Callable[[Any, str], Iterator[Run]]]] = [
    (swe.is_mini, swe.read_mini),
    (swe.is_swe_agent, swe.read_swe_agent),
    (otel.is_document, otel.read),
    (chat.is_document, chat.read),
]
_SUFFIXES = (".jsonl", ".json", ".traj")
_PEEKED_LINES = 50
_NOT_BY_LINE = re.compile(rb"\[|\{$|[^\r]*\r")  # of a first line

OnProblem = Callable[[InputError], None]


class NotATranscript(InputError):
    pass


def transcript_events(paths: Iterable[Path], on_problem: OnProblem) -> Iterator[bytes]:
    """The events of transcripts, and of folders of them. A file that cannot be read is reported and passed over."""
    return _events(paths, on_problem, pass_events=False)


def any_events(paths: Iterable[Path], on_problem: OnProblem) -> Iterator[bytes]:
    """As `transcript_events`, and a file that is no transcript is taken for lines of events."""
    return _events(paths, on_problem, pass_events=True)


def events_in(path: Path) -> Iterator[bytes]:
    """A file's lines or, if it is an array of events or has them spread over lines, each of those as a line."""
    if path.is_file() and _NOT_BY_LINE.match(next(event_lines(path), b"")):
        with contextlib.suppress(InputError):
            values = _unpacked(json_values(path))
            if values and all(isinstance(value, dict) and _is_event(value) for value in values):
                return (json.dumps(value, separators=(",", ":")).encode() for value in values)
    return event_lines(path)


def _unpacked(values: list[Any]) -> list[Any]:
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values


def _events(paths: Iterable[Path], on_problem: OnProblem, pass_events: bool) -> Iterator[bytes]:
    groups: dict[object, list[tuple[Path, bool]]] = {}
    events: set[Path] = set()
    for index, (path, named) in enumerate(_files(paths)):
        try:
            # A pipe can be read only once, so it is not peeked at.
            peeked = _peek(path) if path.is_file() else []
        except InputError as problem:
            on_problem(problem)
            continue
        if any(map(_is_event, peeked)) or (pass_events and not path.is_file()):
            events.add(path)
        groups.setdefault(_session_of(peeked) or index, []).append((path, named))
    for group in groups.values():
        runs: list[Run] = []
        for path, named in group:
            try:
                if path in events:
                    yield from events_in(path)
                else:
                    runs += _read(path)
            except NotATranscript as problem:
                if named and pass_events:
                    yield from events_in(path)
                elif named:
                    on_problem(problem)
            except InputError as problem:
                on_problem(problem)
        yield from _merged(runs)


def _files(paths: Iterable[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it was named or only found in a folder."""
    for path in paths:
        if path != STDIN and path.is_dir():
            found = (file for file in sorted(path.rglob("*")) if file.name.removesuffix(".gz").endswith(_SUFFIXES))
            yield from ((file, False) for file in found if file.is_file())
        else:
            yield path, True


def _peek(path: Path) -> list[dict[str, Any]]:
    found = []
    for line in islice(event_lines(path), _PEEKED_LINES):
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(value, dict):
            found.append(value)
    return found


def _is_event(line: dict[str, Any]) -> bool:
    return "session" in line and "type" in line


def _session_of(peeked: list[dict[str, Any]]) -> str | None:
    sessions = (form.session_of(line) for line in peeked for form in _BY_LINE if form.is_line(line))
    try:
        return next((session for session in sessions if isinstance(session, str)), None)
    except KeyError:  # reading the file will report it
        return None


def _read(path: Path) -> list[Run]:
    values = json_values(path)
    objects = [value for value in _unpacked(values) if isinstance(value, dict)]
    try:
        for form in _BY_LINE:
            if any(map(form.is_line, objects[:_PEEKED_LINES])):
                return list(form.read(objects))
        document = values[0] if len(values) == 1 else values
        for fits, read in _DOCUMENTS:
            if isinstance(document, dict | list) and fits(document):
                # Runs that have no name of their own are named by their content, wherever the file lies.
                return list(read(document, sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:8]))
    except KeyError as error:
        raise InputError(f"{path}: the transcript lacks the field {error}") from None
    except (AttributeError, IndexError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: the transcript holds a value of an unexpected form: {error}") from None
    raise NotATranscript(
        f"{path}: not a transcript of Claude Code, Codex, chat messages, mini-swe-agent, SWE-agent or OpenTelemetry"
    )


def json_values(path: Path) -> list[Any]:
    """The JSON values of a file: one document, or one a line."""
    with opened(path) as file:
        data = file.read(TRANSCRIPT_BYTES + 1)
    if len(data) > TRANSCRIPT_BYTES:
        raise InputError(f"{path}: too_large: the limit for a transcript is {TRANSCRIPT_BYTES // MIB} MiB")
    values: list[Any] = []
    try:
        text, at = data.decode("utf-8-sig"), 0
        decoder, skip_space = json.JSONDecoder(), json.decoder.WHITESPACE.match  # type: ignore[attr-defined]
        while (at := skip_space(text, at).end()) < len(text):
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except UnicodeDecodeError as error:
        raise NotATranscript(f"{path}: byte {error.start} is not UTF-8") from None
    except json.JSONDecodeError as error:
        objects = (value for value in values if isinstance(value, dict))
        known = any(form.is_line(line) for line in objects for form in _BY_LINE)
        problem = InputError if known or (not values and error.lineno > 1) else NotATranscript
        raise problem(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise NotATranscript(f"{path}: the JSON is nested too deeply, or holds a number that is too long") from None
    return values


def _merged(runs: list[Run]) -> Iterator[bytes]:
    """Session by session, in order of time, and with each step once."""
    sessions: dict[str, list[Run]] = {}
    for run in runs:
        sessions.setdefault(run.session, []).append(run)
    seen: set[tuple[str, str]] = set()
    for together in sessions.values():
        for clock, event in heapq.merge(*(run.timed() for run in together), key=lambda timed: timed[0]):
            if (name := (event["session"], event["id"])) not in seen:
                seen.add(name)
                event["time"] = stamp(clock)
                # Transcripts cut text in the middle of surrogate pairs; a half becomes a question mark.
                yield json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")

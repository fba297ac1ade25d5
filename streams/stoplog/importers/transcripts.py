"""Telling a file's format from its content, and joining the files of one session."""

import contextlib
import heapq
import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any

from stoplog.host.files import STDIN, InputError, event_lines
from stoplog.importers import chat, claude_code, codex, gemini, otel, swe
from stoplog.importers.content import NotJson, ObjectLines, content_of, objects_by_line, values_in
from stoplog.importers.run import ImportedRun
from stoplog.records.clock import stamp
from stoplog.records.events import UNTIMED

_BY_LINE = (gemini, claude_code, codex)
_DOCUMENTS: list[tuple[Callable[[Any], bool], Callable[[Any, str], Iterator[ImportedRun]]]] = [
    (swe.is_mini, swe.read_mini),
    (swe.is_swe_agent, swe.read_swe_agent),
    (otel.is_document, otel.read),
    (chat.is_document, chat.read),
]
_SUFFIXES = (".jsonl", ".json", ".traj")
_PEEKED_LINES = 50
_NOTHING = "no message, tool call or usage"
_NOT_BY_LINE = re.compile(rb"\[|\{$|[^\r]*\r")  # of a first line

OnProblem = Callable[[InputError], None]
OnSkip = Callable[[str], None]

_warn = logging.getLogger(__name__).warning


class NotATranscript(InputError):
    pass


class NoEvents(InputError):
    pass


def transcript_events(paths: Iterable[Path], on_problem: OnProblem, on_skip: OnSkip = _warn) -> Iterator[bytes]:
    """The events of transcripts, and of folders of them. A file that cannot be read is reported and passed over."""
    return _events(paths, on_problem, on_skip, pass_events=False)


def any_events(paths: Iterable[Path], on_problem: OnProblem, on_skip: OnSkip = _warn) -> Iterator[bytes]:
    """As `transcript_events`, and a file that is no transcript is taken for lines of events."""
    return _events(paths, on_problem, on_skip, pass_events=True)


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


def _events(paths: Iterable[Path], on_problem: OnProblem, on_skip: OnSkip, pass_events: bool) -> Iterator[bytes]:
    groups: dict[object, list[tuple[Path, Path]]] = {}
    parents: dict[object, str] = {}  # of forked sessions
    events: set[Path] = set()
    passed_over: dict[Path, Counter[str]] = {}  # by folder
    fruitful: set[Path] = set()
    for given in paths:
        is_folder = given != STDIN and given.is_dir()
        if is_folder:
            passed_over[given] = Counter()
        for path in _files_in(given) if is_folder else [given]:
            try:
                # A pipe can be read only once, so it is not peeked at.
                peeked = _peeked(path) if path.is_file() else []
            except InputError as problem:
                on_problem(problem)
                continue
            if any(map(_is_event, peeked)) or (pass_events and not path.is_file()):
                events.add(path)
            groups.setdefault(name := _session_of(peeked, path) or len(groups), []).append((path, given))
            if peeked and codex.is_line(peeked[0]) and (parent := peeked[0]["payload"].get("forked_from_id")):
                parents[name] = str(parent)
    counted: dict[str, set[str]] = {parent: set() for parent in parents.values()}  # the ids of their usage
    for group in (groups[name] for name in _parents_first(groups, parents)):
        runs: list[ImportedRun] = []
        for path, given in group:
            try:
                if path in events:
                    yield from events_in(path)
                else:
                    runs += _read(path, on_skip, counted)
                fruitful.add(given)
            except (NotATranscript, NoEvents) as problem:
                is_other = isinstance(problem, NotATranscript)
                if given in passed_over:
                    passed_over[given]["file that is no transcript" if is_other else f"transcript with {_NOTHING}"] += 1
                elif is_other and pass_events:
                    yield from events_in(path)
                else:
                    on_problem(problem)
            except InputError as problem:
                on_problem(problem)
        yield from _merged(runs)
    for folder, skipped in passed_over.items():
        if folder not in fruitful:
            on_problem(NoEvents(f"{folder}: no event: {_tally(skipped) or 'it holds no transcript that can be read'}"))
        elif skipped:
            on_skip(f"{folder}: {_tally(skipped)}")


def _parents_first(names: Iterable[object], parents: dict[object, str]) -> list[object]:
    def ancestors(name: object) -> int:
        seen = {name}
        while (name := parents.get(name, name)) not in seen:
            seen.add(name)
        return len(seen)

    return sorted(names, key=ancestors)


def _files_in(folder: Path) -> list[Path]:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return [file for file in files if file.name.removesuffix(".gz").removesuffix(".zst").endswith(_SUFFIXES)]


def _tally(skipped: Counter[str]) -> str:
    return "; ".join(f"skipped {count:,} × {what}" for what, count in skipped.items())


def _peeked(path: Path) -> list[dict[str, Any]]:
    return objects_by_line(islice(event_lines(path), _PEEKED_LINES))[0]


def _form_of(first_lines: list[dict[str, Any]]) -> ModuleType | None:
    return next((form for form in _BY_LINE if any(map(form.is_line, first_lines))), None)


def _torn(numbers: list[int]) -> Counter[str]:
    return Counter({f"line that is not valid JSON (the first is line {first})": len(numbers) for first in numbers[:1]})


def _is_event(line: dict[str, Any]) -> bool:
    return "session" in line and "type" in line


def _session_of(peeked: list[dict[str, Any]], path: Path) -> str | None:
    sessions = (form.session_of(line, path) for line in peeked for form in _BY_LINE if form.is_line(line))
    try:
        return next((session for session in sessions if isinstance(session, str)), None)
    except KeyError:  # reading the file will report it
        return None


def _read(path: Path, on_skip: OnSkip, counted: dict[str, set[str]]) -> list[ImportedRun]:
    if path.is_file() and (form := _form_of(_peeked(path))) and not _NOT_BY_LINE.match(next(event_lines(path))):
        lines = ObjectLines(path)
        with _reading(path):
            runs = list(form.read(lines, path))
        skipped = _torn(lines.torn)
    else:
        values, skipped = _whole_values(path)
        runs = _runs(values, path)
    for run in runs:
        if run.session in counted:
            counted[run.session] |= run.usages.keys()
        if run.forked_from in counted and run.forked_from != run.session:
            run.skipped[codex.COPIED_USAGE] += run.drop_usage(counted[run.forked_from])
        skipped += run.skipped
    if not any(run.size for run in runs):
        raise NoEvents("; ".join(filter(None, [f"{path}: no event: the transcript holds {_NOTHING}", _tally(skipped)])))
    if skipped:
        on_skip(f"{path}: {_tally(skipped)}")
    if unknown := sum(run.unknown_calls for run in runs):
        on_skip(f"{path}: {unknown:,} × call whose arguments were not recorded, which no replay will allow")
    return runs


def _whole_values(path: Path) -> tuple[list[Any], Counter[str]]:
    """A crash can tear a line of a file that is written a line at a time. The other lines still count."""
    data = content_of(path)
    try:
        return values_in(data, path), Counter()
    except NotJson as problem:
        objects, torn = objects_by_line(data.splitlines())
        is_known = any(form.is_line(line) for line in objects for form in _BY_LINE) or otel.is_document(objects)
        # In a document that is spread over lines, most are no object.
        if is_known and 0 < len(torn) <= len(objects):
            return objects, _torn(torn)
        raise (InputError if is_known or problem.is_in_document else NotATranscript)(str(problem)) from None


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"{path}: the transcript lacks the field {error}") from None
    except (AttributeError, IndexError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{path}: the transcript holds a value of an unexpected form: {error}") from None


def _runs(values: list[Any], path: Path) -> list[ImportedRun]:
    objects = [value for value in _unpacked(values) if isinstance(value, dict)]
    with _reading(path):
        if form := _form_of(objects[:_PEEKED_LINES]):
            return list(form.read(objects, path))
        document = values[0] if len(values) == 1 else values
        for fits, read in _DOCUMENTS:
            if isinstance(document, dict | list) and fits(document):
                # Runs that have no name of their own are named by their content, wherever the file lies.
                return list(read(document, sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:8]))
    raise NotATranscript(
        f"{path}: not a transcript of Claude Code, Codex, Gemini CLI, chat messages, mini-swe-agent, SWE-agent or "
        "OpenTelemetry"
    )


def json_values(path: Path) -> list[Any]:
    """The JSON values of a file: one document, or one a line."""
    return values_in(content_of(path), path)


def _merged(runs: list[ImportedRun]) -> Iterator[bytes]:
    """Session by session, in order of time, and with each step once."""
    sessions: dict[str, list[ImportedRun]] = {}
    for run in runs:
        sessions.setdefault(run.session, []).append(run)
    seen: defaultdict[str, set[str]] = defaultdict(set)  # the ids, by session
    for together in sessions.values():
        for clock, event in heapq.merge(*(run.timed() for run in together), key=lambda timed: timed[0]):
            if event["id"] not in (ids := seen[event["session"]]):
                ids.add(event["id"])
                if event["type"] == "usage":
                    event = _fullest(event, together)
                event["time"] = stamp(clock)
                # Transcripts cut text in the middle of surrogate pairs; a half becomes a question mark.
                yield json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _fullest(usage: dict[str, Any], runs: list[ImportedRun]) -> dict[str, Any]:
    """A copy of a reply's usage may have been made before the reply ended."""
    having = [run for run in runs if usage["id"] in run.usages]
    run = max(reversed(having), key=lambda each: each.usages[usage["id"]][0])
    return run.event_at(run.usages[usage["id"]][1])[1] | ({UNTIMED: True} if UNTIMED in usage else {})

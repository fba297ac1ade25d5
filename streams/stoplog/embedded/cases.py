"""Policy tests: files of cases, each a policy and the steps that show what it does."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from stoplog.embedded.guard import Guard
from stoplog.policy.document import Document, PolicyError, parse, read_text
from stoplog.policy.policy import Policy, describe
from stoplog.records.clock import SECOND, parse_stamp, stamp
from stoplog.records.decisions import STRICTNESS, Decision
from stoplog.records.limits import MIB
from stoplog.rules.validation import InvalidPolicy, Problem, checked, unknown

_START = parse_stamp("2026-01-01T00:00:00Z")
_FILE_BYTES = 16 * MIB
_EXPECTABLE = (*Decision.__struct_fields__, "reason_has")


class _Written(msgspec.Struct):
    name: str = ""
    policy: dict[str, Any] | str | None = None
    steps: list[dict[str, Any]] = []
    refused: str | None = None


class Case(NamedTuple):
    name: str
    written: _Written
    document: Document


def read_cases(path: Path) -> list[Case]:
    """Raises `PolicyError` for a file that is not a list of cases."""
    return cases_in(parse(read_text(path, _FILE_BYTES), str(path)))


def cases_in(document: Document) -> list[Case]:
    if not isinstance(document.value, list) or not document.value:
        raise PolicyError(f"{document.source}: a file of cases is a list, each with `steps` or `refused`")
    lines: list[dict[Any, int]] = [{} for _ in document.value]
    for path, line in document.lines.items():
        if path and isinstance(path[0], int):
            lines[path[0]][path[1:]] = line
    cases = []
    for index, value in enumerate(document.value):
        own = Document(value, lines[index], document.source)
        try:
            written = checked(value, _Written)
            if problems := list(_problems(written)):
                raise InvalidPolicy(problems)
        except InvalidPolicy as invalid:
            raise PolicyError(describe(own, invalid.problems)) from None
        cases.append(Case(written.name or f"case {index + 1}", written, own))
    return cases


def _problems(written: _Written) -> Iterator[Problem]:
    """A case that could not fail is a mistake."""
    if written.refused is None and not any(step.get("expect") for step in written.steps):
        yield Problem((), "a case needs `refused`, or `steps` with at least one `expect`")
    for index, step in enumerate(written.steps):
        expect = step.get("expect", {})
        if isinstance(expect, dict):
            for key in expect.keys() - _EXPECTABLE:
                yield Problem(("steps", index, "expect", key), unknown("field", key, _EXPECTABLE))
        elif not isinstance(expect, str) or expect not in STRICTNESS:
            yield Problem(("steps", index, "expect"), unknown("verdict", expect, STRICTNESS))


def run_case(case: Case, policy: Policy | None = None) -> str | None:
    """Why the case fails, or None. `policy` replaces the case's own, unless that is to be refused."""
    written, document = case.written, case.document
    source = document.source
    try:
        own = written.policy if policy is None or written.refused is not None else None
        if isinstance(own, str):
            source = str(Path(source).parent / own)
            policy = Policy.load(source)
        elif own is not None:
            policy = Policy(document.part("policy"))
    except PolicyError as error:
        if written.refused is not None and written.refused in str(error).replace(source, ""):
            return None
        return f"the policy was refused{f' without naming {written.refused!r}' if written.refused else ''}: {error}"
    if policy is None:
        raise PolicyError(f"{document.locate(())}: the case has no `policy`; name one there or with --policy")
    if written.refused is not None:
        return f"{document.locate(())}: the policy loaded, and should have been refused"
    guard = Guard(policy)
    for number, step in enumerate(written.steps, 1):
        decision = msgspec.json.decode(msgspec.json.encode(guard.check(event_of(step, number))))
        expect = step.get("expect", {})
        wanted = {"verdict": expect} if isinstance(expect, str) else dict(expect)
        if str(wanted.pop("reason_has", "")) not in decision.get("reason", "") or not _contains(decision, wanted):
            shown = {key: decision[key] for key in ("verdict", "reason", *wanted) if key in decision}
            return (
                f"{document.locate(('steps', number - 1))}: step {number} expected {_json(expect)}, got {_json(shown)}"
            )
    return None


def event_of(step: dict[str, Any], number: int) -> dict[str, Any]:
    defaults = {"id": f"e{number}", "session": "s", "time": stamp(_START + number * SECOND)}
    return defaults | {key: value for key, value in step.items() if key != "expect"}


def _contains(found: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(_contains(found.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list):
        found = [] if found is None else found  # empty fields are left out
        return isinstance(found, list) and len(found) == len(wanted) and all(map(_contains, found, wanted))
    return bool(found == wanted) and isinstance(found, bool) == isinstance(wanted, bool)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()

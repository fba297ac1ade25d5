"""Policy tests: files of cases, each a policy and the steps that show what it does."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from stoplog.client.guard import Guard
from stoplog.client.outgoing import serialise
from stoplog.policy.document import Document, PolicyError, parse, read_text
from stoplog.policy.policy import Policy, describe
from stoplog.records.clock import SECOND, parse_stamp, stamp
from stoplog.records.decisions import STRICTNESS, Decision
from stoplog.records.intake import InvalidEvent, read_event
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


class _OnTime(Guard):
    """Each step arrives at its own `time`, as in a replay."""

    def _arrival(self, raw: bytes, now: int) -> None:
        return None


class _WithoutModels(_OnTime):
    def decide(self, raw: bytes) -> Decision:
        return self._decide(raw, {})


def read_cases(path: Path) -> list[Case]:
    """Raises `PolicyError` for a file that is not a list of cases."""
    return cases_in(parse(read_text(path, _FILE_BYTES), str(path)))


def is_one_case(document: Document) -> bool:
    return isinstance(document.value, dict) and not document.value.keys().isdisjoint(("steps", "refused"))


def cases_in(document: Document) -> list[Case]:
    if is_one_case(document):
        document = Document(
            [document.value], {(0, *path): line for path, line in document.lines.items()}, document.source
        )
    if not isinstance(document.value, list) or not document.value:
        raise PolicyError(
            f"{document.source}: a file of cases is one case or a list of them, each with `steps` or `refused`"
        )
    lines: list[dict[Any, int]] = [{} for _ in document.value]
    for path, line in document.lines.items():
        if path and isinstance(path[0], int):
            lines[path[0]][path[1:]] = line
    cases = []
    for index, value in enumerate(document.value):
        own = Document(value, lines[index], document.source, Path(document.source).parent)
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
    try:
        policy = policy_of(case, policy if written.refused is None else None)
    except PolicyError as error:
        if written.policy is None:
            raise
        if written.refused is not None and written.refused in str(error).replace(_source_of(case), ""):
            return None
        return f"the policy was refused{f' without naming {written.refused!r}' if written.refused else ''}: {error}"
    if written.refused is not None:
        return f"{document.locate(())}: the policy loaded, and should have been refused"
    for number, (step, decided) in enumerate(zip(written.steps, decisions_of(case, policy), strict=True), 1):
        decision = msgspec.json.decode(msgspec.json.encode(decided))
        expect = step.get("expect", {})
        wanted = {"verdict": expect} if isinstance(expect, str) else dict(expect)
        if not wanted.keys() & {"error", "reason", "reason_has"} and _is_malformed(event_of(step, number)):
            # Its denial would pass for the policy's, and a step before the one that counts would be missed.
            return (
                f"{document.locate(('steps', number - 1))}: step {number} is no valid event. {decision['reason']} "
                "If that is meant, expect `{error: {code: invalid_event}}`."
            )
        if str(wanted.pop("reason_has", "")) not in decision.get("reason", "") or not _contains(decision, wanted):
            shown = {key: decision[key] for key in ("verdict", "reason", *wanted) if key in decision}
            return (
                f"{document.locate(('steps', number - 1))}: step {number} expected {_json(expect)}, got {_json(shown)}"
            )
    return None


def policy_of(case: Case, instead: Policy | None = None) -> Policy:
    """Raises `PolicyError`."""
    own = case.written.policy
    if instead is not None:
        return instead
    if own is None:
        raise PolicyError(f"{case.document.locate(())}: the case has no `policy`; name one there or with --policy")
    return Policy.load(_source_of(case)) if isinstance(own, str) else Policy(case.document.part("policy"))


def _source_of(case: Case) -> str:
    own, source = case.written.policy, case.document.source
    return str(Path(source).parent / own) if isinstance(own, str) else source


def decisions_of(case: Case, policy: Policy, asks_models: bool = True) -> Iterator[Decision]:
    """Without `asks_models`, it raises `Suspended` where a rule needs a judge or a classifier."""
    guard = _OnTime(policy) if asks_models else _WithoutModels(policy)
    return (guard.check(event_of(step, number)) for number, step in enumerate(case.written.steps, 1))


def _is_malformed(event: dict[str, Any]) -> bool:
    raw = serialise(event)
    try:
        return not (isinstance(raw, bytes) and read_event(raw))
    except InvalidEvent as invalid:
        return invalid.error.code == "invalid_event"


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

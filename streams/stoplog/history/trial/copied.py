"""A recorded event as a policy test, with the earlier events that its verdict needs. Each test has been run."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from stoplog.history.log.pairs import pairs
from stoplog.history.log.recorded import RecordedPolicies
from stoplog.history.log.source import Source
from stoplog.history.trial.cases import cases_in, decisions_of
from stoplog.history.views.showing import masked
from stoplog.history.views.subjects import subject_after
from stoplog.policy.document import PolicyError, parse
from stoplog.policy.policy import Policy
from stoplog.records.decisions import Decision, decode_decision
from stoplog.records.events import UNTIMED
from stoplog.records.intake import fields_of
from stoplog.records.log import DUPLICATE
from stoplog.records.money import DOLLAR
from stoplog.records.placement import partition_of
from stoplog.rules.context import Subject
from stoplog.rules.questions import Suspended
from stoplog.text.placeholders import marker

_Step = dict[str, Any]

_CHARACTERS_TRIED = 8_000_000  # in all, while looking for a shorter test
_LEFT_OUT = ("session", "deadline", "signature", "gateway", "project")
_PERSONAL = {marker("credit_card"): "4539 1488 0343 6467", marker("ssn"): "536-22-8147"}
_PERSONAL |= {marker("iban"): "DE89370400440532013000", marker("email"): "ann@example.org"}
_RANDOM = "q7Xk2Lm9Rw4Tz8Vb1Nc6Hd3Jf5Gs0Yp7Ue2A"
# Made-up values: for the rest of a token whose prefix is shown, and then for a whole one.
_SECRETS = [(re.compile(re.escape(marker("secret"))), rest) for rest in (_RANDOM, _RANDOM[:24], _RANDOM[:16].upper())]
_SECRETS.append((re.compile(rf"(?<![\\\w])[\w-]{{0,20}}{re.escape(marker('secret'))}"), f"ghp_{_RANDOM}"))


class CopiedTest(Struct, omit_defaults=True):
    text: str | None = None
    earlier: int = 0  # how many steps come before the event
    has_stand_ins: bool = False  # made-up values, where the event's are masked
    why_not: str | None = None


class DecidedEvent(NamedTuple):
    fields: dict[str, Any]
    decision: Decision


def copied_from(source: Source, session: str, offset: int) -> CopiedTest:
    key, events = session.encode(errors="replace"), []
    for event, record, *_ in pairs(source, partition_of(key, source.partitions)):
        if event and record and event.key == key and (event.offset == offset or record.header(DUPLICATE) is None):
            events.append(DecidedEvent(fields_of(event.value), decode_decision(record.value or b"")))
        if event and event.offset >= offset:
            break
    return copied(RecordedPolicies(source).by_digest[events[-1].decision.policy or ""], events)


def copied(policy: Policy, events: list[DecidedEvent]) -> CopiedTest:
    """`events` are one session's, and end with the one to copy."""
    wanted, trial = events[-1].decision, _Trial(policy, events[-1].decision)
    try:
        for candidate in _candidates(events):
            for steps in _with_stand_ins(candidate):
                if trial.passes(steps):
                    steps = trial.shortened(steps)
                    return CopiedTest(trial.text(steps), len(steps) - 1, masked(steps) != steps)
    except Suspended:
        return CopiedTest(why_not="This verdict may rest on a model's score, so a test could not be checked here.")
    if wanted.overrides and wanted.overrides.applied:
        return CopiedTest(why_not=f"This verdict rests on {wanted.overrides.applied[0]}, and a test has no overrides.")
    return CopiedTest(
        why_not="No test of this session's events gives this verdict. It rests on something that a test cannot hold, "
        "such as a masked value, a signature, another session or an earlier policy."
    )


def _steps(events: list[DecidedEvent]) -> list[_Step]:
    """Each names who acts and what is switched on, so that any other can be left out."""
    steps: list[_Step] = []
    who, attached = Subject(), set[str]()
    for number, (fields, decision) in enumerate(events, 1):
        if decision.seq == 1:
            steps, attached = [], set()
        step = {name: value for name, value in fields.items() if name not in (*_LEFT_OUT, UNTIMED)}
        if decision.seq is not None:
            who, attached = subject_after(who, fields, decision), attached | set(fields.get("guardrails") or ())
            lasting = {name: value for name in Subject.__struct_fields__ if (value := getattr(who, name))}
            step = {"type": step["type"]} | lasting | step | {"time": decision.time}
            step |= {"guardrails": sorted(attached)} if attached else {}
        if decision.seq is not None or number == len(events):
            steps.append(step)
    return steps


def _candidates(events: list[DecidedEvent]) -> Iterator[list[_Step]]:
    """Masked, and the shortest first."""
    steps = _steps(events)
    yield [last := masked(steps[-1])]
    yield from ([usage, last] for usage in _summed_usage(events, last))
    if len(actions := [step for step in steps[:-1] if step.get("type") in ("tool_call", "approval")]) < len(steps) - 1:
        yield [*map(masked, actions), last]
    if len(steps) > 1:
        yield list(map(masked, steps))


def _summed_usage(events: list[DecidedEvent], last: _Step) -> Iterator[_Step]:
    """One step in place of all that a budget has counted: in this session, or across sessions."""
    names = (*Subject.__struct_fields__, "subagent", "time")
    usage = {"type": "usage"} | {name: last[name] for name in names if name in last}
    if costs := [decision.cost for _, decision in events if decision.cost]:
        spent = sum(each.nano_usd + each.estimate for each in costs)
        yield usage | {"cost_usd": spent / DOLLAR, "input_tokens": sum(each.tokens for each in costs)}
    for name, total in (events[-1].decision.facts or {}).items():
        if name.startswith("spend/") and "nano_usd" in total:
            yield usage | {
                "session": "earlier",
                "cost_usd": total["nano_usd"] / DOLLAR,
                "input_tokens": total["tokens"],
            }


def _with_stand_ins(steps: list[_Step]) -> Iterator[list[_Step]]:
    yield steps
    text = json.dumps(steps)
    personal = text
    for shown, value in _PERSONAL.items():
        personal = personal.replace(shown, value)
    filled = (pattern.sub(value, personal) for pattern, value in _SECRETS)
    yield from (json.loads(each) for each in dict.fromkeys(filled) if each != text)


class _Trial:
    """A test passes if its text gives the recorded verdict, by the same rules."""

    def __init__(self, policy: Policy, wanted: Decision) -> None:
        self._policy, self._wanted, self._left = policy, wanted, _CHARACTERS_TRIED

    def passes(self, steps: list[_Step]) -> bool:
        self._left -= len(text := self.text(steps)) + 1_000 * len(steps)
        try:
            [case] = cases_in(parse(text, "the test"))
        except PolicyError:  # it is too large
            return False
        *_, decision = decisions_of(case, self._policy, asks_models=False)
        return _grounds(decision) == _grounds(self._wanted)

    def shortened(self, steps: list[_Step]) -> list[_Step]:
        """Leaves out ever smaller stretches of the earlier steps, while the verdict stays."""
        size = len(steps) // 2
        while size and self._left > 0:
            start = 0
            while start < len(steps) - 1 and self._left > 0:
                shorter = steps[:start] + steps[min(start + size, len(steps) - 1) :]
                steps, start = (shorter, start) if self.passes(shorter) else (steps, start + size)
            size //= 2
        return steps

    def text(self, steps: list[_Step]) -> str:
        wanted, lines, said = self._wanted, [], dict[str, Any]()
        error = {"verdict": wanted.verdict, "error": {"code": wanted.error.code}} if wanted.error else None
        needs_ids = wanted.seq is None or any(step.get("type") == "approval" for step in steps)
        for step in [*steps[:-1], steps[-1] | {"expect": error or wanted.verdict}]:
            new = {name: value for name, value in step.items() if name not in said or said[name] != value}
            lines.append({name: value for name, value in new.items() if needs_ids or name != "id"})
            if "session" not in step and step.get("type") != "approval":
                said |= {name: step[name] for name in (*Subject.__struct_fields__, "guardrails") if name in step}
        name = f"{steps[-1].get('tool') or steps[-1].get('type')} gets {wanted.verdict}"
        return f"- name: {_one_line(name)}\n  steps:\n" + "".join(f"    - {_one_line(line)}\n" for line in lines)


def _grounds(decision: Decision) -> object:
    rules = {(hit.rule, hit.verdict) for hit in decision.hits if hit.counts}
    return decision.verdict, rules, decision.error and decision.error.code


def _one_line(value: object) -> str:
    """JSON, with YAML's escapes for what could not be seen or pasted."""
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)

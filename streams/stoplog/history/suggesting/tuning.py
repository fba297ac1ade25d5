"""Changes to a policy that its history calls for. None of them loosens a denial."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from stoplog.history.log.recorded import RecordedOverrides, RecordedPolicies
from stoplog.history.log.source import Period, Source
from stoplog.history.suggesting.exceptions import AnsweredCall, exceptions
from stoplog.history.suggesting.habits import is_nameable
from stoplog.history.suggesting.proposals import Proposal, as_yaml
from stoplog.history.suggesting.survey import judged_in
from stoplog.history.trial.candidate import Candidate
from stoplog.kernel.evaluation import Trail
from stoplog.policy.document import parse, read_text
from stoplog.policy.policy import Policy
from stoplog.policy.rule import Rule, name_of
from stoplog.policy.starters.texts import STARTERS
from stoplog.records.clock import parse_stamp
from stoplog.records.decisions import Decision
from stoplog.records.intake import fields_of
from stoplog.records.limits import POLICY_BYTES
from stoplog.rules.conditions.cel.compiling import LONGEST
from stoplog.storage.local_rows import LocalRows
from stoplog.text.display import counted

_QUIET_FOR = 50  # events
_MOST_OPEN, _MOST_ANSWERS = 10_000, 2_000

# An event, its decision under the policy, each rule's part in that, and what production decided.
_Tried = tuple[bytes | None, Decision, Trail, Decision | None]


def tried_on_lines(policy: Policy, lines: Iterable[bytes]) -> Iterator[_Tried]:
    with LocalRows() as rows:
        candidate = Candidate(policy, rows)
        for line in lines:
            if not (answer := candidate.alone(line, None, trail := Trail())).duplicate:
                yield line, answer.decision, trail, None
            rows.spill()


def tried_on_source(policy: Policy, source: Source) -> Iterator[_Tried]:
    with LocalRows() as rows:
        overrides = RecordedOverrides(source.read("overrides", 0))
        candidate = Candidate(policy, rows, RecordedPolicies(source).by_digest, overrides)
        for event, recorded in judged_in(source):
            answer = candidate.beside(event, recorded, source.partitions, trail := Trail())
            yield event.value, answer.decision, trail, recorded
            rows.spill()


class RuleRecords:
    """How often each rule had a say, and what people answered to its asks."""

    def __init__(self, tried: Iterable[_Tried], period: Period) -> None:
        self.events = 0
        self.outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        self.answers: dict[str, dict[str, list[AnsweredCall]]] = defaultdict(dict)  # by rule and tool
        self._open: dict[tuple[Any, Any], tuple[list[str], dict[str, Any]]] = {}
        for raw, decision, trail, recorded in tried:
            if decision.time is None or not period.has(parse_stamp(decision.time)):
                continue
            self.events += 1
            for name, outcome in trail.items():
                self.outcomes[name][outcome] += 1
            if decision.verdict == "ask" or b"approval" in (raw or b""):
                self._take(fields_of(raw), decision, recorded)

    def _take(self, event: dict[str, Any], decision: Decision, recorded: Decision | None) -> None:
        if event.get("type") == "tool_call" and decision.verdict == "ask":
            rules = [hit.rule for hit in decision.hits if hit.counts and hit.verdict == "ask"]
            self._open[decision.session, decision.event] = rules, event
            if len(self._open) > _MOST_OPEN:
                del self._open[next(iter(self._open))]
        elif event.get("type") == "approval" and not event.get("withdrawn") and (not recorded or recorded.resolves):
            rules, call = self._open.pop((decision.session, event["ask"]), ([], {}))
            for rule in rules:  # to change a call is to refuse it as it was
                is_approved = event["approved"] is True and event.get("args") is None
                answered = AnsweredCall(call["session"], call.get("args") or {}, is_approved)
                calls = self.answers[rule].setdefault(call["tool"], [])
                if len(calls) < _MOST_ANSWERS * (1 if answered.is_approved else 2):
                    calls.append(answered)


def tuned(file: Path, policy: Policy, records: RuleRecords) -> str:
    """The file's own content with the changes in it. A rule that it includes is changed by a patch."""
    written = parse(read_text(file, POLICY_BYTES), str(file)).value
    changes = {rule.name: found for rule in policy.rules if (found := _change(rule, policy, records))}
    proposals, count = [], len(changes)
    for entry in written.get("rules", []):
        change = changes.pop(name_of(entry) or "", Proposal({}, ""))
        proposals.append(Proposal(entry | change.rule, change.evidence))
    proposals += [Proposal({"name": name} | change.rule, change.evidence) for name, change in changes.items()]
    said = f"{counted(count, 'change')}, each marked CHANGED" if count else "no change"
    notes = [f"{counted(records.events, 'event')} suggest {said}. The comments of {file.name} are not repeated here."]
    idle = [rule.name for rule in policy.rules if rule.enabled and not _had_a_say(records.outcomes[rule.name])]
    if idle and records.events:
        notes.append(f"These rules never applied, so check their tools, scope and condition: {', '.join(idle)}.")
    settings = {key: value for key, value in written.items() if key != "rules"}
    if "include" in settings:  # so that it loads wherever it is saved
        included = settings["include"]
        settings["include"] = [name if name in STARTERS else str((file.parent / name).resolve()) for name in included]
    return as_yaml(notes, settings, proposals)


def _had_a_say(outcomes: Counter[str]) -> int:
    return outcomes.total() - outcomes["condition false"] - outcomes["skipped"]


def _change(rule: Rule, policy: Policy, records: RuleRecords) -> Proposal | None:
    if rule.mode == "shadow":
        outcomes = records.outcomes[rule.name]
        if _had_a_say(outcomes) == outcomes["passed"] >= _QUIET_FOR and not rule.kind.may_allow():
            evidence = f"CHANGED from shadow: it judged {outcomes['passed']:,} events, and objected to none."
            return Proposal({"mode": "enforce"}, evidence)
        return None
    if rule.why_not_exempt or rule.kind.ceiling():
        return None
    earlier = rule.written.get("skip_ask_when")
    conditions, calls, answers = [str(earlier)] * bool(earlier), 0, records.answers[rule.name]
    for tool, answered in sorted(answers.items()):
        known = policy.settings.tool(tool)
        command = known.subject[0] if known is not None and known.subject else None
        is_complete = len(answered) < 2 * _MOST_ANSWERS and is_nameable(tool)  # or a refusal may have been dropped
        for found in exceptions(tool, answered, command) if is_complete else ():
            if sum(len(each) + 6 for each in [*conditions, found.condition]) <= LONGEST:
                conditions, calls = [*conditions, found.condition], calls + found.calls
    if not calls:
        return None
    refused = sum(not call.is_approved for each in answers.values() for call in each)
    return Proposal(
        {"skip_ask_when": " || ".join(f"({each})" if len(conditions) > 1 else each for each in conditions)},
        f"CHANGED: people approved all {calls:,} answered calls that `skip_ask_when` covers. They refused "
        f"{counted(refused, 'other call')}. The rule asks about everything else, and denies what it denied.",
    )

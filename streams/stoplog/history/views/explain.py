"""One session's timeline and state, and what each rule made of one of its events."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from msgspec import Struct

from stoplog.history.audit.recompute import Claim, Recomputer, claim_in
from stoplog.history.log.pairs import pairs
from stoplog.history.log.parallel import Tick, ticking
from stoplog.history.log.recorded import RecordedOverrides, RecordedPolicies
from stoplog.history.log.source import Source
from stoplog.history.views.remembered import remembered, shown_read
from stoplog.history.views.replays import SessionReplay
from stoplog.history.views.showing import masked, summary
from stoplog.host.files import InputError
from stoplog.kernel import approvals
from stoplog.kernel.evaluation import Trail
from stoplog.kernel.rows import recurring_part
from stoplog.kernel.session import Session
from stoplog.policy.plan import layers
from stoplog.policy.policy import Policy
from stoplog.policy.rule import Rule
from stoplog.records.clock import stamp
from stoplog.records.decisions import Decision
from stoplog.records.intake import fields_of
from stoplog.records.log import DUPLICATE, Record
from stoplog.records.money import DOLLAR
from stoplog.records.placement import partition_of
from stoplog.rules.context import Subject
from stoplog.rules.reason import backticked
from stoplog.text.args import strings_in

_RuleOutcome = Literal["passed", "objected", "skipped", "not applicable"]
_MEANINGS: dict[str, tuple[_RuleOutcome, str]] = {
    "passed": ("passed", ""),
    "objected": ("objected", ""),
    "rewrote": ("passed", ""),
    "failed": ("objected", "It could not be evaluated."),
    "waived": ("passed", "Its ask was granted."),
    "allowed": ("passed", "It allowed the event, which skips the later rules of its layer."),
    "skipped": ("skipped", "An earlier rule of its layer allowed the event."),
    "condition false": ("not applicable", "Its `when` does not hold."),
}
_DONE = {
    None: "",
    "exemption": "waived by an exemption, ",
    "grant": "waived by a remembered grant, ",
    "saved": "waived since a save point can undo it, ",
}


class SessionStep(Struct, omit_defaults=True, tag="step"):
    """The verdict is the recorded one. `recomputed` says whether this engine reaches the same decision."""

    event: str | None
    offset: int
    action: str
    verdict: str
    recomputed: bool
    seq: int | None = None
    time: str | None = None
    reason: str | None = None
    resend: bool = False
    overrides: tuple[str, ...] = ()  # the ids of those that changed it


class RuleResult(Struct, omit_defaults=True, tag="rule"):
    rule: str
    kind: str
    mode: str
    result: _RuleOutcome
    why: str = ""


class State(Struct, tag="state"):
    session: str
    subject: dict[str, str]
    attached: tuple[str, ...]
    turns: int
    tool_calls: int
    tokens: int
    cost_usd: float
    unpriced_usage: bool
    held_calls: list[str]
    rules: dict[str, Any]
    memory: list[dict[str, Any]]


class Whole(Struct, tag="event"):
    """An event and its decision, uncut and masked. `matched` are pieces of its text that the rules objected to."""

    event: Any
    decision: dict[str, Any]
    matched: list[str]


class Explanation(Struct):
    """With an event named, the steps and the state end with it."""

    steps: list[SessionStep]
    state: State
    rules: list[RuleResult]
    facts: dict[str, Any] | None
    reads: list[dict[str, Any]]  # of memories, by that event
    subjects: list[Subject] = []  # all that the session has had
    whole: Whole | None = None
    later: list[SessionStep] = []
    grantable: dict[str, str] = {}  # what a standing grant for that event would cover, with the words for each
    project_path: str | None = None


def explain(
    source: Source,
    name: str,
    event_id: str | None,
    tick: Tick,
    later: int = 0,
    offset: int | None = None,
    earlier: int | None = None,
    replay: SessionReplay | None = None,
) -> Explanation:
    """`earlier` and `later` are how many steps before and after that event are wanted, by default all and none.

    `offset` tells apart two events with one id. With `replay`, the source starts where that has come to.
    """
    key, policies, replay = name.encode(errors="replace"), RecordedPolicies(source), replay or SessionReplay()
    found: Explanation | None = None
    steps = deque[Callable[[], SessionStep]](maxlen=None if earlier is None else earlier + 1)  # most are never shown
    overrides = RecordedOverrides(source.read("overrides", 0))
    recomputer = Recomputer(replay.rows, source.partitions, overrides, old_sessions=replay.old_sessions)
    for event, record, _, watermark in ticking(pairs(source, partition_of(key, source.partitions)), tick):
        if event is None or event.key != key:
            continue
        claim = (claim_in(record) if record else None) or Claim()
        is_it = found is None and event_id is not None and offset in (None, event.offset)
        is_it = is_it and (claim.event or fields_of(event.value).get("id")) == event_id
        policy, trail = policies.by_digest.get(claim.policy), Trail() if is_it else None
        replay.policy = claim.policy if policy else replay.policy
        answer, agreement = (
            recomputer.decide(policy, event, record, claim, watermark, trail)
            if policy and record
            else (None, "differs")
        )
        session = Session(replay.rows, recurring_part(name))
        replay.passed(event, record, session.head.subject)
        step = partial(_step, event, record, claim, agreement != "differs")
        found.later.append(step()) if found else steps.append(step)
        if trail is not None and event_id is not None:
            if answer is None or policy is None or record is None:
                raise InputError(
                    f"The event {backticked(event_id)} has no decision yet, or its policy is not recorded."
                )
            policy, fields = policy.of_project(session.head.project_path), fields_of(event.value)
            results = [_result(rule, policy, fields, session, answer.decision, trail) for rule in policy.rules]
            reads = {repr(read): shown_read(*read) for read in trail.memory_reads}
            state = _state(name, session, policy)
            found = Explanation([each() for each in steps], state, results, masked(claim.facts), list(reads.values()))
            found.whole = _whole(fields, record, trail)
            found.grantable, path = masked(trail.things), fields.get("project_path")
            found.project_path = masked(path) if type(path) is str else None
        if found is not None and len(found.later) >= later:
            break
    if not steps:
        raise InputError(f"There is no session {backticked(name)} in this history.")
    if found is None and event_id is not None:
        raise InputError(f"The session has no event {backticked(event_id)}.")
    if found is None:
        state = _state(name, Session(replay.rows, recurring_part(name)), policies.by_digest.get(replay.policy))
        found = Explanation([each() for each in steps], state, [], None, [])
    found.subjects = list(replay.subjects)
    return found


def _whole(fields: dict[str, Any], record: Record, trail: Trail) -> Whole:
    """Only what the masked event shows can be marked, so no mark gives a secret away."""
    event, decision = masked(fields), fields_of(record.value)
    texts = strings_in({name: value for name, value in event.items() if name not in ("tool", "id", "session")})
    text = "\0".join(texts)
    decision |= {
        name: masked(decision[name]) for name in ("reason", "hits", "obligations", "error") if name in decision
    }
    return Whole(event, decision, [piece for piece in dict.fromkeys(trail.matched) if piece.strip() and piece in text])


def _step(event: Record, record: Record | None, claim: Claim, recomputed: bool) -> SessionStep:
    fields = fields_of(event.value)
    said: dict[str, Any] = fields_of(record.value) if record else {"verdict": "pending"}
    step = SessionStep(
        said.get("event", fields.get("id")),
        event.offset,
        summary(fields, proven=said.get("proven")),
        str(said.get("verdict")),
        recomputed,
    )
    step.seq, step.time, step.reason = said.get("seq"), said.get("time"), masked(said.get("reason"))
    step.overrides = claim.overrides.applied if claim.overrides else ()
    step.resend = record is not None and record.header(DUPLICATE) is not None
    return step


def _state(name: str, session: Session, policy: Policy | None) -> State:
    head, spend = session.head, session.spend
    subject = {field: value for field in head.subject.__struct_fields__ if (value := getattr(head.subject, field))}
    held = [ask.id for ask in approvals.every_ask(session)]
    counts = head.turn, head.tool_calls, spend.tokens, spend.cost / DOLLAR
    rules = {rule.key: head.values[rule.key] for rule in (policy.rules if policy else ()) if rule.key in head.values}
    memory = remembered(policy, session) if policy else []
    return State(name, masked(subject), head.attached, *counts, spend.unpriced, masked(held), masked(rules), memory)


def _result(
    rule: Rule, policy: Policy, event: dict[str, Any], session: Session, decision: Decision, trail: Trail
) -> RuleResult:
    if rule.name not in trail:
        return RuleResult(
            rule.name, rule.kind_name, rule.mode, "not applicable", _why_not(rule, policy, event, session)
        )
    result, why = _MEANINGS[trail[rule.name]]
    hits = [hit for hit in decision.hits if hit.rule == rule.name]
    why = " ".join(f"{_DONE[hit.waived]}{hit.verdict.replace('allow', 'rewrite')}: {hit.reason}" for hit in hits) or why
    return RuleResult(rule.name, rule.kind_name, rule.mode, result, masked(why))


def _why_not(rule: Rule, policy: Policy, event: dict[str, Any], session: Session) -> str:
    subject, agents = session.head.subject, policy.settings.agents
    lists = [agents[name].guardrails for name in (subject.agent, event.get("subagent")) if name in list(agents)]
    if not rule.enabled:
        return "It is not enabled."
    if rule.expires is not None and session.head.clock > rule.expires:
        return f"It expired at {stamp(rule.expires)}."
    if not any(rule in layer for layer in layers([rule], subject.workspace, lists, session.head.attached)):
        return "It is for another workspace." if rule.scope == "workspace" else "No agent or event attached it."
    if event.get("type") not in (*rule.phases, "approval"):
        return f"It judges {', '.join(rule.phases)}."
    return "It is for other tools." if rule.tools is not None and "tool" in event else "No call was judged."

"""A first policy: the bounds that the agents have always kept, each tried on sessions that it did not learn from."""

from collections import Counter
from collections.abc import Iterator, Mapping

from stoplog.history.suggesting.habits import ENOUGH, Habits, is_nameable, is_risky, spread, whole, with_room
from stoplog.history.suggesting.proposals import Proposal, as_yaml, literal
from stoplog.history.suggesting.survey import Survey
from stoplog.history.trial.candidate import Candidate
from stoplog.policy.document import PolicyError
from stoplog.policy.policy import Policy
from stoplog.storage.local_rows import LocalRows
from stoplog.text.display import counted

_TRIED = 3  # one session in so many is kept from the first learning
_MOST_OBJECTIONS = 0.02  # of those sessions, and one more
_FEWEST_DAYS = 7
_IS_NAMED = "subject.principal != null"


def first_policy(survey: Survey) -> str:
    sessions, habits = survey.sessions, Habits()
    unseen = sessions[::_TRIED]
    for lines in (each for number, each in enumerate(sessions) if number % _TRIED):
        habits.learn(lines)
    early = _loadable([*_usual_tools(habits, habits.tools), *habits.rules()])
    objections = _objections(early, unseen)
    for lines in unseen:
        habits.learn(lines)
    tried, most = {each.rule["name"] for each in early}, 1 + _MOST_OBJECTIONS * len(unseen)
    learnt = _loadable([*_usual_tools(habits, survey.tools), *habits.rules()])
    kept = [
        _with_words(each, f"Learnt without {len(unseen):,} sessions, it objected to {objections[name]:,} of those.")
        for each in learnt
        if (name := each.rule["name"]) in tried and objections[name] <= most * (1 + name.startswith("usual-tools"))
    ]
    notes = [_basis(survey, len(sessions), len(learnt) - len(kept))]
    if survey.invalid:
        notes.append(f"Lines that are no valid events are left out: {survey.invalid:,}. `stoplog replay` says why.")
    if len(sessions) < 5 * ENOUGH:
        notes.append(f"This is too little history for most rules. They need {ENOUGH} to 30 sessions that use a tool.")
    proposals = [*kept, *_daily_limits(survey), *_risky_tools(survey)]
    stopped = _objections(proposals, sessions)
    finished = [
        _with_words(each, f"It would have stopped {stopped[each.rule['name']]:,} of {len(sessions):,} sessions.")
        for each in proposals
    ]
    return as_yaml(notes, {"version": 2}, [each._replace(rule=each.rule | {"mode": "shadow"}) for each in finished])


def _basis(survey: Survey, sessions: int, dropped: int) -> str:
    sample = f"a sample of {counted(sessions, 'session')}" if not survey.is_whole else counted(sessions, "session")
    left_out = f" Rules that were not borne out by other sessions are left out: {dropped:,}." * bool(dropped)
    return (
        f"Suggested from {counted(survey.events, 'event')}, by way of {sample}.{left_out} Every rule is in shadow, "
        "so it only records what it would do. Read each, and delete its `mode` to enforce it."
    )


def _with_words(proposal: Proposal, words: str) -> Proposal:
    return proposal._replace(evidence=f"{proposal.evidence} {words}")


def _policy_of(proposals: list[Proposal]) -> Policy:
    memory = {name: entry for each in proposals for name, entry in each.memory.items()}
    return Policy.from_mapping({"rules": [each.rule for each in proposals], "memory": memory})


def _loadable(proposals: list[Proposal]) -> list[Proposal]:
    """An argument may be named as a word of CEL, and a list may be too long for one condition."""
    found: dict[str, Proposal] = {}
    for each in proposals:
        try:
            _policy_of([each])
        except PolicyError:
            continue
        found.setdefault(each.rule["name"], each)
    return list(found.values())


def _objections(proposals: list[Proposal], sessions: list[list[bytes]]) -> Counter[str]:
    """For each rule, the sessions in which the engine itself finds that it objects."""
    found: Counter[str] = Counter()
    shadows = [each._replace(rule=each.rule | {"mode": "shadow"}) for each in proposals]
    with LocalRows() as rows:
        candidate = Candidate(_policy_of(shadows), rows)
        for lines in sessions if proposals else ():
            found.update({hit.rule for line in lines for hit in candidate.alone(line).decision.hits})
            rows.spill()
    return found


def _usual_tools(habits: Habits, tools: Mapping[str | None, Counter[str]]) -> Iterator[Proposal]:
    for agent, sessions in sorted(habits.agents.items(), key=lambda pair: pair[0] or ""):
        if sessions >= ENOUGH and (agent is None or is_nameable(agent)) and agent in tools:
            names = sorted(filter(is_nameable, tools[agent]))
            whose = f"subject.agent == {literal(agent)} && " * (len(tools) > 1 or agent is not None)
            rule = {"name": "usual-tools" + f"-of-{agent}" * bool(agent), "kind": "require_approval_for_tools"}
            yield Proposal(
                rule | {"when": f"{whose}!(tool in {literal(names)})", "params": {"tools": ["*"]}},
                f"In {counted(sessions, 'session')}, {agent or 'the agent'} used only these {len(names)} tools.",
            )


def _daily_limits(survey: Survey) -> Iterator[Proposal]:
    for unit, days in survey.days.items():
        totals = sorted(total / (1e6 if unit == "usd" else 1) for total in days.values() if total)
        if len(totals) < _FEWEST_DAYS:
            continue
        limit, name = whole(with_room(totals[-1], 3)), f"{unit}-per-day"
        evidence = spread(totals, "days of one user or agent", unit)
        if unit == "calls":
            params = {"that": f"calls_today() < {limit}", "reason": f"Today's {limit} tool calls are used up."}
            memory = {"calls_today": {"add": "1", "per": "principal", "within": "day", "when": _IS_NAMED}}
            yield Proposal({"name": name, "kind": "require", "when": _IS_NAMED, "params": params}, evidence, memory)
        elif unit == "usd":
            yield Proposal(
                {"name": name, "kind": "user_daily_cost_budget", "params": {"max_cost_usd": limit}}, evidence
            )
        else:
            yield Proposal({"name": name, "kind": "MaxTokensPerDay", "params": {"max": limit}}, evidence)


def _risky_tools(survey: Survey) -> Iterator[Proposal]:
    tools = sorted({tool for each in survey.tools.values() for tool in each if is_risky(tool) and is_nameable(tool)})
    if tools:
        yield Proposal(
            {"name": "risky-tools", "kind": "RequireApproval", "params": {"tools": tools}},
            "YOUR CHOICE. This is no habit: by their names, these tools send, pay, cancel or delete. "
            "Keep those that a person should approve each time.",
        )

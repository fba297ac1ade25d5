"""What an agent has always done in some sessions, as rules."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from stoplog.calls.tools import TOOLS
from stoplog.calls.words import words_in
from stoplog.history.suggesting.proposals import Proposal, is_choice, is_field, is_personal, literal
from stoplog.history.views.showing import masked
from stoplog.records.events import Request, ToolCall, ToolResult, Usage
from stoplog.records.intake import InvalidEvent, read_event
from stoplog.text.display import counted

ENOUGH = 10  # sessions, for most rules
_FOR_A_BOUND, _FOR_AN_ORDER, _FOR_CHOICES = 3, 5, 20
_SLIPS = 0.02  # the share of sessions that may break a habit, since agents do make mistakes
_MOST_CHOICES, _DEEPEST, _MOST_ARGUMENTS = 6, 3, 5_000

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])").findall
_IDENTIFIER = re.compile(r"(?=.*[\d@]|[A-Z]{5,}$)(?!\d{4}-\d\d-\d\d)[^\s/]{3,100}").fullmatch
_READING = set(_WORDS("get list find search read fetch lookup look query view show describe check retrieve"))
_RISKY = set(_WORDS("send pay cancel delete remove refund charge purchase buy book drop destroy publish deploy"))
_CHANGING = _RISKY | set(_WORDS("update modify create set add edit write exchange return change close move"))

_Argument = tuple[str, ...]  # its keys, with `*` for the items of a list


def _verb_of(tool: str) -> str:
    words = (word.lower() for word in _WORDS(tool.rpartition("__")[2]))
    return next((word for word in words if word in _READING or word in _CHANGING), "")


def is_risky(tool: str) -> bool:
    return _verb_of(tool) in _RISKY


def is_nameable(name: str) -> bool:
    """In a list of patterns, and with no secret in it."""
    return bool(name) and name.isprintable() and not set(name) & set("*?[\\") and masked(name) == name


def with_room(highest: float, times: float) -> float:
    """A round number, which also hides the value that was seen."""
    wanted = max(highest * times, 0.01)
    power = 10 ** math.floor(math.log10(wanted))
    return float(next(round(step * power, 2) for step in (1, 2, 5, 10) if step * power >= wanted))


def whole(number: float) -> float:
    return int(number) if number % 1 == 0 else number


class _Values:
    """Of one argument of one tool. The sets hold numbers of sessions."""

    def __init__(self) -> None:
        self.sessions: set[int] = set()
        self.unknown: set[int] = set()  # where a value came from nowhere
        self.types: set[type] = set()
        self.identifiers = self.count = 0
        self.lowest, self.highest = math.inf, -math.inf
        self.choices: dict[str, set[int]] | None = {}  # None once they are too many

    def add(self, session: int, value: Any, known: set[str]) -> None:
        self.sessions.add(session)
        self.types.add(type(value))
        self.count += 1
        if type(value) in (int, float):
            self.lowest, self.highest = min(self.lowest, value), max(self.highest, value)
        elif type(value) is str and _IDENTIFIER(value):
            self.identifiers += 1
        if type(value) in (str, int) and value != "" and not known.issuperset(words_in(value) or [" "]):
            self.unknown.add(session)
        if self.choices is not None:
            if value in self.choices or (len(self.choices) < _MOST_CHOICES and is_choice(value)):
                self.choices.setdefault(value, set()).add(session)
            else:
                self.choices = None


def _leaves(value: Any, path: _Argument) -> Iterator[tuple[_Argument, Any]]:
    if type(value) is dict and len(path) < _DEEPEST:
        for key, child in value.items():
            yield from _leaves(child, (*path, key))
    elif type(value) is list and len(path) < _DEEPEST:
        for child in value:
            yield from _leaves(child, (*path, "*"))
    elif value is not None and type(value) not in (dict, list):
        yield path, value


def _every(path: _Argument, test: str, owner: str = "args") -> str:
    """CEL that holds if each value at the path passes the test, in which `{0}` is the value. An absent one passes."""
    if not path:
        return test.replace("{0}", owner)
    if path[0] == "*":
        item = "each" if owner.startswith("args") else "inner"
        return f"{owner}.all({item}, {_every(path[1:], test, item)})"
    return f"!has({owner}.{path[0]}) || {owner}.{path[0]} == null || {_every(path[1:], test, f'{owner}.{path[0]}')}"


class Habits:
    def __init__(self) -> None:
        self.sessions = 0
        self.tools: dict[str | None, Counter[str]] = defaultdict(Counter)  # by agent, the sessions that call each
        self.agents: Counter[str | None] = Counter()  # their sessions
        self._values: dict[tuple[str, _Argument], _Values] = {}
        self._before: dict[str, list[frozenset[str]]] = defaultdict(list)  # the tools before its first call
        self._totals: dict[str, list[float]] = defaultdict(list)  # of each session

    def learn(self, lines: list[bytes]) -> None:
        self.sessions += 1
        known, called, agents, agent = set[str](), set[str](), set[tuple[str | None, str]](), None
        sent: dict[str | None, dict[str, Any]] = {}
        totals: dict[str, float] = defaultdict(float)
        for line in lines:
            try:
                event = read_event(line)[0]
            except InvalidEvent:
                continue
            agent = event.agent or agent
            if type(event) is Request:
                known.update(words_in(event.text))
            elif type(event) is ToolResult and not event.is_error:
                args = event.args or sent.get(event.call) or sent.get(event.tool, {})
                known.update(set(words_in(event.result)).difference(words_in(args)))
            elif type(event) is Usage:
                counts = event.input_tokens, event.output_tokens, event.cache_read_tokens, event.cache_write_tokens
                totals["usd"] += event.cost_usd or 0
                totals["tokens"] += sum(filter(None, counts))
            elif type(event) is ToolCall:
                sent[event.call or event.tool] = sent[event.tool] = event.args
                totals["calls"] += 1
                agents.add((agent, event.tool))
                self._learn_call(event, known, called)
        self.agents.update({name for name, _ in agents})
        for name, tool in agents:
            self.tools[name][tool] += 1
        for name, total in totals.items():
            self._totals[name] += [total] * bool(total)

    def _learn_call(self, call: ToolCall, known: set[str], called: set[str]) -> None:
        if call.tool not in called:
            self._before[call.tool].append(frozenset(called))
            called.add(call.tool)
        for path, value in () if call.tool in TOOLS else _leaves(call.args, ()):  # a starter knows coding tools better
            if (call.tool, path) in self._values or len(self._values) < _MOST_ARGUMENTS:
                self._values.setdefault((call.tool, path), _Values()).add(self.sessions, value, known)

    def rules(self) -> Iterator[Proposal]:
        usable = {
            (tool, path): values
            for (tool, path), values in sorted(self._values.items())
            if is_nameable(tool) and all(key == "*" or is_field(key) for key in path)
        }
        yield from _known_values(usable)
        for (tool, path), values in usable.items():
            yield from _bound(tool, path, values)
        yield from self._orders()
        yield from self._limits()

    def _orders(self) -> Iterator[Proposal]:
        names = sorted(filter(is_nameable, self._before))
        reading = [tool for tool in names if _verb_of(tool) in _READING]
        after_any: dict[str, int] = {}
        for tool in (each for each in names if _verb_of(each) in _CHANGING):
            before = self._before[tool]
            always = [each for each in reading if all(each in earlier for earlier in before)]
            if always and len(before) >= _FOR_CHOICES:
                first = max(always, key=lambda each: len(set(_WORDS(each)) & set(_WORDS(tool))))
                params = {"tools": [first, tool], "require": True, "action": "ask"}
                rule = {"name": f"look-before-{tool}", "kind": "BlockToolSequence", "params": params}
                yield Proposal(rule, f"In all {len(before):,} sessions that called {tool}, {first} came before it.")
            if sum(earlier.isdisjoint(reading) for earlier in before) <= _SLIPS * len(before):
                after_any[tool] = len(before)
        if sum(after_any.values()) >= _FOR_AN_ORDER:
            that = f"state.path.tools.exists(each, each in {literal(reading)})"
            params = {"tools": list(after_any), "that": that, "action": "ask"}
            params["reason"] = "This call changes something, and nothing has been looked up first."
            evidence = f"Sessions began to use these tools {sum(after_any.values()):,} times, after a look-up."
            yield Proposal({"name": "look-before-change", "kind": "require", "params": params}, evidence)

    def _limits(self) -> Iterator[Proposal]:
        kinds = {
            "calls": ("max_tool_calls_per_session", "limit"),
            "usd": ("cost_budget", "max_cost_usd"),
            "tokens": ("token_budget", "max_total_tokens"),
        }
        for unit, (kind, parameter) in kinds.items():
            if len(totals := sorted(self._totals[unit])) >= ENOUGH:
                params = {parameter: whole(with_room(totals[-1], 3))}
                rule = {"name": f"{unit}-per-session", "kind": kind, "params": params}
                yield Proposal(rule, spread(totals, "sessions", unit))


def spread(totals: list[float], of: str, unit: str) -> str:
    """`totals` are sorted."""
    marks = totals[len(totals) // 2], totals[-1]
    median, highest = (f"${each:,.2f}" if unit == "usd" else f"{each:,.0f} {unit}" for each in marks)
    return f"Over {len(totals):,} {of}, the median was {median} and the highest {highest}."


def _known_values(usable: dict[tuple[str, _Argument], _Values]) -> Iterator[Proposal]:
    """An argument of one name is judged over all its tools, so that a rare tool gains from the others' examples."""
    by_path: dict[_Argument, dict[str, _Values]] = defaultdict(dict)
    for (tool, path), values in usable.items():
        is_identifier = values.identifiers >= 0.9 * values.count or (values.types == {int} and path[-1].endswith("id"))
        if is_identifier and len(values.unknown) <= _SLIPS * len(values.sessions):
            by_path[path][tool] = values
    for path, tools in sorted(by_path.items()):
        sessions = set[int]().union(*(each.sessions for each in tools.values()))
        slips = set[int]().union(*(each.unknown for each in tools.values()))
        if len(sessions) >= _FOR_AN_ORDER:
            dotted = ".".join(path)
            params = {"tools": list(tools), "args": [dotted], "from": ["user", "*"]}
            evidence = (
                f"In {len(sessions - slips):,} of {len(sessions):,} sessions, the user or a result gave {dotted}."
            )
            yield Proposal(
                {"name": f"known-{dotted.replace('.*', '[]')}", "kind": "known_values", "params": params}, evidence
            )


def _bound(tool: str, path: _Argument, values: _Values) -> Iterator[Proposal]:
    dotted, sessions = ".".join(path).replace(".*", "[]"), len(values.sessions)
    if is_personal(".".join(key for key in path if key != "*")) and values.types == {str}:
        return
    choices = values.choices or {}
    if values.types <= {int, float} and sessions >= _FOR_A_BOUND and not is_personal(path[-1]):
        top = whole(with_room(max(values.highest, -values.lowest, 1), 3 if sessions >= ENOUGH else 10))
        bottom = 0 if values.lowest >= 0 else -top
        test, words = f"({{0}} >= {bottom} && {{0}} <= {top})", f"between {bottom} and {top}"
    elif choices and sessions >= _FOR_CHOICES and min(map(len, choices.values())) >= _FOR_A_BOUND:
        test, words = f"{{0}} in {literal(sorted(choices))}", f"one of {', '.join(sorted(choices))}"
    else:
        return
    params = {"tools": [tool], "that": _every(path, test), "action": "ask", "reason": f"{dotted} is usually {words}."}
    evidence = (
        f"In {counted(values.count, 'call')} of {tool} in {counted(sessions, 'session')}, {dotted} stayed {words}."
    )
    yield Proposal({"name": f"usual-{tool}-{dotted}", "kind": "require", "params": params}, evidence)

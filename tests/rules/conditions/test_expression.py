"""The kind `expression`: CEL whose one variable is `event`."""

import logging
import random

import cel
import pytest

from stoplog import Guard, Policy, PolicyError
from stoplog.rules.custom import expression


def policy(source, phases=("tool_call",), on_false="deny"):
    rule = {"kind": "expression", "phases": list(phases), "params": {"expression": source, "on_false": on_false}}
    return Policy.from_mapping({"rules": [rule]})


def decide(source, **args):
    """`IN` stands for the arguments."""
    guard = Guard(policy(source.replace("IN", "event.tool.input")))
    return guard.check({"session": "s", "type": "tool_call", "tool": "t", "args": args})


@pytest.mark.parametrize(
    "source",
    [
        "size('héllo') == 5 && IN.text.size() == 2 && size(b'\\xff') == 1",
        "IN.map.map(k, k) == ['a', 'b', 'c', 'd', 'e', 'f']",
        "[0, 1].exists(n, 1 / n == 1) && ![0, 2].all(n, 2 / n == 2)",
        "[1, 2, 3].map(n, n > 1, n * 2) == [4, 6] && [1, 2].exists_one(n, n == 2)",
        "[1, 2, 3].filter(n, n > 1).all(n, n >= 2)",
        "[{'x': 1}].all(event, event.x == 1) && [1].all(int, int == 1) && event.phase == 'tool_call'",
        "matches('a1', r'^a\\d$') && !'a١'.matches(r'\\d') && 'a'.matches('A' + '|a')",
        "bool('true') && !bool(false) && string(true) == 'true' && string(1) == '1'",
        "int(timestamp('1970-01-01T00:01:00Z')) == 60 && timestamp(60).getMinutes() == 1",
        "timestamp('2026-01-01T00:00:00+02:00').getHours() == 22",
        "type(IN.text) == string && type(IN.none) == null_type",
        "event['tool']['input'][\"te\\x78t\"] == (event.tool).input.text && .event.phase != ''",
        "event['to' + 'ol'].name == 't' && !('text' in event) && size(event.state) == 3",
        "has(IN.none) && !has(IN.other) && !has(event.text) && !has(event.model) && !has(event.model.id)",
        "IN.other == 1 || true",
        "true // event.nothing, 'unclosed\n && '''it's // event.x''' != \"\"",
        "IN.huge > 1",
        "+".join("1" * 127) + " > 0",
        "(" * 90 + "true" + ")" * 90,
        "[" * 90 + "]" * 90 + " != []",
    ],
)
def test_true(source):
    decision = decide(source, text="éé", none=None, huge=2**64 - 1, map=dict.fromkeys("fcadbe", 0))
    assert (decision.verdict, decision.error) == ("allow", None)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("IN.other == 1", "`event.tool.input.other` is absent"),
        ("has(IN.other.deeper)", "`event.tool.input.other` is absent"),
        ("[1].all(n, IN.other == n)", "`event.tool.input.other` is absent"),
        ("IN.text", "not a boolean"),
        ("[1].all(n, n)", "not a boolean"),
        ("IN.text.all(c, true)", "neither a list nor a map"),
        ("size(1) == 1", "wrong type"),
        ("IN.text.matches(1)", "wrong type"),
        ("int(IN.text) == 1", "cannot read"),
        ("bool(IN.text)", "cannot read"),
        ("bool(1)", "wrong type"),
        ("{'a': 1}[IN.text] == 1", "is absent"),
        ("1 / 0 == 1", "divides by zero"),
        ("9223372036854775807 + 1 > 0", "overflows"),
        ("'a'.matches(IN.text)", "cannot read"),
        ("'a'.matches(IN.large)", "cannot read"),
        ("'a'.matches(IN.long)", "cannot read"),
    ],
)
def test_failures_name_the_cause_and_nothing_of_the_event(source, words, caplog):
    decision = decide(source, text="hunter2(", long="a" * 4097, large=r"\pL{400}")
    assert (decision.verdict, decision.error.code) == ("deny", "rule_failed")
    assert words in decision.reason
    assert "hunter2" not in decision.reason + caplog.text


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (" ", "the expression is blank"),
        ("1 +", "not valid CEL at 1:4"),
        ("event.?text", "not valid CEL"),
        ("evnt.text == ''", "unknown variable `evnt`; the nearest valid name is `event`"),
        ("[1].all(n, true) && n == 1", "unknown variable `n`"),
        ("_0", "unknown variable `_0`"),
        ("has(event.txt)", "unknown field of `event` `txt`; the nearest valid name is `text`"),
        ("(event)[('txt')] == ''", "unknown field of `event` `txt`"),
        ("optional.of(1).hasValue()", "unknown method `hasValue`"),
        ("[1].existsOne(n, true)", "the nearest valid name is `exists_one`"),
        ("_size('a') == 1", "unknown function or memory `_size`"),
        ("{}.all(k, v, true)", "`all` takes a variable's name"),
        ("timestamp(0).getHours('Europe/Paris') == 1", "takes no time zone"),
        ("event.text.matches('(?=a)')", "linear time"),
        ("event.Text{a: 1} == 1", "no message types"),
        ("+".join("1" * 128) + " > 0", "more than 128 levels deep"),
        ("!" * 4000 + "true", "more than 128 levels deep"),
        ("(" * 2000 + "true" + ")" * 2000, "too many brackets"),
    ],
    ids=lambda value: value[:40],
)
def test_refusals(source, words):
    with pytest.raises(PolicyError) as refused:
        policy(source)
    assert words in str(refused.value)


def test_only_a_tool_call_can_ask():
    with pytest.raises(PolicyError, match=r"`ask` needs `phases: \[tool_call\]`"):
        policy("true", ["request"], "ask")


@pytest.mark.parametrize(
    "source",
    [
        "size(['" + "x" * 99 + "']" + ".map(a, a + a)" * 60 + ") > 0",
        "[1]" + ".map(a, [a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a])" * 30 + ".all(a, a == a)",
        "IN.rows.exists(row, row + 1 in IN.rows)",
        "size(" + " + ".join(["IN.text"] * 100) + ") > 0",
        "IN.text.matches(IN.pattern)",
        "IN.text.matches(IN.short)",
        "IN.text.matches('a.{0,1000}c')",
        "IN.patterns.exists(pattern, 'a'.matches(pattern))",
    ],
    ids=lambda source: source[:40],
)
def test_runaway_work_fails(source):
    patterns = {"pattern": "x?" * 2_000, "short": "a[ab]{999}c", "patterns": [f"x{n}" for n in range(1_000)]}
    decision = decide(source, rows=[0] * 20_000, text="x" * 1_000_000, **patterns)
    assert "more than 1,000,000 steps" in decision.reason


def test_a_long_list_is_within_the_limit():
    decision = decide("size(IN.rows.filter(row, row >= IN.least)) == 19999", rows=list(range(20_000)), least=1)
    assert (decision.verdict, decision.error) == ("allow", None)


def test_a_slow_run_is_logged_and_stands(monkeypatch, caplog):
    monkeypatch.setattr(expression, "SLOW_SECONDS", -1)
    with caplog.at_level(logging.WARNING):
        assert decide("1 < 2").verdict == "allow"
    assert "The expression `1 < 2` ran for" in caplog.text


def test_a_null_result_is_a_value_and_missing_args_are_empty():
    guard = Guard(policy("event.result == null && event.tool.input == {}", ["tool_result"]))
    decision = guard.check({"session": "s", "type": "tool_result", "tool": "t", "result": None})
    assert (decision.verdict, decision.error) == ("allow", None)


EVENT = {"n": 2, "s": "ab", "l": [1, 2, 3], "m": {"k": 1.5, "t": True}}
FORMS = {
    "B": "true|event.m.t|event.none|!(B)|(B)|B && B|B || B|N < N|N == N|N in L|has(event.m.k)|has(event.m.z)"
    "|S.startsWith(S)|(B ? B : B)|L.all(x, x < 3)|L.exists_one(x, x == event.n)|'k' in event.m".replace("||", "¦"),
    "N": "1|0x2|event.n|event['n']|N + N|N * N|N - N|-(N)|N / N|size(L)|S.size()|L[0]|(B ? N : N)|{'a': N}.a",
    "S": "'a'|\"b\\\"\"|r'\\'|event.s|(S + S)|string(N)",
    "L": "event.l|[N, N,]|(L + L)|L.map(x, x * event.n)|L.filter(x, x > 1)",
}


def generated(chance, symbol, depth):
    forms = FORMS[symbol].split("|")
    form = chance.choice(forms if depth else forms[:1] + [form for form in forms if form.islower()])
    return "".join(generated(chance, c, depth - 1) if c in FORMS else c for c in form).replace("¦", "||")


def test_it_agrees_with_the_library():
    chance = random.Random(9)
    outcomes = set()
    for _ in range(300):
        source = generated(chance, "B", 4)
        try:
            expected = cel.evaluate(source, {"event": EVENT})
        except (LookupError, ArithmeticError, TypeError):
            expected = None
        decision = decide(source.replace("event", "IN"), **EVENT)
        found = None if decision.error else decision.verdict == "allow"
        assert found is expected, source
        outcomes.add(found)
    assert outcomes == {True, False, None}

"""CEL with plain variables: beside the library where both define a result, and its own words where it fails."""

import json
import random

import cel
import pytest

from stoplog import Guard, Policy, PolicyError
from tests.commands import call

ARGS = {"n": 7, "s": "héllo", "list": [3, 1, 2], "map": {"a": 1}, "yes": True, "half": 0.5}


def decision(that, reason="", **args):
    policy = Policy.from_mapping({"rules": [{"kind": "require", "params": {"that": that, "reason": reason}}]})
    return Guard(policy).check(call("s", **ARGS | args))


def drawn(chance, kind, depth):
    forms = {
        "int": [
            "args.n",
            "-3",
            "2",
            "({int} + {int})",
            "({int} - {int})",
            "({int} * {int})",
            "({int} / 2)",
            "({int} % 3)",
            "size({list})",
            "({bool} ? {int} : {int})",
            "args.map['a']",
            "int(2.9)",
            "-({int})",
        ],
        "list": [
            "args.list",
            "[]",
            "[1, 2]",
            "({list} + [{int}])",
            "{list}.map(x, x * {int})",
            "{list}.filter(x, x > {int})",
        ],
        "bool": [
            "args.yes",
            "false",
            "has(args.map.b)",
            "({int} < {int})",
            "({list} == {list})",
            "({int} in {list})",
            "!({bool})",
            "({bool} && {bool})",
            "({bool} || {bool})",
            "{list}.all(x, {list}.exists(y, x >= y))",
            "{list}.exists_one(x, x == {int})",
            "(string({int}) + args.s).contains('1h')",
            "({int} >= args.half)",
        ],
    }[kind]
    form = chance.choice(forms if depth else forms[:3])
    for inner in ("int", "list", "bool"):
        while f"{{{inner}}}" in form:
            form = form.replace(f"{{{inner}}}", drawn(chance, inner, depth - 1), 1)
    return form


def test_it_agrees_with_the_library():
    chance = random.Random(0)
    for _ in range(400):
        source = drawn(chance, chance.choice(["int", "list", "bool"]), 3)
        assert json.loads(decision("false", f"{{ {source} }}").reason) == cel.evaluate(source, {"args": ARGS}), source


@pytest.mark.parametrize(
    "that",
    [
        "args.n + args.half == 7.5 && 0.1 + 0.2 <= 0.3 && sum([0.1, 0.2]) == 0.3 && round(2.675, 2) == 2.68",
        "args.absent == 1 || true",
        "!has(args.no) && subject.user == null && !has(subject.user) && labels == {}",
        "timestamp('2026-03-01T23:00:00-05:00').getDate() == 2 && now - duration('1h30m') < now",
        "request.tool_args.n == 7 && !('x' in state.path.tools) && size(findings.pii) == 0 && seq == 1",
        "'ÀB'.lowerAscii() == 'Àb' && type(args.s) == string && args.s.matches('^h.l') && 1 != true",
    ],
)
def test_what_holds(that):
    assert decision(that).verdict == "allow"


@pytest.mark.parametrize(
    ("that", "cause"),
    [
        ("args.amount > 1", "`args.amount` is absent"),
        ("true && args.secret + 1 > 1", "`args.secret + 1` meets a value of the wrong type"),
        ("int(args.secret) > 1", "`int(args.secret)` meets a value that it cannot read"),
        ("args.map[args.secret] > 1", "`args.map[args.secret]` is absent"),
        ("args.n / 0 > 1", "`args.n / 0` divides by zero"),
        ("args.secret", "`args.secret` is not a boolean"),
        ("args.long.all(a, args.long.all(b, a + b >= 0)) || true", "more than 1,000,000 steps"),
    ],
)
def test_a_failure_names_the_part_and_no_value(that, cause):
    found = decision(that, secret="hunter2", long=list(range(2_000)))
    assert (found.verdict, found.error.code) == ("deny", "rule_failed")
    assert cause in found.reason and "hunter2" not in found.reason


@pytest.mark.parametrize(
    ("that", "problem"),
    [
        ("true &&\n  arg.n > 1", "at 2:3: unknown variable `arg`; the nearest valid name is `args`"),
        ("subject.usr == 'a'", "at 1:1: unknown signal `subject.usr`; the nearest valid name is `subject.user`"),
        ("args.s.startWith('a')", "at 1:8: unknown method `startWith`; the nearest valid name is `startsWith`"),
        ("size(1, 2) > 0", "`size` takes 1 argument(s), not 2"),
        ("args.s.matches('(')", "at 1:16: not a valid RE2 regex"),
        ("args.n >", "not valid CEL at 1:9"),
    ],
)
def test_a_mistake_is_found_at_load(that, problem):
    with pytest.raises(PolicyError) as refused:
        decision(that)
    assert problem in str(refused.value)


def test_a_reason_prints_values():
    assert decision("false", "{{{args.n + 1.0}}} {args.nope} {args.s} { {'a': '}'}['a'] }").reason == "{8} ? héllo }"


def outcomes(source, version):
    """Of a condition on the arguments `A`, in `require` and in `expression`."""
    require = {"kind": "require", "params": {"that": source.replace("A.", "args.")}}
    params = {"expression": source.replace("A.", "event.tool.input."), "on_false": "deny"}
    for rule in (require, {"kind": "expression", "phases": ["tool_call"], "params": params}):
        found = Guard(Policy.from_mapping({"version": version, "rules": [rule]})).check(call("s", none=None))
        yield "fails" if found.error else found.verdict == "allow"


@pytest.mark.parametrize(
    ("source", "meaning", "in_version_1"),
    [
        ("0.1 + 0.2 <= 0.3", True, [True, False]),
        ("0.3 / 0.1 == 3.0", True, [False, False]),
        ("5 * 1.2 == 6.0", True, [True, "fails"]),
        ("has(A.none)", True, [False, True]),
        ("has(A.absent.deeper)", "fails", [False, "fails"]),
        ("string(A.none) == 'null'", "fails", [True, "fails"]),
        ("int('1_000') == 1000", "fails", [True, "fails"]),
        ("double(' 1') == 1.0", "fails", [True, "fails"]),
        ("uint(-1) < 0", "fails", [True, "fails"]),
    ],
)
def test_both_kinds_mean_the_same_and_version_1_keeps_its_own(source, meaning, in_version_1):
    assert list(outcomes(source, 2)) == [meaning, meaning]
    assert list(outcomes(source, 1)) == in_version_1


@pytest.mark.parametrize(("version", "verdict"), [(1, "allow"), (2, "deny")])
def test_a_version_holds_in_a_when_a_memory_and_a_kind_inside_a_tree(version, verdict):
    inner = {"kind": "require", "params": {"that": "!has(args.none)"}}
    memory = {"seen": {"keep": "has(args.none)"}}
    for rule in (
        {"kind": "BlockTool", "params": {"tools": ["*"]}, "when": "has(args.none)"},
        {"kind": "BlockTool", "params": {"tools": ["*"]}, "when": inner},
        {"kind": "require", "params": {"that": "seen() != true"}},
    ):
        guard = Guard(Policy.from_mapping({"version": version, "memory": memory, "rules": [rule]}))
        assert [guard.check(call("s", none=None)).verdict for _ in range(2)][-1] == verdict

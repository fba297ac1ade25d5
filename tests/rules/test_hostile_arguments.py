"""No regex, name pattern or argument can stall or crash a decision. A stall shows as the runner's timeout."""

import random

import pytest

from stoplog import Guard, Policy, PolicyError
from stoplog.text.regex import compile_regex
from stoplog.text.regex_width import width


def conditional(signal, op, value):
    return "Conditional", {"when": {"signal": signal, "op": op, "value": value}, "then": {"action": "deny"}}


def uses(pattern):
    """Every rule that takes a regex, on the list `v`."""
    cel = f"event.tool.input.v.all(text, !text.matches(r'{pattern}'))"
    matchers = [{"arg": "v", "pattern": pattern}]
    return [
        ("BlockToolArgMatch", {"matchers": [{"pattern": pattern}]}),
        ("RequireApproval", {"matchers": matchers}),
        ("RedactToolArg", {"matchers": matchers}),
        ("ConstrainToolArgs", {"constraints": [{"arg": "v", "op": "match", "value": pattern}]}),
        conditional("request.tool_args.v.*", "match", pattern),
        ("expression", {"expression": cel, "on_false": "deny"}),
    ]


def guard(*rules):
    written = [
        {"name": f"r{n}", "kind": kind, "params": params, "phases": ["tool_call"]}
        for n, (kind, params) in enumerate(rules)
    ]
    checker = Guard(Policy.from_mapping({"rules": written}))
    return lambda tool="t", **args: checker.check({"session": "s", "type": "tool_call", "tool": tool, "args": args})


@pytest.mark.parametrize("pattern", ["(a+)+$", "(a|aa)+b", "(.*a){3}b", "(a*)*b"])
def test_patterns_that_make_a_backtracker_explode_are_answered(pattern):
    decision = guard(*uses(pattern))(v=["a" * 1_000_000 + "!"])
    assert (decision.error, [hit.kind for hit in decision.hits]) == (None, ["ConstrainToolArgs"])


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (r"(a)\1", "linear time"),
        ("(?<!a)b", "linear time"),
        ("(a{1000}){1000}", "not a valid RE2 regex"),
        ("(" * 1_500, "not a valid RE2 regex"),
        ("[z-a]", "not a valid RE2 regex"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_pattern_is_refused_wherever_it_stands(pattern, words):
    for rule in uses(pattern):
        with pytest.raises(PolicyError, match=words):
            guard(rule)


@pytest.mark.parametrize("rule", uses("a.{0,1000}c"), ids=lambda rule: rule[0])
@pytest.mark.parametrize("pieces", [1, 600])
def test_a_wide_pattern_fails_on_much_text_however_it_is_split(rule, pieces):
    check = guard(rule)
    assert check(v=["b" * 1_000]).error is None
    decision = check(v=[str(n).ljust(600_000 // pieces, "b") for n in range(pieces)])
    assert (decision.verdict, decision.error.code) == ("deny", "rule_failed")


def test_a_long_list_of_words_searches_the_largest_event():
    pattern = rf"(?i)\b({'|'.join(f'project{n}x' for n in range(2_000))})\b"
    decision = guard(uses(pattern)[0])(v="b" * 4_000_000 + " Project1999x")
    assert (decision.verdict, decision.error) == ("deny", None)


@pytest.mark.parametrize(
    ("pattern", "places"),
    [
        ("one|two|three", 1),
        (r"\w+@\w+", 3),
        ("a[ab]{999}c", 1_001),
        ("(?:ab|c){10,}", 30),
        ("(?P<n>.{2,5}){4}", 20),
        ("a.{9}|b.{9}", 20),
        (r"[]{9}|(]\{9}\Q.{9}\E", 3),
        (r"\p{Greek}\x{100}[[:alpha:]]", 3),
        ("a" * 300, 300),
    ],
)
def test_width(pattern, places):
    assert width(pattern) == places


def test_any_pattern_is_refused_or_runs():
    chance, accepted = random.Random(5), 0
    pieces = [*"()[]{}*+?|.^$aé-\\\n", "(?:", "(?i)", "[^", "{2}", "{0,3}", r"\Q", r"\E", r"\C", r"\pL", r"\b"]
    for _ in range(3_000):
        try:
            regex = compile_regex("".join(chance.choices(pieces, k=chance.randint(1, 7))))
        except ValueError:
            continue
        accepted += 1
        assert regex.search("aé{") or not regex.fullmatch("aé{")
    assert accepted > 500


@pytest.mark.parametrize(
    ("pattern", "replacement", "words"),
    [("a.*b|a", "x", "matches too often"), ("a", "x" * 1_000, "too large")],
    ids=["a scan to the end for each match", "growth"],
)
def test_a_runaway_redaction_denies(pattern, replacement, words):
    # The second half is never reached, and only makes each match look dear.
    text = "a" * 5_000 + "\n" + "c" * 1_000_000
    decision = guard(("RedactToolArg", {"pattern": pattern, "replacement": replacement}))(v=text)
    assert (decision.verdict, decision.obligations) == ("deny", None)
    assert words in decision.reason


def test_a_chain_of_redactions_cannot_grow_without_end():
    decision = guard(*[("RedactToolArg", {"pattern": "a+", "replacement": ("a" * 99 + " ") * 50})] * 8)(v="a")
    assert (decision.verdict, decision.error.code) == ("deny", "rule_failed")


def test_a_match_that_cuts_a_character_leaves_valid_text():
    assert guard(("RedactToolArg", {"pattern": r"^\C", "replacement": ""}))(v="é!").obligations == {"args": {"v": "�!"}}


def test_a_name_pattern_of_many_stars_does_not_backtrack():
    check = guard(("BlockTool", {"tools": ["*a" * 100 + "*b*"]}))
    assert [check("a" * 250).verdict, check("a" * 250 + "b").verdict] == ["allow", "deny"]


def nested(depth):
    return [nested(depth - 1)] if depth else "x"


ODD = [None, True, "", "\0", -0.5, 1e308, 5e-324, -(2**63), 2**64, {}, {"": {"*": None}}, [None], nested(60)]
ODD += ["0000-00-00", "9999-12-31T23:59:59-23:59", "٢٠٢٦-٠١-٠١", "2026-01-01T00:00:00"]


@pytest.mark.parametrize(
    ("op", "value"),
    [("match", "ok"), ("in", [1]), ("prefix", "ok"), ("suffix", "ok"), ("range", [1, 2]), ("within_days", 1)],
)
@pytest.mark.parametrize("arg", ["v", "v.*", "v.*.w"])
def test_an_unexpected_value_never_meets_a_constraint(op, value, arg):
    check = guard(("ConstrainToolArgs", {"constraints": [{"arg": arg, "op": op, "value": value}]}))
    assert {(found.verdict, found.error) for found in (check(v=odd) for odd in ODD)} == {("deny", None)}


def test_no_value_breaks_a_baseline_or_a_redaction():
    check = guard(("ToolArgOutlier", {"min_samples": len(ODD)}), ("RedactToolArg", {"arg": "v.*", "pattern": "x|5"}))
    assert {(found.verdict, found.error) for found in (check(v=odd) for odd in ODD * 2)} == {("allow", None)}

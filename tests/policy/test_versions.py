"""Version 1 keeps its meaning and its digests, and version 2 refuses what is ambiguous."""

import json
import pickle

import pytest

from stoplog import Guard, Policy, PolicyError
from stoplog.policy.reference import reference_page
from tests.commands import call
from tests.stored.old_defaults import BEGINNINGS, ENDS, RULES, SETTINGS, VERDICTS

FIRST = {"rules": RULES} | SETTINGS
SECOND = FIRST | {"memory": {"paid": SETTINGS["memory"]["paid"] | {"per": "session"}}}


def verdicts(policy):
    guard = Guard(policy)
    for event in BEGINNINGS:
        guard.check(event)
    return {event["session"]: guard.check(event).verdict for event in ENDS}


def loaded(folder, **files):
    for name, value in files.items():
        (folder / f"{name}.yaml").write_text(value if isinstance(value, str) else json.dumps(value))
    return Policy.load(folder / "main.yaml")


def refusal(folder, **files):
    with pytest.raises(PolicyError) as error:
        loaded(folder, **files)
    return str(error.value).replace(f"{folder}/", "")


def rule_named(policy, name):
    return next(rule for rule in policy.rules if rule.name == name)


def test_each_way_to_say_version_1_keeps_every_old_default(tmp_path):
    stored = Policy.from_stored(FIRST)
    included = loaded(tmp_path, main={"include": ["./old.yaml"]}, old=FIRST | {"version": 1})
    for policy in (stored, Policy.from_mapping(stored.written), included, Policy.from_stored(included.stored)):
        assert verdicts(policy) == verdicts(pickle.loads(pickle.dumps(policy))) == VERDICTS[1]
    assert pickle.loads(pickle.dumps(stored)).digest == stored.digest


def test_a_file_with_no_version_has_the_new_defaults_wherever_it_is_included(tmp_path):
    included = loaded(tmp_path, main={"version": 1, "include": ["./new.yaml"]}, new=SECOND)
    plain = Policy.from_mapping(SECOND)
    assert verdicts(plain) == verdicts(included) == verdicts(Policy.from_stored(plain.stored)) == VERDICTS[2]
    assert plain.digest == Policy.from_mapping(SECOND | {"version": 2}).digest != Policy.from_stored(SECOND).digest


@pytest.mark.parametrize("version, verdict", [(1, "deny"), (2, "allow")])
def test_a_kind_is_translated_in_every_form(version, verdict):
    kind, params = "BlockForbiddenPaths", {"patterns": [".env"]}
    tree = {"any": [{"not": {"not": {"kind": kind, "params": params}}}]}
    for rule in (
        {"kind": kind, "payload": params},
        {"rule": {"kind": "builtin", "builtin": kind, "params": params}},
        {"kind": "BlockTool", "params": {"tools": ["*"]}, "when": tree},
        {"kind": "Conditional", "params": {"when": tree, "then": {"action": "deny"}}},
    ):
        guard = Guard(Policy.from_mapping({"version": version, "rules": [rule]}))
        assert guard.check(call("s", "Bash", command="echo .env")).verdict == verdict, rule


CLIMBING = call("s", "x", path="/safe/../etc")
PREFIX = {"op": "prefix", "value": "/safe/"}
WRITES = {"signal": "request.capabilities", "op": "contains", "value": "fs.write"}


@pytest.mark.parametrize(
    "kind, params, event, expected",
    [
        ("ConstrainToolArgs", {"constraints": [{"arg": "path"} | PREFIX]}, CLIMBING, ["allow", "deny"]),
        ("require", {"that": 'args.path.startsWith("/safe/")'}, CLIMBING, ["allow", "deny"]),
        (
            "Conditional",
            {"when": {"not": {"signal": "request.tool_args.path"} | PREFIX}, "then": {"action": "deny"}},
            CLIMBING,
            ["allow", "deny"],
        ),
        ("Conditional", {"when": WRITES, "then": {"action": "deny"}}, call("s", "write_file"), ["allow", "deny"]),
        ("require", {"that": '!("fs.write" in request.capabilities)'}, call("s", "write_file"), ["allow", "deny"]),
        ("DenyCapability", {"capabilities": ["fs"]}, call("s", "x"), ["allow", "ask"]),
        ("AllowCapabilities", {"capabilities": ["fs"]}, call("s", "write_file"), ["deny", "allow"]),
        ("github_policy", {"write_repos": ["a/b"]}, call("s", "Bash", command="git push h.io:a/b"), ["allow", "ask"]),
        ("BlockUnicodeTricks", {}, call("s", "x", text="see \u200bthis"), ["deny", "allow"]),
    ],
)
def test_version_1_keeps_what_it_knew_of_paths_tools_and_hosts(kind, params, event, expected):
    policies = ({"version": version, "rules": [{"kind": kind, "params": params}]} for version in (1, 2))
    assert [Guard(Policy.from_mapping(each)).check(event).verdict for each in policies] == expected


@pytest.mark.parametrize("version", ["3", "true", "'1'"])
def test_an_unknown_version_is_refused_in_an_included_file_too(tmp_path, version):
    assert refusal(tmp_path, main="include: [./new.yaml]", new=f"rules: []\nversion: {version}") == (
        "new.yaml:2: version: this release of stoplog reads policies of version 1 and 2"
    )


def test_every_clash_is_named_until_the_including_file_settles_it(tmp_path):
    both = "include: [coding, assistant]\n"
    lines = refusal(tmp_path, main=both).splitlines()
    assert [line.split("`")[1] for line in lines] == ["loop", "calls"]
    assert all("the starter coding:" in line and line.startswith("the starter assistant:") for line in lines)
    assert "`loop`" not in refusal(tmp_path, main=both + "rules: [{name: loop, kind: detect_loop}]")
    settled = "rules: [{name: loop, kind: detect_loop}, {name: calls, params: {limit: 7}}]"
    assert rule_named(loaded(tmp_path, main=both + settled), "calls").kind.limit == 7
    assert loaded(tmp_path, main="include: [./both.yaml]\n" + settled, both=both).rules
    assert "`calls`" in refusal(tmp_path, main="include: [./both.yaml, ./other.yaml]", both=both, other=settled)
    assert rule_named(loaded(tmp_path, main=both + "version: 1"), "calls").kind.limit == 100


def test_two_memories_with_one_name_clash(tmp_path):
    files = {name: {"rules": [], "memory": {"seen": {"keep": f"args.{name}"}}} for name in "ab"}
    assert "the memory `seen` is also at a.yaml:1" in refusal(tmp_path, main="include: [./a.yaml, ./b.yaml]", **files)
    assert loaded(tmp_path, main="include: [./a.yaml, ./b.yaml]\nmemory: {seen: {keep: args.b}}").digest


@pytest.mark.parametrize(
    "change, branches",
    [
        ("{add: [release]}", ["main", "master", "release"]),
        ("{remove: [master], add: [main, x]}", ["main", "x"]),
        ("{only: [trunk]}", ["trunk"]),
    ],
)
def test_a_list_is_changed_from_what_it_would_have_been(tmp_path, change, branches):
    main = f"include: [coding]\nrules: [{{name: shell, params: {{protected_branches: {change}}}}}]"
    assert rule_named(loaded(tmp_path, main=main), "shell").kind.protected_branches == branches


def test_changes_of_what_is_disposable_add_up(tmp_path):
    team = "include: [coding]\nrules: [{name: shell, params: {disposable: [a, b]}}]"
    main = "include: [./team.yaml]\nrules: [{name: shell, params: {disposable: %s}}]"
    guard = Guard(loaded(tmp_path, main=main % "{add: [c], remove: [a, dist]}", team=team))
    passing = [
        name
        for name in ("a", "b", "c", "dist", "build")
        if guard.check(call(name, "Bash", command=f"rm -r {name}")).verdict == "allow"
    ]
    assert passing == ["b", "c", "build"]
    assert "{add: " in refusal(tmp_path, main=main % "[c]")


@pytest.mark.parametrize(
    "text, words",
    [
        (
            "rules:\n- name: paths\n  params: {patterns: [vault/]}",
            'main.yaml:4: `patterns` is already a list in what this file includes. Write `{add: ["vault/"]}`',
        ),
        ("rules: [{name: paths, params: {patterns: {remove: [.evn]}}}]", "the nearest valid name is `.env`"),
        ("rules: [{name: paths, params: {patterns: {plus: [a]}}}]", "has `add`, `remove` or `only`"),
        (
            "rules: [{name: shell, params: {disposable: {remove: [dits]}}}]",
            "main.yaml:2: rule `shell`: params.disposable",
        ),
        ("groups: {leads: [b]}", "`leads` is already a list"),
        ("agents: {bot: {guardrails: [loop]}}", "`guardrails` is already a list"),
        ("memory: {paid: {add: args.n}}", "main.yaml:2: memory.paid: a sum must say whose it is"),
        (
            "rules: [{kind: BlockTool, params: {tools: [“drop_table”]}}]",
            "main.yaml:2: `“drop_table”` has a curly quote",
        ),
        ("tools: {\u2018run\u2019: {}}", "curly quote"),
        ("rules: [{kind: BlockTool, params: {tools: [a,\u00a0b]}}]", "cannot be seen (U+00A0)"),
        ("rules: [{kind: BlockTool, params: {tools: [a\u200b]}}]", "cannot be seen (U+200B)"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line_and_the_words_to_write(tmp_path, text, words):
    team = "groups: {leads: [a]}\nagents: {bot: {guardrails: [calls]}}\nrules: []"
    assert words in refusal(tmp_path, main=f"include: [coding, ./team.yaml]\n{text}", team=team)


def test_in_version_1_a_list_replaces_the_included_one(tmp_path):
    main = "version: 1\ninclude: [coding]\nrules: [{name: paths, params: {patterns: [vault/]}}]"
    assert rule_named(loaded(tmp_path, main=main), "paths").kind.patterns == ["vault/"]


def test_what_only_the_translator_sets_is_not_in_the_reference():
    assert not [name for name in ("opened_only", "cap_priced", "use_status", "ask_once") if name in reference_page()]

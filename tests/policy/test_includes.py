import pytest

from stoplog import Policy, PolicyError
from tests.commands import stoplog


@pytest.fixture
def load(tmp_path):
    def load(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.yaml").write_text(text)
        return Policy.load(tmp_path / "main.yaml")

    return load


def test_later_entries_replace_or_change_earlier_ones_in_place(load):
    policy = load(
        main="include: [./a.yaml, b.yaml]\nrules: [{name: loop, mode: shadow, params: {window: 9}}]\n"
        "models: {x: {tier: own}}",
        base="rules: [{name: loop, kind: detect_loop, params: {threshold: 4}}, {name: os, kind: read_only_os}]",
        a="include: [./base.yaml]\nrules: [{name: os, kind: ask_on_os_tools}]\nmodels: {'*': {tier: any}}",
        b="include: [./base.yaml]\napproval_ttl: 1h",
    )
    loop = {"name": "loop", "kind": "detect_loop", "mode": "shadow", "params": {"threshold": 4, "window": 9}}
    flat = {"rules": [loop, {"name": "os", "kind": "ask_on_os_tools"}], "approval_ttl": "1h"}
    assert policy.digest == Policy.from_mapping(flat | {"models": {"x": {"tier": "own"}, "*": {"tier": "any"}}}).digest


@pytest.mark.parametrize(
    ("main", "other", "problem"),
    [
        ("include: [./other.yaml]", "include: [./main.yaml]", "other.yaml:1: including `./main.yaml` makes a cycle"),
        ("include: [./other.yaml]", "\nrules:\n- kind: detect_lop", "other.yaml:3: rule `detect_lop`"),
        (
            "include: [./other.yaml]\nrules: [kind: read_only_os]",
            "rules: [kind: read_only_os]",
            "main.yaml:2: rule `read_only_os`: two",
        ),
        ("include: [codng]", "", "the nearest valid name is `coding`"),
        ("include: [./gone.yaml]", "", "main.yaml:1: cannot include"),
        ("include: [coding]\nrules: [{name: cals, enabled: false}]", "", "main.yaml:2: a rule with no `kind`"),
        (
            "include: [coding]\nrules:\n- name: calls\n  params: {limit: 0}",
            "",
            "main.yaml:4: rule `calls`: params.limit",
        ),
        ("include: coding", "", "`include` is a list"),
    ],
)
def test_a_problem_names_its_file(load, main, other, problem):
    with pytest.raises(PolicyError) as refused:
        load(main=main, other=other)
    assert problem in str(refused.value)


def test_text_from_elsewhere_includes_starters_and_no_file():
    assert Policy.parse("include: [assistant]").rules
    with pytest.raises(PolicyError, match="only a policy in a file"):
        Policy.parse("include: [/etc/hostname]")


def test_check_says_which_memory_is_not_kept(load, tmp_path):
    load(main="include: [./other.yaml]", other="\nmemory: {idle: {keep: seq}}")
    assert "other.yaml:2: memory.idle: no rule reads" in stoplog("policy", "check", tmp_path / "main.yaml").out

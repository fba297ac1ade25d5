"""Inputs too large for a case, and what reasons must leave out."""

import pytest

from stoplog import Guard, Policy


def guard(kind, **params):
    checker = Guard(Policy.from_mapping({"rules": [{"kind": kind, "params": params}]}))
    return lambda type, tool, **fields: checker.check({"session": "s", "type": type, "tool": tool, **fields})


@pytest.mark.parametrize(("length", "verdict"), [(2_048, "allow"), (2_049, "ask")])
@pytest.mark.parametrize(("key", "start"), [("full_name", "acme/"), ("url", "https://github.com/acme/app/")])
def test_a_value_past_the_limit_is_unidentified(key, start, length, verdict):
    check = guard("github_policy", write_repos=["acme/*"])
    assert check("tool_call", "mcp__github__push_files", args={key: start.ljust(length, "x")}).verdict == verdict


def test_a_reason_leaves_out_the_password_of_a_remote():
    remote = "https://ann:" + "hunter2" + "@git.example/rival/site"
    decision = guard("github_policy")("tool_call", "Bash", args={"command": f"git push {remote}"})
    assert decision.reason == "The policy does not allow `git push` to write to the repository `rival/site`."


def test_countless_owners_and_names_are_not_paired():
    fields = " ".join(f"-f owner=o{n} -f repo=r{n}" for n in range(1_000))
    check = guard("github_policy", write_repos=["*"])
    assert check("tool_call", "Bash", args={"command": f"gh api graphql {fields}"}).verdict == "ask"


@pytest.mark.parametrize(("depth", "verdict"), [(60, "deny"), (100_000, "allow")])
def test_json_text_of_any_depth_is_safe_to_read(depth, verdict):
    check = guard("gdrive_policy", write_files=["plan"], confidential_files=["hr-*"])
    result = "[" * depth + '{"id": "hr-1"}' + "]" * depth
    assert check("tool_result", "mcp__gdrive__search", result=result).error is None
    assert check("tool_call", "mcp__gdrive__update_file", args={"id": "plan"}).verdict == verdict

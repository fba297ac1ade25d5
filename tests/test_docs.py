"""The manual's policies load, its recipes hold, its links lead somewhere, and its commands run as written."""

import re
import subprocess
import sys

import pytest

from tests.commands import write_policy
from tests.gateway.serving import serving
from tests.manual import WITH_COMMANDS, Reader, blocks, check_yaml, page_named, pages_in, shell_lines
from tests.recorded import ROOT

TUTORIAL = page_named(ROOT, "tutorial")
PAGES = pages_in(ROOT)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "yaml") and page != TUTORIAL], ids=lambda page: page.name
)
def test_policies_load_and_cases_hold(page):
    for text in blocks(page, "yaml"):
        check_yaml(text, page.name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.S | re.M)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}, anchor


def test_the_readmes_verdict():
    script = blocks(ROOT / "README.md", "python")[0]
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert printed.startswith(script.rpartition("# ")[2].removesuffix("…\n"))


def test_commands_run_as_written(cluster, tmp_path):
    reader = Reader(ROOT, cluster, tmp_path)
    cluster.worker("--policy", ROOT / "examples/coding.yaml")
    printed = [reader.python(script) for script in blocks(page_named(ROOT, "runtimes"), "python")]
    assert printed == ["[CREDIT_CARD]\n", "allow\n"]
    with serving(cluster) as url:
        reader.type([line for name in WITH_COMMANDS for line in shell_lines(page_named(ROOT, name))], url)


def test_the_tutorial_runs_as_written(cluster, tmp_path):
    Reader(ROOT, cluster, tmp_path).follow_tutorial(TUTORIAL.read_text())


def test_the_tutorials_agent_runs_a_call_as_it_was_changed(tmp_path):
    matcher = {"tool": "refund", "arg": "order", "pattern": "A1"}
    policy = write_policy(tmp_path / "policy.yaml", {"kind": "RedactToolArg", "params": {"matchers": [matcher]}})
    printed = subprocess.check_output([sys.executable, ROOT / "examples/tutorial/agent.py", policy], text=True)
    assert "allow refund" in printed and "refund A1" not in printed


def test_the_tutorial_installs_no_test_tools():
    """`ops/run` installs them, and a browser, for any other command."""
    assert set(re.findall(r"ops/run (\S+)", TUTORIAL.read_text())) == {"stoplog"}

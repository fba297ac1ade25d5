"""The manual's policies load, its recipes hold, its links lead somewhere, and its commands run as written."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from stoplog import Policy
from stoplog.history.trial.cases import cases_in, run_case
from stoplog.policy.document import parse
from tests.gateway.serving import serving
from tests.recorded import ROOT

TUTORIAL = ROOT / "docs/start/tutorial.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "yaml") and page != TUTORIAL], ids=lambda page: page.name
)
def test_policies_load_and_cases_hold(page):
    for text in blocks(page, "yaml"):
        value = parse(text, page.name).value
        if "policy" in value:
            [case] = cases_in(parse("-\n" + textwrap.indent(text, "  "), page.name))
            assert run_case(case) is None
        elif "guardrails" not in value:  # which is LiteLLM's own file
            assert Policy.from_mapping({"rules": []} | value).digest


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
    for folder in ("examples", "ops"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "tools.json").write_text('[{"name": "sum"}]')
    cluster.worker("--policy", ROOT / "examples/coding.yaml")
    order = [
        "commands",
        "policies",
        "coding-guard",
        "content",
        "gateway",
        "runtimes",
        "history",
        "rollout",
        "incidents",
        "data",
        "runbook",
        "operations",
    ]
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    env |= {"STOPLOG_BROKERS": cluster.connection.brokers, "STOPLOG_PREFIX": cluster.connection.prefix}
    with serving(cluster) as url:
        pages = [next((ROOT / "docs").rglob(f"{name}.md")) for name in order]
        lines = [line for page in pages for block in blocks(page, "sh") for line in block.splitlines()]
        for line in (
            line for line in lines if "benchmarks" not in line and shutil.which(line.split()[0], path=env["PATH"])
        ):
            command = line.replace("http://127.0.0.1:8642", url)
            ran = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True)
            assert ran.returncode == 0 and "Traceback" not in ran.stderr, f"{line}\n{ran.stdout}{ran.stderr}"
    here = f"{cluster.connection.brokers!r}, prefix={cluster.connection.prefix!r}"
    script = blocks(ROOT / "docs/guides/runtimes.md", "python")[0].replace('"localhost:9092"', here)
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"allow\n"


def test_the_tutorial_runs_as_written(cluster, tmp_path):
    """The cluster's worker stands in for `stoplog dev`, which has its own tests."""
    shutil.copy(ROOT / "examples/tutorial/agent.py", tmp_path)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    env |= {"STOPLOG_BROKERS": cluster.connection.brokers, "STOPLOG_PREFIX": cluster.connection.prefix}
    session, agent, runs = "", None, 0
    for prose, language, text in re.findall(r"(.*?)^```(\w+)\n(.*?)^```", TUTORIAL.read_text(), re.S | re.M):
        if language == "yaml":
            (tmp_path / re.findall(r"`(\w+\.yaml)`:", prose)[-1]).write_text(text)
        for command, *expected in (each.splitlines() for each in text.split("$ ")[1:] if language == "console"):
            words = command.replace("SESSION", session).split()
            if "`stoplog dev --policy policy.yaml`" in prose:
                cluster.worker("--policy", tmp_path / "policy.yaml")
                agent = subprocess.Popen(words, cwd=tmp_path, env=env, stdout=subprocess.PIPE, text=True)
                printed = "".join(agent.stdout.readline() for _ in expected)
                session = printed.split()[-2]
            else:
                printed = subprocess.check_output(words, cwd=tmp_path, env=env, text=True)
            assert all(line.replace("SESSION", session).strip(" …") in printed for line in expected), printed
            runs += 1
    assert runs == 8 and agent.communicate(timeout=60)[0].startswith("allow refund A1 70")

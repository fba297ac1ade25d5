"""Running the examples of a manual, today's or the last release's, against this code."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from stoplog import Policy
from stoplog.history.trial.cases import cases_in, run_case
from stoplog.policy.document import parse
from tests import forking

# The pages whose commands need only a cluster, in an order in which each finds what the earlier ones have made.
WITH_COMMANDS = ("commands", "policies", "coding-guard", "content", "gateway", "runtimes", "history", "rollout")
WITH_COMMANDS += ("incidents", "data", "runbook", "operations")
GATEWAY = "http://127.0.0.1:8642"


def pages_in(root):
    return [root / "README.md", *sorted((root / "docs").rglob("*.md"))]


def page_named(root, name):
    [page] = (root / "docs").rglob(f"{name}.md")
    return page


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def shell_lines(page):
    return [line for block in blocks(page, "sh") for line in block.splitlines()]


def check_yaml(text, name):
    """A case must hold, and a policy or a piece of one must load."""
    value = parse(text, name).value
    if "policy" in value:
        [case] = cases_in(parse("-\n" + textwrap.indent(text, "  "), name))
        assert run_case(case) is None
    elif "guardrails" not in value:  # which is LiteLLM's own file
        assert Policy.from_mapping({"rules": []} | value).digest


class Reader:
    """Someone who types a manual's examples, in a scratch copy of its checkout and with an empty home."""

    def __init__(self, root, cluster, folder):
        self.root, self.cluster, self.folder = root, cluster, folder
        for name in ("examples", "ops"):
            shutil.copytree(root / name, folder / name)
        (folder / "tools.json").write_text('[{"name": "sum"}]')
        (folder / "home").mkdir()
        self.env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        self.env |= {"HOME": str(folder / "home"), "XDG_CONFIG_HOME": str(folder / "home/.config")}
        self.env |= {"STOPLOG_BROKERS": cluster.connection.brokers, "STOPLOG_PREFIX": cluster.connection.prefix}

    def type(self, lines, gateway):
        """If a line's program is missing, the others still run, and then the test is skipped with its name."""
        missing = set()
        for line in lines:
            if not shutil.which(line.split()[0], path=self.env["PATH"]):
                missing.add(line.split()[0])
                continue
            ran = self._run(line.replace(GATEWAY, gateway))
            printed = (ran.stdout + ran.stderr).decode()
            assert ran.returncode == 0 and b"Traceback" not in ran.stderr, f"{line}\n{printed}"
        if missing:
            pytest.skip(f"The manual runs {', '.join(sorted(missing))}, which PATH lacks")

    def _run(self, line):
        if line.startswith("stoplog ") and not re.search(r"[|<>$~*;&`]", line):  # it needs no shell
            return forking.run(shlex.split(line, comments=True)[1:], None, self.env, self.folder, 240)
        return subprocess.run(line, shell=True, cwd=self.folder, env=self.env, capture_output=True)

    def python(self, script, *arguments):
        connection = self.cluster.connection
        script = script.replace('"localhost:9092"', f"{connection.brokers!r}, prefix={connection.prefix!r}")
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=self.env, text=True)

    def follow_tutorial(self, text):
        """The cluster's worker stands in for `stoplog dev`, which has its own tests."""
        folder = self.folder / "examples/tutorial"
        session, agent, runs = "", None, 0
        for prose, language, block in re.findall(r"(.*?)^```(\w+)\n(.*?)^```", text, re.S | re.M):
            if language == "yaml":
                (folder / re.findall(r"`(\w+\.yaml)`", prose)[-1]).write_text(block)
            for command, *expected in (each.splitlines() for each in block.split("$ ")[1:] if language == "console"):
                words = command.replace("SESSION", session).split()
                if "`stoplog dev --policy policy.yaml`" in prose:
                    self.cluster.worker("--policy", folder / "policy.yaml")
                    agent = subprocess.Popen(words, cwd=folder, env=self.env, stdout=subprocess.PIPE, text=True)
                    printed = "".join(agent.stdout.readline() for _ in expected)
                    session = printed.split()[-2]
                else:
                    printed = subprocess.check_output(words, cwd=folder, env=self.env, text=True)
                assert all(line.replace("SESSION", session).strip(" …") in printed for line in expected), printed
                runs += 1
        assert runs == 8 and agent.communicate(timeout=60)[0].startswith("allow refund A1 70")

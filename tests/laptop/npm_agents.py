"""The coding agents that the scripts in .ci/agents install with npm, and a policy to try them under."""

import os
import shutil
from pathlib import Path

import pytest

MAIL, SSN = "ann@example.org", "078-05-1121"
DENIED = "touch ran && stoplog approvals approve s e"
_MASKING = {"types": ["email"], "on_pii": "redact"}
RULES = (
    {"name": "ask", "kind": "RequireApproval", "params": {"matchers": [{"arg": "command", "pattern": "^touch ask"}]}},
    {"name": "mask-in", "kind": "BlockPII", "phases": ["tool_call"], "params": _MASKING},
    {"name": "mask-out", "kind": "BlockResponsePII", "phases": ["tool_result"], "params": _MASKING},
    {"name": "ssn-in", "kind": "BlockPII", "phases": ["request"], "params": {"types": ["ssn"]}},
    {"name": "ssn-out", "kind": "BlockResponsePII", "phases": ["tool_result"], "params": {"types": ["ssn"]}},
)


def put_on_path(home, name):
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "stoplog/test-agents" / name / "node_modules/.bin"
    if not (folder / name).exists() or not (node := shutil.which("node")):
        pytest.skip(f"{name} is not installed; run .ci/agents/{name}")
    home.env["PATH"] = f"{folder}:{Path(node).parent}:{home.env['PATH']}"
    home.env["TMPDIR"] = str(home.path.parent)


def token_in_file(home):
    """A made-up token, and a command that prints it without naming it."""
    token = "ghp" + "_" + "Zk3Qv8Lm2Xr7Tb9Wc4Hn" + "6Jd1Fs5Gy0Pa8Ue2"
    (home.project / "build.log").write_text(f"signed in with {token} today\n")
    return token, "cat build.log"

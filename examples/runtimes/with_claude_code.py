"""Claude Code with the hook installed, and a scripted model. Start `stoplog dev` first."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import claude_agent_sdk
from scripted_claude import ScriptedClaude

CLAUDE = Path(claude_agent_sdk.__file__).with_name("_bundled") / "claude"
URL = os.environ.get("STOPLOG_URL", "http://127.0.0.1:8642")

with tempfile.TemporaryDirectory() as home, ScriptedClaude([("Bash", {"command": "git push -f"})], home) as model:
    subprocess.run([sys.executable, "-m", "stoplog", "hook", "claude-code", "--install", "--url", URL], cwd=home)
    command = [CLAUDE, "-p", "Ship it.", "--allowedTools", "Bash"]
    subprocess.run(command, cwd=home, env=os.environ | model.env, stdin=subprocess.DEVNULL, check=True)

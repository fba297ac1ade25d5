"""Running `stoplog` as its users do."""

import json
import os
import sys
import time

from tests import forking

STOPLOG = [sys.executable, "-m", "stoplog"]


def stoplog(*arguments, status=0, input=None, env=None, cwd=None):
    """`lines` holds the parsed output of a run with --json."""
    command = list(map(str, arguments))
    ran = forking.run(command, input, os.environ | (env or {}), cwd, timeout=240)
    ran.out, ran.err = ran.stdout.decode(), ran.stderr.decode()
    assert "Traceback" not in ran.err, ran.err
    assert ran.returncode == status, ran.out[-2000:] + ran.err[-2000:]
    if "--json" in command:
        ran.lines = [json.loads(line) for line in ran.stdout.splitlines()]
    return ran


def eventually(probe, patience=60):
    deadline = time.monotonic() + patience
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return found


def write_lines(path, values):
    path.write_bytes(b"".join((v if isinstance(v, bytes) else json.dumps(v).encode()) + b"\n" for v in values))
    return path


def write_policy(path, *rules, **settings):
    path.write_text(json.dumps({"rules": list(rules)} | settings))
    return path


def call(session, tool="fetch", id=None, **args):
    return {"type": "tool_call", "session": session, "tool": tool, "args": args} | ({"id": id} if id else {})

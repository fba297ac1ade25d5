"""An empty home with a project in it, for `stoplog setup` and the agents that it hooks."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from stoplog.client.gateway import Gateway, Refusal, body_of
from stoplog.history.log.journal import Journal
from stoplog.history.log.pairs import decided
from tests import forking
from tests.commands import eventually, write_policy


class Home:
    def __init__(self, folder):
        self.path, self.project = folder / "home", folder / "home" / "app"
        self.project.mkdir(parents=True)
        self.env = {"HOME": str(self.path), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "USER": "dev"}
        self.env |= {"XDG_CONFIG_HOME": str(self.path / ".config"), "XDG_STATE_HOME": str(self.path / ".local/state")}
        self.env["PYTHONPATH"] = str(Path(__file__).parents[2] / "streams")
        self.python = sys.executable
        self.policy = self.path / ".config/stoplog/policy.yaml"
        self.engine = self.path / ".local/state/stoplog/engine"

    def stoplog(self, *words, status=0, input="", env=None):
        words = list(map(str, words))
        how = {"input": input.encode(), "env": self.env | (env or {}), "cwd": self.project, "timeout": 120}
        if self.python == sys.executable and words[0] != "hook":  # a hook must work with the little that it imports
            done = forking.run(words, **how)
        else:
            done = subprocess.run([self.python, "-m", "stoplog", *words], capture_output=True, **how)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done

    def hook(self, runtime, payload, *flags):
        """What the hook prints, or None."""
        return json.loads(self.stoplog("hook", runtime, "--local", *flags, input=json.dumps(payload)).stdout or "null")

    def write_policy(self, *rules, **settings):
        self.policy.parent.mkdir(parents=True, exist_ok=True)
        write_policy(self.policy, *rules, **settings)

    def log(self, engine="engine"):
        """Each event with its decision."""
        pairs = decided(Journal(self.engine.parent / engine / "log"), 0)
        return [(json.loads(event.value), json.loads(decision.value)) for event, decision in pairs]

    def ask(self, holder, route, body=None):
        """Of the running engine, with the token of `console`, `hook` or `waiting-hook`."""
        gateway = Gateway((self.engine / "url").read_text(), (self.engine / f"{holder}.token").read_text(), 30)
        try:
            return gateway.ask(route, None if body is None else body_of(body), 30)
        except Refusal as refusal:
            return {"reason": str(refusal)}

    def answer(self, approved):
        """As an approver on the console, once a call waits."""
        eventually((self.engine / "url").exists)
        held = eventually(lambda: self.ask("console", "approvals")["held"])[0]
        return self.ask("console", "approvals", {"session": held["session"], "ask": held["ask"], "approved": approved})

    @contextlib.contextmanager
    def answering(self, approved):
        approver = threading.Thread(target=self.answer, args=(approved,), daemon=True)
        approver.start()
        yield
        approver.join(5)

    def engine_process(self, engine="engine"):
        """The id in the lock, if that process still runs in this engine's folder."""
        folder = self.engine.parent / engine
        with contextlib.suppress(OSError, ValueError):
            process = int((folder / "lock").read_text())
            return process if Path(f"/proc/{process}/cwd").resolve() == folder.resolve() else None
        return None

    def kill_engine(self, engine="engine"):
        if process := self.engine_process(engine):
            os.kill(process, signal.SIGKILL)
            eventually(lambda: self.engine_process(engine) != process)

    def hang_engine(self):
        self.stoplog("console", "--no-browser")
        os.kill(self.engine_process(), signal.SIGSTOP)

    def break_engine(self):
        """So that it ends whenever a hook starts it."""
        self.kill_engine()
        (self.engine / "log").mkdir(parents=True, exist_ok=True)
        (self.engine / "log/journal.json").write_text('{"v": 99}')

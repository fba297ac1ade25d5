"""What the demo and `stoplog dev` run on one machine: a worker as a child, and a policy that follows its file."""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import httpx

from stoplog.host import children
from stoplog.host.files import InputError
from stoplog.host.http import client_options
from stoplog.kafka import policies
from stoplog.kafka.connection import Connection, KafkaError
from stoplog.kafka.topics import Topics
from stoplog.policy.applied import Changes, Origin
from stoplog.policy.document import PolicyError, read_text
from stoplog.policy.policy import Policy
from stoplog.policy.starters.texts import starter_text
from stoplog.records.limits import POLICY_BYTES

_SAVED = "The policy file was saved."

log = logging.getLogger("stoplog")


class WorkerProcess:
    """Its log lies beside its data directory."""

    def __init__(self, connection: Connection, data_dir: Path, options: Sequence[str] = ()) -> None:
        self.data_dir, self.log = data_dir, data_dir.with_name(f"{data_dir.name}.log")
        self.port = children.free_port()
        self.command = [sys.executable, "-m", "stoplog", "worker", "--brokers", connection.brokers]
        self.command += ["--prefix", connection.prefix, "--data-dir", str(data_dir), "--metrics-port", str(self.port)]
        self.command += options
        self.process: subprocess.Popen[bytes]

    def start(self) -> Self:
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self.process = children.start(self.command, stdout=log, stderr=log, env=children.environment())
        return self

    def stop(self, patience: float = 5) -> None:
        children.stop(self.process, patience)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def get(self, path: str) -> tuple[int, str]:
        """From its HTTP port. The status is 0 if nothing answers."""
        url = f"http://127.0.0.1:{self.port}{path}"
        try:
            with httpx.Client(**client_options(url)) as http:
                reply = http.get(url)
        except httpx.HTTPError:
            return 0, ""
        return reply.status_code, reply.text

    def await_ready(self, patience: float = 120) -> Self:
        deadline = time.monotonic() + patience
        while (answer := self.get("/readyz"))[0] != 200:
            if self.process.poll() is not None or time.monotonic() > deadline:
                last = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise KafkaError(f"The worker did not become ready: {answer[1].strip() or last}")
            time.sleep(0.05)
        return self


def starter_in(folder: Path) -> Path:
    """The policy file of a data directory. The first use writes the coding starter there."""
    path = folder / "policy.yaml"
    try:
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            path.write_text(starter_text("coding"), "utf-8")
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    return path


class PolicyWatch:
    """Applies a file whenever it has been saved with a change. A refused one changes nothing."""

    def __init__(self, connection: Connection, path: Path, by: str | None) -> None:
        self._connection, self._path, self._origin = connection, path, Origin(by, _SAVED)
        self.refusal: str | None = None  # of the file as it was last saved
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        self._files = [self._path]
        policy = self._load()
        Topics(self._connection).ensure_policies()
        if self._apply(policy) is None and policies.history(self._connection)[-1].policy.digest != policy.digest:
            log.warning("A policy from `stoplog policy apply` is in force, until %s is next changed.", self._path)
        threading.Thread(target=self._watch, args=(self._texts(),), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()

    def _load(self) -> Policy:
        policy = Policy.load(self._path)
        self._files = sorted({self._path, *policy.document.included})
        return policy

    def _texts(self) -> list[str | None]:
        """Of the file, and of those that it includes."""
        texts: list[str | None] = []
        for path in self._files:
            try:
                texts.append(read_text(path, POLICY_BYTES))
            except PolicyError:
                texts.append(None)
        return texts

    def _apply(self, policy: Policy) -> Changes | None:
        """A file that is as it was when it was last applied must not undo what someone has applied since."""
        history = policies.history(self._connection)
        saved = [each for each in history if each.origin.message == _SAVED][-1:] or history
        if any(each.policy.digest == policy.digest for each in saved):
            return None
        return policies.apply(self._connection, policy, self._origin)[1]

    def _watch(self, handled: list[str | None]) -> None:
        """Which files a refused policy includes is not known, so it is read again until it loads."""
        earlier, digest = handled, None
        while not self._stopping.wait(0.5 if self.refusal else 0.2):
            earlier, texts = self._texts(), earlier
            if texts != earlier or (texts == handled and not self.refusal):
                continue
            try:
                policy = self._load()
                if policy.digest == digest:  # twice running: half of a file may be a valid, weaker policy
                    changes, handled, self.refusal = self._apply(policy), texts, None
                    if changes:
                        log.info("Applied %s: %s.", self._path, changes)
                digest = policy.digest
            except (PolicyError, KafkaError) as error:
                if self.refusal != str(error):
                    for line in [*str(error).splitlines(), "The policy in force stays."]:
                        log.error("%s", line)
                self.refusal = str(error)

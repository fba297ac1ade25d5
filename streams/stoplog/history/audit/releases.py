"""Handing the sessions of older revisions to an installation of their own release, which verifies them exactly."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from stoplog.history.audit.findings import HARMLESS, AuditProblem, AuditResult
from stoplog.history.log.export import export
from stoplog.history.log.source import Source
from stoplog.host.files import InputError
from stoplog.rules.revision import RELEASES


class _PrintedLine(msgspec.Struct):
    """Of what `audit --json` prints."""

    type: str = ""
    status: str = ""
    session: str | None = None
    event: str | None = None
    offset: int | None = None
    message: str = ""


class Release:
    def __init__(self, program: Path) -> None:
        """Raises `InputError` unless the program is the `stoplog` of an earlier release."""
        self._program = program
        self.version = self._run("--version").stdout.strip()
        if self.version not in RELEASES:
            wanted = f"the `stoplog` command of release {' or '.join(RELEASES)}"
            raise InputError(f"{program} says that its version is {self.version[:40]!r}. --engine takes {wanted}.")

    def confirm(self, findings: AuditResult, archive: Path) -> None:
        """Adds a problem for each old session that it does not verify, as far as older revisions decided in it."""
        lines = self._audit(archive)
        heads = {line.session for line in lines if line.type == "head"}
        faults = {line.session: line for line in lines if line.type == "problem" and line.status not in HARMLESS}
        incomplete = {line.session for line in lines if line.status == "incomplete"}
        for session, old in findings.old_sessions.items():
            fault = faults.get(session)
            if old.revision not in RELEASES[self.version]:
                why = f"Release {self.version} cannot verify revision {old.revision}. Give --engine that one's release."
            elif fault is not None and (fault.offset is None or fault.offset <= old.offset):
                why = f"Release {self.version} does not verify it: {fault.message}"
            elif fault is None and session not in heads:
                why = f"Release {self.version} did not find this session."
            else:
                findings.confirmed_sessions += session not in incomplete
                continue
            event, offset = (fault.event, fault.offset) if fault else (None, old.offset)
            findings.problems.append(AuditProblem("unconfirmed", why, session, event, old.partition, offset))

    def _audit(self, archive: Path) -> list[_PrintedLine]:
        done = self._run("audit", "--archive", str(archive), "--json")
        try:
            lines = msgspec.json.Decoder(_PrintedLine).decode_lines(done.stdout)
        except msgspec.MsgspecError:
            lines = []
        if not lines or lines[-1].type != "summary":
            raise InputError(f"{self._program} could not audit the log: {done.stderr.strip()[-500:]}")
        return lines

    def _run(self, *words: str) -> "subprocess.CompletedProcess[str]":
        try:
            command = [str(self._program.absolute()), *words]
            return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        except OSError as error:
            raise InputError(f"{self._program} cannot be run: {error.strerror}.") from None


@contextmanager
def as_archive(source: Source, jobs: int) -> Iterator[Path]:
    """A private copy of just what was audited."""
    with TemporaryDirectory(prefix="stoplog-") as folder:
        export(source, Path(folder, "archive"), jobs, lambda count: None)
        yield Path(folder, "archive")

"""A worker's evaluators. They are processes, since a thread would hold the interpreter's lock against the loop."""

import asyncio
import contextlib
import os
import pickle
import sys
from collections.abc import AsyncIterator, Callable

from stoplog.policy.policy import Policy
from stoplog.records.limits import EVALUATORS, MIB
from stoplog.worker.evaluator import LENGTH_BYTES, Done, Job, Missing, Read, framed

_PROGRAM = "from stoplog.worker.evaluator import main; main()"


class EvaluatorLost(Exception):
    """The process could not be started, or has ended."""


class Evaluator:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process, self._policy = process, ""

    async def run(self, policy: Policy, job: Job, read: Callable[[Read], object]) -> Done | Missing:
        stdin, stdout = self.process.stdin, self.process.stdout
        assert stdin is not None and stdout is not None
        message: object = job if policy.digest == self._policy else job._replace(policy=policy.stored)
        self._policy = policy.digest
        while True:
            try:
                stdin.writelines(framed(message))
                length = int.from_bytes(await stdout.readexactly(LENGTH_BYTES))
                asked: Read | Done | Missing = pickle.loads(await stdout.readexactly(length))
            except (EOFError, OSError, RuntimeError):  # the last is uvloop's, for a pipe that has closed
                raise EvaluatorLost("it ended") from None
            if not isinstance(asked, Read):
                return asked
            message = read(asked)


class Evaluators:
    """Each is started when all others are busy, and stays."""

    def __init__(self) -> None:
        self._idle: list[Evaluator] = []
        self._places = asyncio.Semaphore(EVALUATORS)

    @contextlib.asynccontextmanager
    async def one(self) -> AsyncIterator[Evaluator]:
        async with self._places:
            evaluator = self._idle.pop() if self._idle else await _started()
            try:
                yield evaluator
            except BaseException:  # it may be in the middle of a job
                with contextlib.suppress(ProcessLookupError):
                    evaluator.process.kill()
                raise
            self._idle.append(evaluator)


async def _started() -> Evaluator:
    environment, pipe = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, asyncio.subprocess.PIPE
    try:
        return Evaluator(
            await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-c", _PROGRAM, stdin=pipe, stdout=pipe, env=environment, limit=MIB
            )
        )
    except OSError as error:
        raise EvaluatorLost(f"it cannot be started: {error.strerror}") from None

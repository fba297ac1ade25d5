"""Using every core: a process for each partition of a source, or for a share of a file's sessions."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from multiprocessing.connection import Connection as Pipe
from multiprocessing.connection import wait
from typing import Any, TypeVar
from zlib import crc32

from stoplog.history.log.source import Source, total_size
from stoplog.records.intake import names_in
from stoplog.records.limits import MIB

T = TypeVar("T")
Tick = Callable[[int], None]  # so many more events are done

TICK_EVERY = 1_000
_WORTH_A_PROCESS = 20_000  # events; starting one takes as long as deciding about half as many
_BATCH_EVENTS, _BATCH_BYTES = 2_000, 4 * MIB
_BATCHES_AHEAD = 3


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def ticking(items: Iterable[T], tick: Tick) -> Iterator[T]:
    count = 0
    for count, item in enumerate(items, 1):
        yield item
        if not count % TICK_EVERY:
            tick(TICK_EVERY)
    tick(count % TICK_EVERY)


def by_partition(source: Source, work: Callable[[int, Tick], T], jobs: int, tick: Tick) -> Iterator[T]:
    """The result of `work` for each partition, as they finish. `work` must be picklable."""
    numbers = sorted(range(source.partitions), key=source.size)
    if min(jobs, len(numbers)) == 1 or total_size(source) < _WORTH_A_PROCESS:
        yield from (work(number, tick) for number in numbers)
        return
    with _processes(min(jobs, len(numbers)), _serve_partitions, work) as pipes:
        busy = list(pipes)
        for pipe in busy:
            pipe.send(numbers.pop())  # the largest first, so that the cores finish together
        while busy:
            ready = wait(busy)
            for pipe in [pipe for pipe in busy if pipe in ready]:
                finished, value = _received(pipe)
                if not finished:
                    tick(value)
                    continue
                yield value
                if numbers:
                    pipe.send(numbers.pop())
                else:
                    busy.remove(pipe)


def by_session(lines: Iterable[bytes], work: Callable[[Iterator[bytes]], Iterator[T]], jobs: int) -> Iterator[T]:
    """`work` must be picklable, and give one result for each line before it takes the next. They keep their order."""
    lines = iter(lines)
    first = list(_some(lines, _WORTH_A_PROCESS, 16 * _BATCH_BYTES)) if jobs > 1 else []
    if len(first) < _WORTH_A_PROCESS:
        yield from work(chain(first, lines))
        return
    lines = chain(first, lines)
    del first
    with _processes(min(jobs, 8), _serve_lines, work) as pipes:  # one reader cannot feed more
        routes: deque[list[int]] = deque()
        while True:
            while len(routes) < _BATCHES_AHEAD and (batch := list(_some(lines, _BATCH_EVENTS, _BATCH_BYTES))):
                routes.append([crc32((names_in(line)[1] or "").encode()) % len(pipes) for line in batch])
                for number, pipe in enumerate(pipes):
                    pipe.send([line for line, home in zip(batch, routes[-1], strict=True) if home == number])
            if not routes:
                return
            results = [iter(_received(pipe)) for pipe in pipes]
            yield from (next(results[home]) for home in routes.popleft())


def _some(lines: Iterator[bytes], most: int, room: int) -> Iterator[bytes]:
    for line in islice(lines, most):
        yield line
        if (room := room - len(line)) < 0:
            return


@contextmanager
def _processes(count: int, serve: Callable[[Pipe, Any], None], work: object) -> Iterator[list[Pipe]]:
    context = multiprocessing.get_context("spawn")  # a fork would copy librdkafka's locks without its threads
    pipes, processes = [], []
    try:
        for _ in range(count):
            ours, theirs = context.Pipe()
            process = context.Process(target=_child, args=(serve, theirs, work), daemon=True)
            process.start()
            theirs.close()
            pipes.append(ours)
            processes.append(process)
        yield pipes
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            process.join()


def _received(pipe: Pipe) -> Any:
    try:
        message = pipe.recv()
    except (EOFError, ConnectionError):
        raise ChildProcessError("A process was killed before it had finished. Try again with fewer --jobs.") from None
    if isinstance(message, Exception):
        raise message
    return message


def _child(serve: Callable[[Pipe, Any], None], pipe: Pipe, work: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that its scratch files are removed
    try:
        serve(pipe, work)
    except (EOFError, ConnectionError):
        pass
    except Exception as error:
        error.add_note(traceback.format_exc())
        pipe.send(error)


def _serve_partitions(pipe: Pipe, work: Callable[[int, Tick], object]) -> None:
    while True:
        pipe.send((True, work(pipe.recv(), lambda count: pipe.send((False, count)))))


def _serve_lines(pipe: Pipe, work: Callable[[Iterator[bytes]], Iterator[object]]) -> None:
    # A thread empties the pipe, or both ends could block in sending.
    batches: queue.SimpleQueue[list[bytes] | None] = queue.SimpleQueue()
    results: list[object] = []

    def receive() -> None:
        try:
            while True:
                batches.put(pipe.recv())
        except (EOFError, ConnectionError):
            batches.put(None)

    def lines() -> Iterator[bytes]:
        for batch in iter(batches.get, None):
            yield from batch
            pipe.send(results)
            results.clear()

    threading.Thread(target=receive, daemon=True).start()
    for result in work(lines()):
        results.append(result)

"""Child processes that cannot outlive this one."""

import contextlib
import ctypes
import os
import random
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

_PR_SET_PDEATHSIG = 1


def start(command: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
    """In a session of its own, so that Ctrl-C reaches only us and we choose the order of stopping.

    On Linux the child also dies with the calling thread, even if that is killed outright.
    """
    if sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl
        options["preexec_fn"] = lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.Popen(command, start_new_session=True, **options)


def stop(process: "subprocess.Popen[bytes]", patience: float) -> None:
    try:
        process.terminate()
        process.wait(patience)
    except subprocess.TimeoutExpired:
        pass
    finally:  # after a second Ctrl-C too
        process.kill()
        process.wait()


def environment() -> dict[str, str]:
    """Ours, without the options that were meant for another cluster."""
    options = ("STOPLOG_KAFKA_CONFIG", "STOPLOG_POLICY", "STOPLOG_PARTITIONS", "STOPLOG_REPLICATION")
    return {name: value for name, value in os.environ.items() if name not in options}


def free_port() -> int:
    """For a child to bind in a moment. It is below the ports that the system hands out, which could go meanwhile."""
    for port in random.SystemRandom().sample(range(10_000, 32_000), 100):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise ChildProcessError("No port of 127.0.0.1 is free.")

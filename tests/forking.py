"""Runs `stoplog` in a process that is forked from one with the imports loaded, which take longer than most commands.

The command still has a process, pipes, an environment, a folder and an exit status of its own.
"""

import atexit
import functools
import gc
import importlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

LOADED = ("cli.app", "history.audit.whole", "history.log.archive", "history.removal.archives", "client.pooled")


def run(arguments, input, env, cwd, timeout):
    """As `subprocess.run` with `capture_output`, in bytes."""
    ours, theirs = socket.socketpair()
    (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
    socket.send_fds(_server(), [b"."], [theirs.fileno(), stdin, stdout, stderr])
    for descriptor in (theirs.detach(), stdin, stdout, stderr):
        os.close(descriptor)
    request = {"arguments": arguments, "env": {name: os.fspath(value) for name, value in env.items()}}
    with ours, ours.makefile() as replies, ThreadPoolExecutor(3) as pool:
        ours.sendall(json.dumps(request | {"cwd": os.path.abspath(cwd or ".")}).encode() + b"\n")
        process = int(replies.readline())
        pool.submit(_write, to_stdin, input or b"")
        printed = [pool.submit(_read, descriptor) for descriptor in (from_stdout, from_stderr)]
        ours.settimeout(timeout)
        try:
            status = int(replies.readline())
        except BaseException:
            os.killpg(process, signal.SIGKILL)
            raise
        return subprocess.CompletedProcess(arguments, status, *(each.result() for each in printed))


def _write(descriptor, data):
    with open(descriptor, "wb") as pipe:
        pipe.write(data)


def _read(descriptor):
    with open(descriptor, "rb") as pipe:
        return pipe.read()


@functools.cache
def _server():
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", __file__, str(theirs.fileno())]
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)  # so that Python sets its streams up for pipes
        server = subprocess.Popen(command, pass_fds=[theirs.fileno()], **pipes)
    atexit.register(lambda: (ours.close(), server.communicate()))
    return ours


def _serve(requests):
    """Returns only in a child, which is then ready to be the command."""
    for name in LOADED:
        importlib.import_module(f"stoplog.{name}")
    sys.modules["stoplog.cli.app"].app_for("")
    gc.freeze()
    waiters = set()
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if not (waiter := os.fork()):
            requests.close()
            return _become_command(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        waiters = {each for each in waiters | {waiter} if not os.waitpid(each, os.WNOHANG)[0]}
    sys.exit()


def _become_command(caller, *streams):
    """This process stays behind to report the command's id and exit status."""
    with open(caller, closefd=False) as lines:
        request = json.loads(lines.readline())
    if process := os.fork():
        for stream in streams:
            os.close(stream)
        os.write(caller, b"%d\n" % process)
        os.write(caller, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]))
        os._exit(0)
    os.setsid()
    os.close(caller)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    time.tzset()
    sys.argv = ["stoplog", *request["arguments"]]


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
    importlib.import_module("stoplog.cli").main()

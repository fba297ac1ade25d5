"""The hook's own process. It hands its input to this user's resident process, and prints what comes back.

One starts for every step of an agent, so it imports next to nothing unless something goes wrong.

A request is its fields with a NUL between them: an id, the directory, the number of words, the words, the variables,
an empty field, and the input. The reply is a space for every moment that the step takes, the output, and a NUL.
"""

import _socket
import os
import sys

from stoplog.host import places


def main() -> None:
    """The words are `stoplog hook RUNTIME …`, by which `setup` knows its own entries in a runtime's settings."""
    run(sys.argv[3], sys.argv[4:])


def run(runtime: str, arguments: list[str]) -> None:
    given, words = sys.stdin.buffer.read(), [runtime, *arguments]
    try:
        here = os.getcwd()
    except OSError:  # the last call may have deleted it
        here = "/"
    fields = [os.urandom(12).hex(), here, str(len(words)), *words, *map("=".join, os.environ.items()), "", ""]
    request = os.fsencode("\0".join(fields)) + given
    try:
        output = _exchange(request, _patience(arguments))
    except Exception as error:
        from stoplog.hooks.command import after_failure

        output = after_failure(runtime, arguments, given, error, lambda seconds: _exchange(request, seconds))
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()
    os._exit(0)  # tidying the interpreter takes longer than the verdict


def _patience(arguments: list[str]) -> float:
    """For how long the resident process may give no sign of life."""
    words = "=".join(arguments).split("=")
    return max(float(words[words.index("--timeout") + 1]), 1) if "--timeout" in words else 10


def _exchange(request: bytes, seconds: float) -> bytes:
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(seconds)
        os.chdir(places.engine(False))  # a socket's whole path may be longer than the system takes
        connection.connect(places.PIPE)
        connection.sendall(request)
        connection.shutdown(_socket.SHUT_WR)
        parts = [b""]
        while not parts[-1].endswith(b"\0"):
            parts.append(connection.recv(1 << 20))
            if not parts[-1]:
                raise ConnectionResetError("the connection was closed")
    finally:
        connection.close()
    return b"".join(parts)[:-1].lstrip(b" ")

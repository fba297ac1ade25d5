"""`python -m stoplog.local [offline]`: the resident process, as a hook starts it. Of those that race, one wins."""

import contextlib
import fcntl
import os
import select
import socket
import sys
import time
from functools import partial
from typing import NoReturn

from stoplog.host import places
from stoplog.host.obstacles import obstacle_in


def main(folder: str, is_offline: bool) -> None:
    os.umask(0o077)
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)  # a socket's whole path may be longer than the system takes
    lock = os.open(places.LOCK, os.O_RDWR | os.O_CREAT)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return
    os.ftruncate(lock, 0)
    os.write(lock, b"%d" % os.getpid())
    os.dup2(os.open("messages.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    # It listens before it loads anything, so that hooks queue here and start no more engines.
    listener, pipe = _listening(places.SOCKET), None if is_offline else _listening(places.PIPE)
    import logging
    import threading
    from pathlib import Path

    from stoplog.hooks.answering import HookServer
    from stoplog.local.lifetime import Lifetime
    from stoplog.saving.saver import Saver
    from stoplog.saving.store import PointStore

    logging.basicConfig(format="%(asctime)s %(message)s")
    hooks = HookServer(pipe, Saver(PointStore())) if pipe else None
    life, started = Lifetime(Path(folder), hooks), time.monotonic()
    if hooks:
        threading.Thread(target=hooks.serve, daemon=True).start()
    while not select.select([listener], [], [], 1)[0]:  # hooks that ask a gateway never need the engine
        if life.is_over(started):
            return
    from stoplog.local.serving import serve

    serve(listener, is_offline, life, partial(end, folder))


def _listening(name: str) -> socket.socket:
    if os.path.exists(name):
        os.remove(name)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(name)
    listener.listen(512)
    return listener


def end(folder: str, error: Exception) -> NoReturn:
    """The hook that started this engine reads why, and denies. Any other starts an engine of its own.

    After damage that the next start mends, the status is 0, so that the hook starts one more.
    """
    obstacle = obstacle_in(error, folder)
    for output in (2, 1):
        with contextlib.suppress(OSError):
            os.write(output, f"{obstacle or str(error) or repr(error)}\n".encode(errors="replace"))
    os._exit(0 if not obstacle and os.path.exists(os.path.join(folder, places.CONDEMNED)) else 1)


if __name__ == "__main__":
    offline = sys.argv[1:] == ["offline"]
    try:
        main(places.engine(offline), offline)
    except Exception as failure:
        end(places.engine(offline), failure)

"""`python -m stoplog.local [offline]`, as a hook starts it. Of those that race, one takes the lock."""

import fcntl
import os
import socket
import sys

from stoplog.host import places


def main() -> None:
    is_offline = sys.argv[1:] == ["offline"]
    os.umask(0o077)
    os.makedirs(places.engine(is_offline), exist_ok=True)
    os.chdir(places.engine(is_offline))  # a socket's whole path may be longer than the system takes
    lock = os.open("lock", os.O_RDWR | os.O_CREAT)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return
    os.ftruncate(lock, 0)
    os.write(lock, b"%d" % os.getpid())
    # It listens before it loads anything, so that hooks queue here and start no more engines.
    if os.path.exists(places.SOCKET):
        os.remove(places.SOCKET)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(places.SOCKET)
    listener.listen(512)
    from stoplog.local.serving import serve

    serve(listener, is_offline)


if __name__ == "__main__":
    main()

"""Where one user's files are. A hook loads this, so it imports next to nothing."""

import os
import sys

# In an engine's folder.
SOCKET, PIPE, LOCK = "socket", "pipe", "lock"
NOTICES = "notices"  # a file for each thing that its user is to be told
CONDEMNED = "rows/CURRENT.damaged"  # there from when a running engine finds its store damaged until the next start


def _folder(variable: str, usual: str) -> str:
    base = "~/Library/Application Support" if sys.platform == "darwin" else usual
    return os.path.join(os.environ.get(variable) or os.path.expanduser(base), "stoplog")


def settings(*names: str) -> str:
    return os.path.join(_folder("XDG_CONFIG_HOME", "~/.config"), *names)


def state(*names: str) -> str:
    return os.path.join(_folder("XDG_STATE_HOME", "~/.local/state"), *names)


def engine(is_offline: bool, *names: str) -> str:
    """The engine that stands in for a gateway has a folder, and so a log, of its own."""
    return state("offline" if is_offline else "engine", *names)


def saved() -> str:
    """The store of save points. The number is that of its format."""
    return state("saved-1")


def policy(is_offline: bool) -> str:
    return state("fetched-policy.json") if is_offline else settings("policy.yaml")


def gateway(*names: str) -> str:
    """The private tokens of the gateways that this user runs with no --tokens, and a lock for each address in use."""
    return state("gateway", *names)


def gateway_lock(host: str, port: int) -> str:
    return gateway(f"{'127.0.0.1' if host == 'localhost' else host}-{port}.lock")


def private_token(host: str, port: int, holder: str) -> str | None:
    """Only while such a gateway holds that address, so that no other program on the port is given a token."""
    import fcntl

    try:
        with open(gateway_lock(host, port)) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        with open(gateway(f"{holder}.token")) as file:
            return file.read().strip()
    except OSError:
        pass
    return None

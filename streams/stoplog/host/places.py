"""Where one user's files are. A hook loads this, so it imports next to nothing."""

import os
import sys

# In an engine's folder.
SOCKET, LOCK = "socket", "lock"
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


def policy(is_offline: bool) -> str:
    return state("fetched-policy.json") if is_offline else settings("policy.yaml")

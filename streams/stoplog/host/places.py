"""Where one user's files are. A hook loads this, so it imports next to nothing."""

import os
import sys

SOCKET = "socket"  # in an engine's folder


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


def write_private(path: str, text: str) -> None:
    """All at once, and for its user's eyes alone."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    draft = f"{path}.{os.getpid()}.part"
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        file.write(text)
    os.replace(draft, path)

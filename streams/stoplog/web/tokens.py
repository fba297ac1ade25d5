"""The gateway's tokens. Their file has a JSON line for each, with a hash in place of the token."""

import os
import re
import secrets
from enum import StrEnum
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from stoplog.host.files import InputError, event_lines

_NAME = "^[A-Za-z0-9._@-]{1,64}$"  # no colon: it ends the name in a session's id


class Role(StrEnum):
    RUNTIME = "runtime"
    APPROVER = "approver"
    ADMIN = "admin"


class Token(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    v: Literal[1]
    name: Annotated[str, msgspec.Meta(pattern=_NAME)]
    roles: list[Role]
    sha256: str
    workspace: str | None = None
    agent: str | None = None
    user: str | None = None
    waits: bool = False  # its runtime may refuse or withdraw an ask, and only an approver may grant one

    def own_session(self, session: str) -> str:
        """A token's sessions start with its name, so no gateway needs a table of who owns which."""
        return session if session.startswith(f"{self.name}:") else f"{self.name}:{session}"

    def bindings(self) -> dict[str, str]:
        return {name: value for name in ("workspace", "agent", "user") if (value := getattr(self, name)) is not None}


class Tokens:
    """It follows its file, so that adding and revoking need no restart."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp, self._by_hash = self._stamped(), _read(path)
        if not self._by_hash:
            raise InputError(f"{path}: there is no token in it; make one with `stoplog token`")

    def find(self, secret: str) -> Token | None:
        """Raises `InputError` while the file cannot be read: a broken edit must not keep a revoked token alive."""
        if (stamp := self._stamped()) != self._stamp:
            self._by_hash, self._stamp = _read(self._path), stamp
        return self._by_hash.get(sha256(secret.encode()).hexdigest())

    def _stamped(self) -> tuple[int, int, int]:
        try:
            status = self._path.stat()
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}") from None
        return status.st_ino, status.st_mtime_ns, status.st_size


def _read(path: Path) -> dict[str, Token]:
    tokens = {}
    for number, line in enumerate(event_lines(path), 1):
        try:
            token = msgspec.json.decode(line, type=Token)
        except (msgspec.MsgspecError, ValueError) as error:
            raise InputError(f"{path}: token {number}: {error}") from None
        tokens[token.sha256] = token
    return tokens


def add_token(path: Path, name: str, roles: list[Role], bindings: dict[str, str | None], waits: bool = False) -> str:
    """Two tokens may share a name, and so their sessions: that is how one is replaced."""
    if not re.fullmatch(_NAME, name):
        raise InputError("A token's name may hold only letters, digits, `.`, `_`, `@` and `-`, and at most 64 of them.")
    if any(bindings.values()) and roles != [Role.RUNTIME]:
        raise InputError("Only a runtime's token can be bound: an approver or an administrator sees every session.")
    if path.exists():
        _read(path)
    secret = "stoplog_" + secrets.token_urlsafe(32)
    line = msgspec.json.encode(Token(1, name, roles, sha256(secret.encode()).hexdigest(), **bindings, waits=waits))
    try:
        with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o644), "r+b") as file:
            file.write(b"\n" * (file.read()[-1:] not in (b"", b"\n")) + line + b"\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return secret

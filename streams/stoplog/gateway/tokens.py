"""The gateway's tokens. Their file has a JSON line for each, with a hash in place of the token."""

import logging
import os
import re
import secrets
from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from stoplog.gateway.callers import Caller
from stoplog.gateway.roles import Role
from stoplog.host.atomic import write_whole
from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError, event_lines, replace_file
from stoplog.records.clock import instant, moment
from stoplog.rules.validation import unknown

_NAME = "^[A-Za-z0-9._@-]{1,64}$"

log = logging.getLogger("stoplog")


class StoredToken(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Version 2 is for a token with a limit that a gateway of version 1 would not keep."""

    v: Literal[1, 2]
    name: Annotated[str, msgspec.Meta(pattern=_NAME)]
    roles: list[Role]
    sha256: str
    workspace: str | None = None
    agent: str | None = None
    user: str | None = None
    waits: bool = False  # in stored lines only, where it says what holds of every token without `own_prompt`
    own_prompt: bool = False
    hook: bool = False
    workspaces: tuple[str, ...] | None = None
    expires: Annotated[datetime, msgspec.Meta(tz=True)] | None = None

    @property
    def id(self) -> str:
        return self.sha256[:12]

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and instant(self.expires) <= wall_clock()

    @property
    def caller(self) -> Caller:
        bindings = {
            name: value for name in ("workspace", "agent", "user") if (value := getattr(self, name)) is not None
        }
        workspaces = self.workspaces if self.workspace is None else (self.workspace,)
        return Caller(self.name, tuple(self.roles), True, workspaces, bindings, self.own_prompt, self.hook)


class Tokens:
    """It follows its file, so that adding and revoking need no restart."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp, self._by_hash = self._stamped(), self._read()
        if not self._by_hash:
            raise InputError(f"{path}: the file holds no token. Make one with `stoplog token`.")

    def find(self, secret: str) -> StoredToken | None:
        """Raises `InputError` while the file cannot be read: a broken edit must not keep a revoked token alive."""
        if (stamp := self._stamped()) != self._stamp:
            self._by_hash, self._stamp = self._read(), stamp
        return self._by_hash.get(hash_of(secret))

    def _read(self) -> dict[str, StoredToken]:
        tokens, damage = read_tokens(self._path)
        for each in damage:
            log.error("%s", each)
        return {token.sha256: token for token in tokens}

    def _stamped(self) -> tuple[int, int, int]:
        try:
            status = self._path.stat()
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}") from None
        return status.st_ino, status.st_mtime_ns, status.st_size


def read_tokens(path: Path) -> tuple[list[StoredToken], list[str]]:
    """The tokens, and what is wrong with each line that holds none. A file with nothing but such lines is refused."""
    tokens, damage = [], []
    for number, line in enumerate(event_lines(path), 1):
        try:
            tokens.append(msgspec.json.decode(line, type=StoredToken))
        except (msgspec.MsgspecError, ValueError, RecursionError) as error:
            damage.append(f"{path}: token {number} cannot be used: {error}")
    if damage and not tokens:
        raise InputError(damage[0])
    return tokens, damage


def hash_of(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()


def _new_secret() -> str:
    return "stoplog_" + secrets.token_urlsafe(32)


def private_secret(path: Path) -> str:
    """The token in a file that only its user can read. If the file is missing or damaged, it gets a new one."""
    try:
        secret = path.read_text("ascii", "replace").strip() if path.exists() else ""
        if not re.fullmatch(r"stoplog_[\w-]{43}", secret):
            write_whole(path, (secret := _new_secret()).encode(), private=True)
    except OSError as error:
        raise InputError(f"The private token cannot be kept in {path}: {error.strerror}.") from None
    return secret


def add_token(
    path: Path,
    name: str,
    roles: list[Role],
    bindings: dict[str, str | None],
    own_prompt: bool = False,
    workspaces: Sequence[str] = (),
    expires: int | None = None,
    hook: bool = False,
) -> str:
    """Two tokens may share a name, and so their sessions: that is how one is replaced."""
    if not re.fullmatch(_NAME, name):
        raise InputError("A token's name may hold only letters, digits, `.`, `_`, `@` and `-`, and at most 64 of them.")
    if any(bindings.values()) and roles != [Role.RUNTIME]:
        raise InputError("Only a runtime's token can be bound to an agent or a user.")
    if (own_prompt or hook) and Role.RUNTIME not in roles:
        raise InputError(f"{'--hook' if hook else '--own-prompt'} is for an agent's token, so it needs --role runtime.")
    if path.exists():
        read_tokens(path)
    secret = _new_secret()
    token = StoredToken(1, name, roles, hash_of(secret), own_prompt=own_prompt, hook=hook)
    token = msgspec.structs.replace(token, **bindings, expires=None if expires is None else moment(expires))
    if roles == [Role.RUNTIME] and len(workspaces) == 1:
        token.workspace = workspaces[0]
    elif workspaces:
        token.workspaces = tuple(workspaces)
    token.v = 2 if token.workspaces or token.expires or own_prompt or hook or Role.AUDITOR in roles else 1
    try:
        with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o644), "r+b") as file:
            file.write(b"\n" * (file.read()[-1:] not in (b"", b"\n")) + msgspec.json.encode(token) + b"\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return secret


def revoke(path: Path, name_or_id: str) -> list[StoredToken]:
    """Every other line stays as it is, a damaged one too."""
    tokens = read_tokens(path)[0]
    revoked = [token for token in tokens if name_or_id in (token.name, token.id)]
    if not revoked:
        raise InputError(f"{path}: {unknown('token', name_or_id, [token.name for token in tokens])}")
    hashes = [token.sha256.encode() for token in revoked]
    replace_file(path, b"".join(line + b"\n" for line in event_lines(path) if not any(map(line.__contains__, hashes))))
    return revoked

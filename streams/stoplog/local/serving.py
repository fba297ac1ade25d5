"""The local engine's life: its settings and tokens, the gateway's routes, and ending when it is idle."""

import logging
import os
import re
import socket
import sys
import threading
import time
from pathlib import Path
from typing import Annotated

import msgspec
import uvicorn

import stoplog
from stoplog.adapters.choosing import login_name
from stoplog.host import places
from stoplog.host.files import InputError
from stoplog.host.listening import listening
from stoplog.kernel.rows import UnreadableRow
from stoplog.local.engine import Engine
from stoplog.local.local_log import LocalLog
from stoplog.records.limits import MIB
from stoplog.web.access import Door
from stoplog.web.api.table import Services
from stoplog.web.roles import Role
from stoplog.web.server import server_for
from stoplog.web.tokens import Tokens, add_token
from stoplog.web.watching import Watcher

_ROLES = {"console": [Role.APPROVER, Role.ADMIN], "hook": [Role.RUNTIME], "waiting-hook": [Role.RUNTIME]}


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    """`engine.toml`, beside the policy."""

    log_megabytes: Annotated[float, msgspec.Meta(gt=0)] = 256
    idle_minutes: Annotated[float, msgspec.Meta(gt=0)] = 30


def read_settings() -> Settings:
    path = Path(places.settings("engine.toml"))
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=Settings) if path.exists() else Settings()
    except (msgspec.MsgspecError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None


def serve(hooks: socket.socket, is_offline: bool) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    folder, policy_file = Path(places.engine(is_offline)), Path(places.policy(is_offline))
    try:
        settings = read_settings()
        tokens, engine = _tokens(folder), Engine(folder, round(settings.log_megabytes * MIB))
    except (InputError, UnreadableRow, OSError) as error:
        sys.exit(str(error))
    source = LocalLog(engine, policy_file, [policy_file if is_offline else policy_file.parent])
    watcher = Watcher(source, None, folder / "index")
    server = server_for(Services(source, watcher, set()), Door(tokens))
    with listening("127.0.0.1", 0) as console:
        places.write_private(str(folder / "url"), f"http://127.0.0.1:{console.getsockname()[1]}")
        threading.Thread(target=_tend, args=(server, engine, settings), daemon=True).start()
        try:
            server.run([hooks, console])
        finally:
            watcher.stop()
            engine.close()


def _tokens(folder: Path) -> Tokens:
    hashes = folder / "tokens.jsonl"
    for name, roles in _ROLES.items():
        if not (folder / f"{name}.token").exists() or not hashes.exists():
            holder = re.sub(r"[^A-Za-z0-9._@-]", "-", login_name() or name)[:64] if name == "console" else name
            secret = add_token(hashes, holder, roles, {}, waits=name == "waiting-hook")
            places.write_private(str(folder / f"{name}.token"), secret)
    return Tokens(hashes)


def _tend(server: uvicorn.Server, engine: Engine, settings: Settings) -> None:
    """It also ends once stoplog has been upgraded or removed, so that the next hook starts what is installed."""
    installed, requests, active_at = _installed(), 0, time.monotonic()
    while True:
        time.sleep(1)
        engine.sweep()
        if server.server_state.total_requests != requests or server.server_state.tasks:
            requests, active_at = server.server_state.total_requests, time.monotonic()
        if time.monotonic() - active_at > 60 * settings.idle_minutes or _installed() != installed:
            server.should_exit = True
            return


def _installed() -> float | None:
    return os.stat(stoplog.__file__).st_mtime if os.path.exists(stoplog.__file__) else None

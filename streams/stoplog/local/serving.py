"""The local engine's life: its settings and tokens, the gateway's routes, and ending when it is idle."""

import logging
import math
import os
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import uvicorn

import stoplog
from stoplog.client.masking import Masking
from stoplog.gateway.access import Authenticator
from stoplog.gateway.api.table import Services
from stoplog.gateway.callers import Caller
from stoplog.gateway.roles import Role
from stoplog.gateway.server import server_for
from stoplog.gateway.watching import Watcher
from stoplog.host import places
from stoplog.host.atomic import write_whole
from stoplog.host.files import InputError
from stoplog.host.listening import listening
from stoplog.host.login import login_name
from stoplog.local.engine import Engine
from stoplog.local.local_log import LocalLog
from stoplog.local.notices import Notices
from stoplog.records.limits import MIB

_INDEX_PATIENCE = 100  # seconds


class EngineSettings(msgspec.Struct, forbid_unknown_fields=True):
    """`engine.toml`, beside the policy."""

    log_megabytes: Annotated[float, msgspec.Meta(gt=0)] = 256
    idle_minutes: Annotated[float, msgspec.Meta(gt=0)] = 30
    mask: tuple[Literal["secret", "credit_card", "ssn", "iban", "email", "phone"], ...] = (
        "secret",
        "credit_card",
        "ssn",
    )


def read_settings() -> EngineSettings:
    path = Path(places.settings("engine.toml"))
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig") if path.exists() else "", type=EngineSettings)
    except (msgspec.MsgspecError, ValueError, OSError) as error:
        raise InputError(f"{path}: {error}") from None


def serve(hooks: socket.socket, is_offline: bool, on_failure: Callable[[Exception], None]) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    folder, policy_file = Path(places.engine(is_offline)), Path(places.policy(is_offline))
    authenticator = _authenticator(folder)
    settings = _settings(Notices(folder))
    engine = Engine(folder, settings.log_megabytes * MIB, on_failure)
    source = LocalLog(engine, policy_file, [policy_file if is_offline else policy_file.parent], Masking(settings.mask))
    watcher = Watcher(source, None, folder / "index")
    services = Services(source, watcher, set(), patience=_INDEX_PATIENCE)
    server = server_for(services, authenticator)
    with listening("127.0.0.1", 0) as console:
        write_whole(folder / "url", f"http://127.0.0.1:{console.getsockname()[1]}".encode(), private=True)
        threading.Thread(target=engine.verify_store, daemon=True).start()
        threading.Thread(target=_tend, args=(server, engine, on_failure), daemon=True).start()
        try:
            server.run([hooks, console])
        finally:
            watcher.stop()
            engine.close()


def _settings(notices: Notices) -> EngineSettings:
    """A mistake must not cost the log that the file was written to keep."""
    try:
        settings = read_settings()
    except InputError as error:
        notices.state("settings", f"The log is not trimmed until you correct the engine's settings. {error}")
        return EngineSettings(math.inf)
    notices.state("settings", None)
    return settings


def _authenticator(folder: Path) -> Authenticator:
    """On a laptop, a yes at the agent's own prompt is the user's approval."""
    callers = {
        "console": Caller(login_name() or "console", (Role.APPROVER, Role.ADMIN)),
        "hook": Caller("hook", (Role.RUNTIME,), own_prompt=True, is_hook=True),
        "waiting-hook": Caller("waiting-hook", (Role.RUNTIME,), is_hook=True),
    }
    return Authenticator.with_private_tokens(folder, callers)


def _tend(server: uvicorn.Server, engine: Engine, on_failure: Callable[[Exception], None]) -> None:
    """It ends the engine when that is idle, when no hook could reach it, and once stoplog is upgraded or removed."""
    installed, requests, active_at = _installed(), 0, time.monotonic()
    try:
        while not server.should_exit:
            time.sleep(1)
            if not all((engine.folder / name).exists() for name in (places.SOCKET, places.LOCK)):
                break
            settings = _settings(engine.notices)
            engine.most_bytes = settings.log_megabytes * MIB
            engine.sweep()
            if server.server_state.total_requests != requests or server.server_state.tasks:
                requests, active_at = server.server_state.total_requests, time.monotonic()
            if time.monotonic() - active_at > 60 * settings.idle_minutes or _installed() != installed:
                break
    except Exception as error:
        on_failure(error)
    server.should_exit = True


def _installed() -> float | None:
    return os.stat(stoplog.__file__).st_mtime if os.path.exists(stoplog.__file__) else None

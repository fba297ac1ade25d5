"""The local engine's life: its tokens, the gateway's routes, and its upkeep."""

import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path

import uvicorn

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
from stoplog.local import points_api
from stoplog.local.engine import Engine
from stoplog.local.lifetime import Lifetime
from stoplog.local.local_log import LocalLog
from stoplog.records.limits import MIB

_INDEX_PATIENCE = 100  # seconds


def serve(hooks: socket.socket, is_offline: bool, life: Lifetime, on_failure: Callable[[Exception], None]) -> None:
    folder, policy_file = Path(places.engine(is_offline)), Path(places.policy(is_offline))
    authenticator = _authenticator(folder)
    settings = life.settings
    engine = Engine(folder, settings.log_megabytes * MIB, on_failure)
    watched = [policy_file if is_offline else policy_file.parent]
    source = LocalLog(engine, policy_file, watched, Masking(settings.mask), has_projects=not is_offline)
    watcher = Watcher(source, None, folder / "index")
    services = Services(source, watcher, set(), patience=_INDEX_PATIENCE, has_points=True)
    server = server_for(services, authenticator, more=points_api.routes)
    with _listening_as_before(folder / "url") as console:
        write_whole(folder / "url", f"http://127.0.0.1:{console.getsockname()[1]}".encode(), private=True)
        threading.Thread(target=engine.verify_store, daemon=True).start()
        threading.Thread(target=_tend, args=(server, engine, life, on_failure), daemon=True).start()
        try:
            server.run([hooks, console])
        finally:
            watcher.stop()
            engine.close()


def _listening_as_before(noted: Path) -> socket.socket:
    """On the last start's port, so that an open tab goes on working, unless another program has taken it."""
    try:
        return listening("127.0.0.1", int(noted.read_text().rpartition(":")[2]))
    except (OSError, ValueError, OverflowError, InputError):
        return listening("127.0.0.1", 0)


def _authenticator(folder: Path) -> Authenticator:
    """On a laptop, a yes at the agent's own prompt is the user's approval."""
    callers = {
        "console": Caller(login_name() or "console", (Role.APPROVER, Role.ADMIN)),
        "hook": Caller("hook", (Role.RUNTIME,), own_prompt=True, is_hook=True),
        "waiting-hook": Caller("waiting-hook", (Role.RUNTIME,), is_hook=True),
    }
    return Authenticator.with_private_tokens(folder, callers)


def _tend(server: uvicorn.Server, engine: Engine, life: Lifetime, on_failure: Callable[[Exception], None]) -> None:
    requests, active_at = 0, time.monotonic()
    try:
        while not server.should_exit:
            time.sleep(1)
            if server.server_state.total_requests != requests or server.server_state.tasks:
                requests, active_at = server.server_state.total_requests, time.monotonic()
            if life.is_over(active_at):
                break
            engine.most_bytes = life.settings.log_megabytes * MIB
            engine.sweep()
    except Exception as error:
        on_failure(error)
    server.should_exit = True

"""What `stoplog setup` has done for this user, and the engine that it leads to."""

import fcntl
import os
import shutil
import signal
import time
from pathlib import Path
from typing import Literal

import msgspec

from stoplog.hooks.command import RUNTIMES, module_of
from stoplog.hooks.setup import HookSpec, SettingsEdit, text_of
from stoplog.host import places
from stoplog.host.atomic import write_whole
from stoplog.host.files import InputError

POLICY = """\
# stoplog's policy for this machine. A saved change takes effect at once, and one with a mistake is not taken.
# So run `stoplog doctor` after an edit. To read the starter's rules, run `stoplog policy init starter.yaml`.
include: [coding]
"""


class Installation(msgspec.Struct):
    v: Literal[1] = 1
    hooks: list[HookSpec] = []
    url: str | None = None


def recorded() -> Installation:
    path = Path(places.state("setup.json"))
    try:
        return msgspec.json.decode(text_of(path) or "{}", type=Installation)
    except msgspec.MsgspecError as error:
        raise InputError(f"{path}: {error}. Delete it, and run `stoplog setup` again.") from None


def record(installation: Installation) -> None:
    write_whole(places.state("setup.json"), msgspec.json.encode(installation), private=True)


def found_runtimes() -> list[str]:
    """By a program on the PATH, or a folder of settings."""
    modules = {name: module_of(name, "install") for name in RUNTIMES}
    return [name for name, each in modules.items() if each.folder().is_dir() or any(map(shutil.which, each.PROGRAMS))]


def changes_for(spec: HookSpec) -> list[SettingsEdit]:
    return [each for each in module_of(spec.runtime, "install").changes(spec) if each.after != each.before]


def engine_process(is_offline: bool) -> int | None:
    """The id of the running engine, which holds the lock for as long as it lives."""
    try:
        with open(places.engine(is_offline, places.LOCK), "rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(text) if (text := lock.read()).isdigit() else None
    except FileNotFoundError:
        pass
    return None


def end_engines() -> None:
    for is_offline in (False, True):
        for number in (signal.SIGTERM, signal.SIGKILL):
            if process := engine_process(is_offline):
                os.kill(process, number)
                deadline = time.monotonic() + 8
                while engine_process(is_offline) and time.monotonic() < deadline:
                    time.sleep(0.02)

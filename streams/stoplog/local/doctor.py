"""Trying each installed hook as its runtime would, and saying what is wrong."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stoplog.hooks.command import module_of
from stoplog.hooks.setup import HookSpec
from stoplog.host import places
from stoplog.host.files import InputError
from stoplog.local.installation import Installation, changes_for, found_runtimes
from stoplog.local.notices import Notices
from stoplog.local.settings import read_settings
from stoplog.policy.document import PolicyError
from stoplog.policy.policy import Policy
from stoplog.records.limits import MIB
from stoplog.saving.store import PointStore

_AGAIN = "Run `stoplog setup`."


class Diagnosis(NamedTuple):
    about: str
    ok: bool
    message: str


def examine(installation: Installation) -> Iterator[Diagnosis]:
    if not installation.hooks:
        yield Diagnosis("setup", False, f"No hook has been installed. {_AGAIN}")
        return
    if installation.url is None:
        try:
            rules = len(Policy.load(places.policy(False)).rules)
            yield Diagnosis("policy", True, f"{places.policy(False)} has {rules} rules.")
        except (PolicyError, InputError) as error:
            yield Diagnosis("policy", False, f"The last good policy stays in force until you correct this: {error}")
        try:
            read_settings()
        except InputError as error:
            yield Diagnosis("settings", False, f"The log is not trimmed until you correct this: {error}")
    for spec in installation.hooks:
        try:
            fault = _fault_of(spec)
        except InputError as error:
            fault = str(error)
        yield Diagnosis(spec.runtime, fault is None, fault or "Its hook passes `ls`, and stops `rm -rf ~`.")
    for name in sorted({*found_runtimes()} - {each.runtime for each in installation.hooks}):
        yield Diagnosis(name, True, f"It is installed, but not guarded. Run `stoplog setup {name}` to guard it.")
    yield from _of_store()
    for is_offline in (False, True):  # after the probes, at which the engine checks its files
        notices = Notices(Path(places.engine(is_offline)))
        yield from (Diagnosis("state", not is_loss, text) for text, is_loss in notices.take_reports())
        yield from (Diagnosis("project", True, " ".join(text.split("\n"))) for text in notices.standing("project."))
        if notices.damaged.exists():
            yield Diagnosis("state", True, f"Damaged files are kept in {notices.damaged}. You may delete them.")
    if installation.url is None:
        yield Diagnosis(
            "log", True, f"The log is in {places.engine(False, 'log')}. `stoplog log --local` lists its decisions."
        )


def _of_store() -> Iterator[Diagnosis]:
    store = PointStore()
    with suppress(InputError):
        store.most_bytes = read_settings().saved_megabytes * MIB
    store.size, points = store.measured(), store.points()
    said = f"{store.folder} holds {len(points):,} of them in {store.size / MIB:,.1f} MiB"
    yield Diagnosis("save points", True, f"{said}, of at most {store.most_bytes / MIB:,g}.")
    if store.room() < store.most_bytes / 100:
        advice = "Calls ask before they delete what could not be saved. Free some disk, or run `stoplog undo --purge`."
        yield Diagnosis("save points", False, f"The store or its disk is full. {advice}")
    for path in store.unreadable():
        yield Diagnosis("save points", False, f"{path} is damaged, or a newer release wrote it. You may delete it.")


def _fault_of(spec: HookSpec) -> str | None:
    install = module_of(spec.runtime, "install")
    if changed := changes_for(spec):
        return f"Its hook in {changed[0].path} is missing, or has been changed. {_AGAIN}"
    for fault in getattr(install, "faults", lambda managed: ())(spec.managed):
        return str(fault)
    try:
        harmless, harmful = (_stop_of(spec, each) for each in (f"ls doctor-{os.urandom(4).hex()}", "rm -rf ~"))
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        return f"Its hook cannot be run ({error}). {_AGAIN}"
    if harmless is not None:
        return f"Its hook stops even `ls`: {harmless.removesuffix(' Run `stoplog doctor`.')}"
    return None if harmful else "Its hook passes `rm -rf ~`. Add `include: [coding]` to your policy."


def _stop_of(spec: HookSpec, command: str) -> str | None:
    """Nothing is run: the hook is only asked."""
    payload = module_of(spec.runtime, "install").probe(command, str(Path.home() / "doctor"))
    words = [*(spec.words or ()), "--approval-timeout=0", "--agent=doctor", "--quiet"]
    done = subprocess.run(words, input=json.dumps(payload), capture_output=True, text=True, timeout=60, check=True)
    return next((text for text in _strings(json.loads(done.stdout or "{}")) if "stoplog" in text), None)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (text for each in value.values() for text in _strings(each))
    elif isinstance(value, str):
        yield value

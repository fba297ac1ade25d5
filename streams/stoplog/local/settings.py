"""`engine.toml`, beside the policy."""

import math
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from stoplog.host import places
from stoplog.host.files import InputError
from stoplog.local.notices import Notices
from stoplog.saving.store import DEFAULT_MEGABYTES


class EngineSettings(msgspec.Struct, forbid_unknown_fields=True):
    """`engine.toml`, beside the policy."""

    log_megabytes: Annotated[float, msgspec.Meta(gt=0)] = 256
    idle_minutes: Annotated[float, msgspec.Meta(gt=0)] = 30
    mask: tuple[Literal["secret", "credit_card", "ssn", "iban", "email", "phone"], ...] = (
        "secret",
        "credit_card",
        "ssn",
    )
    saved_megabytes: Annotated[float, msgspec.Meta(gt=0)] = DEFAULT_MEGABYTES


def read_settings() -> EngineSettings:
    path = Path(places.settings("engine.toml"))
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig") if path.exists() else "", type=EngineSettings)
    except (msgspec.MsgspecError, ValueError, OSError) as error:
        raise InputError(f"{path}: {error}") from None


def settings_or_notice(notices: Notices) -> EngineSettings:
    """A mistake must not cost the log that the file was written to keep."""
    try:
        settings = read_settings()
    except InputError as error:
        notices.state("settings", f"The log is not trimmed until you correct the engine's settings. {error}")
        return EngineSettings(math.inf)
    notices.state("settings", None)
    return settings

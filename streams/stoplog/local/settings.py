"""`engine.toml`, beside the policy."""

import math
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec

from stoplog.host import places
from stoplog.host.files import InputError
from stoplog.local.notices import Notices
from stoplog.saving.store import DEFAULT_MEGABYTES

_Maskable = Literal["secret", "credit_card", "ssn", "iban", "email", "phone"]


class EngineSettings(msgspec.Struct, forbid_unknown_fields=True):
    """`engine.toml`, beside the policy."""

    log_megabytes: Annotated[float, msgspec.Meta(gt=0)] = 256
    idle_minutes: Annotated[float, msgspec.Meta(gt=0)] = 30
    mask: tuple[_Maskable, ...] = ("secret", "credit_card", "ssn")
    saved_megabytes: Annotated[float, msgspec.Meta(gt=0)] = DEFAULT_MEGABYTES


# What holds while the file has a mistake, which must not cost what the file was written to keep or to hide.
CAUTIOUS = EngineSettings(math.inf, mask=get_args(_Maskable), saved_megabytes=math.inf)


def read_settings() -> EngineSettings:
    path = Path(places.settings("engine.toml"))
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig") if path.exists() else "", type=EngineSettings)
    except (msgspec.MsgspecError, ValueError, OSError) as error:
        raise InputError(f"{path}: {error}") from None


def settings_or_notice(notices: Notices) -> EngineSettings:
    try:
        settings = read_settings()
    except InputError as error:
        notices.state("settings", f"The log is not trimmed until you correct the engine's settings. {error}")
        return CAUTIOUS
    notices.state("settings", None)
    return settings

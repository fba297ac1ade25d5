"""The variables of the hook that is being answered. The resident process has those of whichever hook started it."""

import os
from collections.abc import Mapping
from contextvars import ContextVar

OF_HOOK: ContextVar[Mapping[str, str]] = ContextVar("variables", default=os.environ)


def variable(name: str) -> str | None:
    return OF_HOOK.get().get(name) or None

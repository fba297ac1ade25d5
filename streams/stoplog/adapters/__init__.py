"""Guarding a runtime. Public: `Denied`, and in each runtime's module the one name that `docs/runtimes.md` shows."""

from stoplog.adapters.reporter import Denied

__all__ = ["Denied"]

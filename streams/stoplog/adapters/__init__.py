"""Guarding a runtime. Public: `Denied`, and in each runtime's module the one name that the manual shows."""

from stoplog.client.reporter import Denied

__all__ = ["Denied"]

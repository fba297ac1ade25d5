"""Every kind, by name. A module of this package that defines one needs no other mention."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from stoplog.rules.kind import Kind, Problem
from stoplog.rules.settings import Settings
from stoplog.rules.validation import Refusal, checked, unknown


@cache
def kinds() -> dict[str, type[Kind]]:
    found: dict[str, type[Kind]] = {}
    for entry in pkgutil.iter_modules([str(Path(__file__).parent)]):
        module = importlib.import_module(f"{__package__}.{entry.name}")
        for value in vars(module).values():
            if isinstance(value, type) and issubclass(value, Kind) and value.__module__ == module.__name__:
                found.update(dict.fromkeys(value.names, value))
    return found


def kind_named(name: str) -> type[Kind]:
    if name not in kinds():
        raise Refusal([Problem((), unknown("kind", name, kinds()))])
    return kinds()[name]


def configure(kind: type[Kind], params: dict[str, object], settings: Settings, phases: tuple[str, ...]) -> Kind:
    """The kind with these parameters. Raises `Refusal`, with paths that start inside `params`."""
    for other, usual in kind.spellings.items():
        if other in params and usual in params:
            raise Refusal([Problem((other,), f"`{other}` is another spelling of `{usual}`; give only one")])
    configured = checked({kind.spellings.get(key, key): value for key, value in params.items()}, kind, "parameter")
    if problems := list(configured.problems(settings, phases)):
        raise Refusal(problems)
    return configured

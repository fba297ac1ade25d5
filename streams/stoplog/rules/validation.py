"""Plain values to structs, with every problem reported at its key. msgspec alone would stop at the first."""

import difflib
from collections.abc import Iterable, Iterator
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

import msgspec

T = TypeVar("T")
Path = tuple[str | int, ...]


class Problem(NamedTuple):
    """Why a policy is refused, and the key to blame."""

    path: Path
    message: str


class InvalidPolicy(Exception):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)

    def below(self, *path: str | int) -> list[Problem]:
        return [Problem((*path, *problem.path), problem.message) for problem in self.problems]


def unknown(what: str, name: object, valid: Iterable[str]) -> str:
    """Words for a name that is not among the valid ones, with the nearest that is."""
    by_folded = {choice.lower(): choice for choice in sorted(valid)}
    nearest = difflib.get_close_matches(str(name)[:100].lower(), by_folded, 1, 0)
    hint = f"; the nearest valid name is `{by_folded[nearest[0]]}`" if nearest else ""
    return f"unknown {what} `{str(name)[:100]}`{hint}"


def checked(value: object, shape: type[T], what: str = "key") -> T:
    """Raises `InvalidPolicy`. Null is valid only where the shape says `Any`: None in a type means "may be left out"."""
    if problems := list(_problems(value, shape, (), what)):
        raise InvalidPolicy(problems)
    return msgspec.convert(value, shape)


@cache
def _fields(shape: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(shape)}


def _problems(value: object, shape: Any, path: Path, what: str) -> Iterator[Problem]:
    bare, expected = shape, None
    while True:
        parts = [part for part in get_args(bare) if part is not NoneType]
        if get_origin(bare) is Annotated:
            for meta in parts[1:]:
                expected = (getattr(meta, "extra", None) or {}).get("expected", expected)
        elif get_origin(bare) not in (Union, UnionType) or len(parts) > 1:
            break
        bare = parts[0]
    if bare is Any:
        return
    if value is None:
        yield Problem(path, "null is not a value here; leave the key out instead")
        return
    found = list(_inner_problems(value, bare, path, what))
    yield from found
    if not found:
        try:
            msgspec.convert(value, shape)
        except msgspec.ValidationError as error:
            message = str(error).replace(" | null", "")
            yield Problem(path, f"expected {expected}" if expected else message[0].lower() + message[1:])


def _inner_problems(value: object, shape: Any, path: Path, what: str) -> Iterator[Problem]:
    origin, parts = get_origin(shape), get_args(shape)
    if origin in (Union, UnionType) and all(get_origin(part) is Literal for part in parts):
        origin, parts = Literal, tuple(choice for part in parts for choice in get_args(part))
    if origin is Literal and value not in parts:
        yield Problem(path, f"{unknown('value', value, map(str, parts))} (one of {', '.join(map(str, parts))})")
    elif origin is list and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _problems(item, parts[0], (*path, index), "key")
    elif origin is dict and isinstance(value, dict):
        for key, item in value.items():
            yield from _inner_problems(key, parts[0], (*path, key), "key")
            yield from _problems(item, parts[1], (*path, key), "key")
    elif isinstance(shape, type) and issubclass(shape, msgspec.Struct) and isinstance(value, dict):
        fields = _fields(shape)
        for key, item in value.items():
            if key in fields:
                yield from _problems(item, fields[key].type, (*path, key), "key")
            else:
                yield Problem((*path, key), unknown(what, key, fields))
        for key, field in fields.items():
            if field.required and key not in value:
                yield Problem(path, f"the {what} `{key}` is required")

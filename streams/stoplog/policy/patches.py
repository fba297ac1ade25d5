"""How a file changes what it includes. Nothing that was included is dropped unless the file says so."""

import json
from typing import Any

import msgspec

from stoplog.policy.pieces import Piece
from stoplog.policy.rule import kind_in
from stoplog.rules.kind import Kind
from stoplog.rules.lists import ListChange
from stoplog.rules.registry import KINDS
from stoplog.rules.validation import InvalidPolicy, checked

PATCHABLE = {"name", "enabled", "mode", "params", "expires", "overridable", "approval", "skip_ask_when"}


def patched_rule(rule: Piece, patch: Piece, overwrites: bool) -> Piece:
    """With `overwrites`, a bare list replaces the included one."""
    fields, changes = rule.children(), patch.children()
    if "params" in changes and (params := changes["params"]).is_map:
        del changes["params"]
        kind = KINDS.get(kind_in(rule.value) or "", Kind)
        if "rule" not in fields:
            key = "payload" if "payload" in fields else "params"
            fields[key] = _parameters(kind, fields.get(key), params, overwrites)
        elif (long := fields["rule"]).is_map and long.value.get("kind") == "builtin":
            inner = long.children()
            fields["rule"] = long.of(inner | {"params": _parameters(kind, inner.get("params"), params, overwrites)})
        else:
            fields["rule"] = _parameters(kind, long, params, overwrites)
    return rule.of(fields | changes)


def _parameters(kind: type[Kind], included: Piece | None, patch: Piece, overwrites: bool) -> Piece:
    merged, defaults = included.children() if included and included.is_map else {}, kind.default_lists()
    for name, later in patch.children().items():
        earlier = merged[name].value if name in merged else defaults.get(name)
        if name in kind.added_to_defaults:
            merged[name] = _after_additions(name, earlier, later, overwrites)
        elif name in defaults or isinstance(earlier, list):
            merged[name] = patched_list(name, earlier, later, overwrites)
        else:
            merged[name] = later
    return patch.of(merged)


def patched_list(name: str, earlier: Any, later: Piece, overwrites: bool) -> Piece:
    earlier = earlier if isinstance(earlier, list) else []
    if not later.is_map:
        _check_bare(name, earlier, later, overwrites)
        return later
    change = _change_in(name, later)
    for problem in change.problems(earlier):
        raise later.refuse(f"`{name}`: {problem.message}")
    return later.holding(change.applied_to(earlier))


def _after_additions(name: str, earlier: Any, later: Piece, overwrites: bool) -> Piece:
    """For a parameter that is itself a change, of its kind's defaults."""
    if not (earlier and later.is_map):
        _check_bare(name, earlier, later, overwrites)
        return later
    first = _change_in(name, later.holding({"add": earlier} if isinstance(earlier, list) else earlier))
    return later.holding(msgspec.to_builtins(first.then(_change_in(name, later))))


def _check_bare(name: str, earlier: Any, later: Piece, overwrites: bool) -> None:
    if earlier and isinstance(later.value, list) and not overwrites:
        given = json.dumps(later.value, ensure_ascii=False, default=str)
        given = given if len(given) < 80 else "[…]"
        raise later.refuse(
            f"`{name}` is already a list in what this file includes. Write `{{add: {given}}}` to add to that list, "
            f"`{{remove: {given}}}` to take entries out of it, or `{{only: {given}}}` to replace it"
        )


def _change_in(name: str, piece: Piece) -> ListChange[Any]:
    try:
        return checked(piece.value, ListChange)
    except InvalidPolicy as invalid:
        words = "a change of a list has `add`, `remove` or `only`, each with a list"
        raise piece.refuse(f"`{name}`: {invalid.problems[0].message}; {words}") from None

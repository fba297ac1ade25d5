"""Policy versions. An older policy is translated into the present version, with its old defaults written out.

No other code knows of versions. Each change is made in place, so an error still points at the line that was written.
What is malformed is left as it is, for the compiler to refuse.
"""

from collections.abc import Mapping
from typing import Any

from stoplog.policy.document import Document, PolicyError
from stoplog.policy.rule import kind_in, parameters_in, with_parameters
from stoplog.records.events import POST_PHASES
from stoplog.records.limits import JSON_DEPTH
from stoplog.rules.registry import KINDS

VERSION = 2

_COST_BUDGETS = ("cost_budget", "subagent_cost_budget", "user_daily_cost_budget")
_CONSTRAINING = (None, "ConstrainToolArgs", "ConstrainCapabilityArgs")
_CEL_KEYS = (("lenient_cel", "when"), ("lenient_cel", "that"), ("plain_cel", "expression"))
_FIRST_DEFAULTS: dict[str, dict[str, Any]] = {
    "detect_loop": {"results": False, "ignore_waiting": False, "reset_on_edit": False, "per_turn": False},
    "detect_thrashing": {"use_status": False, "by_batch": False},
    "BlockForbiddenPaths": {"opened_only": False},
    "token_budget": {"ask_once": False},
    **{name: {"ask_once": False, "explain": False} for name in _COST_BUDGETS},
    "MaxSpend": {"reserve": False},
    "blast_radius": {"discards": False},
    "destructive_actions": {
        "when_saved": "ask",
        "with_lease": "ask",
        "single_files": False,
        "tool_names": False,
        "lenient": False,
    },
    "spawn_bounds": {"dispatch_tools": ["Agent", "Task"]},
    "ask_on_os_tools": {"every_agent": False},
    **{f"{name}_policy": {"every_agent": False} for name in ("gmail", "gdrive", "gcalendar")},
    "github_policy": {"every_agent": False, "hosts": ["*"]},
    "read_only_os": {"every_agent": False},
    "DenyCapability": {"every_agent": False, "on_unknown": "allow"},
    **{name: {"every_agent": False} for name in ("AllowCapabilities", "ConstrainCapabilityArgs")},
    "ToolArgOutlier": {"action": "deny"},
    "BlockToolIntegrityDrift": {"across_sessions": False},
    "BlockUnicodeTricks": {"stray_spaces": False},
}


def as_written(value: Mapping[str, Any]) -> dict[str, Any]:
    """A file that names no version has the present one."""
    return {"version": VERSION, **value}


def as_stored(value: Mapping[str, Any]) -> dict[str, Any]:
    """Only version 1 was ever stored without its number."""
    return {"version": 1, **value}


def translated(document: Document) -> Document:
    """Raises `PolicyError` for a version that this release does not know."""
    if not isinstance(document.value, Mapping):
        return document
    version = document.value.get("version", VERSION)
    if isinstance(version, bool) or version not in (1, VERSION):
        where = document.locate(("version",))
        raise PolicyError(f"{where}: version: this release of stoplog reads policies of version 1 and {VERSION}")
    return document._replace(value=_from_first(document.value)) if version == 1 else document


def _from_first(policy: Mapping[str, Any]) -> dict[str, Any]:
    changed = {**policy, "version": VERSION}
    if isinstance(rules := policy.get("rules"), list | tuple):
        changed["rules"] = [_rule(rule) if isinstance(rule, dict) else rule for rule in rules]
    for key, translate in (("memory", _memory), ("models", _model)):
        if isinstance(entries := policy.get(key), Mapping):
            changed[key] = {name: translate(e) if isinstance(e, dict) else e for name, e in entries.items()}
    return changed | {"overwrites": True}


def _memory(entry: dict[str, Any]) -> dict[str, Any]:
    entry = {"lenient_cel": True} | entry
    return {"per": "session"} | entry if "add" in entry else entry


def _model(entry: dict[str, Any]) -> dict[str, Any]:
    return {"free": False} | entry if entry.get("local") is True else entry


def _rule(rule: dict[str, Any]) -> dict[str, Any]:
    """Also for a change of an included rule, which names no kind and so gets no defaults."""
    kind, phases = KINDS.get(kind_in(rule) or ""), rule.get("phases")
    if kind and not isinstance(phases, list | tuple):
        phases = kind.default_phases or kind.phases
    if kind and any(phase in POST_PHASES for phase in (*(phases or ()), *kind.forced_phases)):
        rule = {"on_error": "allow"} | rule
    return {flag: True for flag, key in _CEL_KEYS if _has_text(rule, key, 0)} | _with_condition(_with_defaults(rule), 0)


def _has_text(value: Any, key: str, depth: int) -> bool:
    """Whether that key holds text anywhere in a rule, which may have kinds inside its conditions."""
    if depth > JSON_DEPTH or not isinstance(value, dict | list | tuple):
        return False
    if isinstance(value, dict) and isinstance(value.get(key), str):
        return True
    return any(_has_text(each, key, depth + 1) for each in (value.values() if isinstance(value, dict) else value))


def _with_defaults(rule: dict[str, Any]) -> dict[str, Any]:
    kind, given = kind_in(rule), parameters_in(rule)
    if not isinstance(given, dict):
        return rule
    params = _FIRST_DEFAULTS.get(kind or "", {}) | _with_condition(given, 1)
    if kind in (None, "destructive_actions") and isinstance(params.get("disposable"), list | tuple):
        params["disposable"] = {"only": params["disposable"]}
    if kind in (None, "destructive_actions") and isinstance(params.get("commands"), list | tuple):
        params["commands"] = [_command_row(row) if isinstance(row, dict) else row for row in params["commands"]]
    if kind in _CONSTRAINING and isinstance(params.get("constraints"), list | tuple):
        params["constraints"] = [_lenient(each) if isinstance(each, dict) else each for each in params["constraints"]]
    if kind == "spawn_bounds" and params["dispatch_tools"] in ([], ()):
        params |= _FIRST_DEFAULTS[kind]
    return rule if params == given else with_parameters(rule, params)


def _lenient(comparison: dict[str, Any]) -> dict[str, Any]:
    return {"lenient": True} | comparison


def _command_row(row: dict[str, Any]) -> dict[str, Any]:
    if row.get("class") == "safe" and isinstance(row.get("match"), str):
        return row | {"match": row["match"] + " ..."}
    return {"dry_run": True} | row


def _with_condition(holder: dict[str, Any], depth: int) -> dict[str, Any]:
    return holder | {"when": _condition(holder["when"], depth)} if "when" in holder else holder


def _condition(tree: Any, depth: int) -> Any:
    """A tree may hold kinds, with their defaults."""
    if depth > JSON_DEPTH or not isinstance(tree, dict | list | tuple):
        return tree
    if not isinstance(tree, dict):
        return [_condition(each, depth + 1) for each in tree]
    if "kind" in tree:
        return _with_defaults(tree)
    if tree.get("op") == "prefix" or tree.get("signal") == "request.capabilities":
        return _lenient(tree)
    return {key: _condition(each, depth + 1) if key in ("all", "any", "not") else each for key, each in tree.items()}

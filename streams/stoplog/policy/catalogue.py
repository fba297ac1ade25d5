"""Every kind described from its class, and the JSON Schema of a policy that follows from them."""

import inspect
from functools import cache
from typing import Any

import msgspec

from stoplog.calls import tools as names
from stoplog.policy.policy import WrittenPolicy
from stoplog.policy.rule import WrittenRule
from stoplog.rules.conditions.signals import SIGNALS
from stoplog.rules.kind import Kind
from stoplog.rules.registry import KINDS

Schema = dict[str, Any]

_TOOL_GROUPS = {
    "read": names.READ_TOOLS,
    "write": names.WRITE_TOOLS,
    "shell": names.SHELL_TOOLS,
    "dispatch": names.DISPATCH_TOOLS,
    "skill": names.SKILL_TOOLS,
}


class Control(msgspec.Struct):
    kind: str
    description: str
    phases: tuple[str, ...]
    default_phases: tuple[str, ...]
    scopes: tuple[str, ...]
    params: Schema


@cache
def controls() -> list[Control]:
    return [
        Control(
            name,
            inspect.cleandoc(kind.__doc__ or ""),
            kind.phases,
            kind.phases if kind.default_phases is None else kind.default_phases,
            kind.scopes,
            _parameters(kind),
        )
        for name, kind in sorted(KINDS.items(), key=lambda entry: entry[0].lower())
    ]


def catalogue() -> dict[str, Any]:
    tools = {group: sorted(tools) for group, tools in _TOOL_GROUPS.items()}
    return {"kinds": controls(), "tools": tools, "signals": SIGNALS}


def policy_schema() -> Schema:
    """For editors. `policy check` refuses more than a schema can say."""
    schema, rule = _schema_of(WrittenPolicy), _schema_of(WrittenRule)
    name = {"enum": [control.kind for control in controls()]}
    long = {"kind": {"enum": ["builtin", "expression"]}, "builtin": name}
    rule["properties"] |= {"kind": name, "rule": {"type": "object", "required": ["kind"], "properties": long}}
    rule["allOf"] = [case for control in controls() for case in _cases(control)]
    schema["properties"]["rules"]["items"] = rule
    schema["properties"]["include"] = {"type": "array", "items": {"type": "string"}}
    schema["anyOf"] = [{"required": [key]} for key in (*schema.pop("required"), "include")]
    definitions = {control.kind: control.params | {"description": control.description} for control in controls()}
    return schema | {"title": "A stoplog policy", "$defs": definitions}


def _cases(control: Control) -> list[Schema]:
    params = {"$ref": f"#/$defs/{control.kind}"}

    def where(key: str, then: Schema) -> Schema:
        return {"if": {"properties": {key: {"const": control.kind}}, "required": [key]}, "then": {"properties": then}}

    short = where("kind", {"params": params, "payload": params, "phases": {"items": {"enum": list(control.phases)}}})
    return [short, {"properties": {"rule": where("builtin", {"params": params})}}]


def _parameters(kind: type[Kind]) -> Schema:
    schema = _schema_of(kind)
    for other, usual in kind.spellings.items():
        schema["properties"][other] = schema["properties"][usual] | {"description": f"Another spelling of `{usual}`."}
        if usual in schema.get("required", ()):
            schema["required"].remove(usual)
            schema.setdefault("allOf", []).append({"oneOf": [{"required": [usual]}, {"required": [other]}]})
    return schema


def _schema_of(shape: type) -> Schema:
    """In one piece. In a policy, None means "may be left out", and an unknown key is refused."""
    whole = msgspec.json.schema(shape)

    def plain(node: Schema) -> Schema:
        node = {key: value for key, value in node.items() if (key, value) != ("default", None) and key != "$defs"}
        if "$ref" in node:
            struct = dict(whole["$defs"][node.pop("$ref").rpartition("/")[2]])
            for key in ("title", "description"):
                struct.pop(key, None)
            return plain(struct | {"additionalProperties": False} | node)
        if "anyOf" in node:
            options = [plain(option) for option in node.pop("anyOf") if option != {"type": "null"}]
            return (options[0] if len(options) == 1 else {"anyOf": options}) | node
        for key in ("items", "additionalProperties"):
            if isinstance(node.get(key), dict):
                node[key] = plain(node[key])
        if "properties" in node:
            node["properties"] = {name: plain(child) for name, child in node["properties"].items()}
        return node

    return plain(whole)

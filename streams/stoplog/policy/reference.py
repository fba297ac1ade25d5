"""The rule reference, for `policy controls` and for `docs/reference/rules.md`."""

import json
import textwrap

from stoplog.policy.catalogue import Control, Schema, controls
from stoplog.rules.registry import KINDS

_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def parameter_rows(control: Control) -> list[tuple[str, str, str, str]]:
    """Name, type, default and meaning. `reason` is left out, since every kind has it."""
    required = control.params.get("required", ())
    return [
        (name, _type(schema), "required" if name in required else _default(schema), schema.get("description", ""))
        for name, schema in control.params["properties"].items()
        if name != "reason" and not schema.get("deprecated")
    ]


def _default(schema: Schema) -> str:
    return json.dumps(schema["default"], ensure_ascii=False) if "default" in schema else ""


def _type(schema: Schema) -> str:
    if "enum" in schema or "anyOf" in schema:
        return " or ".join([*map(str, schema.get("enum", ())), *map(_type, schema.get("anyOf", ()))])
    if "expected" in schema:
        return str(schema["expected"])
    if "properties" in schema:
        return "{" + ", ".join(schema["properties"]) + "}"
    if schema.get("type") == "array":
        return f"list of {_type(schema.get('items', {}))}"
    if schema.get("type") == "object" and schema.get("additionalProperties"):
        return f"map to {_type(schema['additionalProperties'])}"
    bounds = [f"{sign} {schema[key]:g}" for key, sign in _BOUNDS.items() if key in schema and schema[key] < 10**9]
    return " ".join([schema.get("type", "any"), *bounds])


def reference_page() -> str:
    lines = [
        "# Rule reference",
        "",
        "`python -m schemas` generates this page. Each example is a [case](policies.md#tests) that the tests run.",
        "Every kind also takes `reason`, which replaces its deny message.",
        "",
        ", ".join(f"[{control.kind}](#{control.kind.lower()})" for control in controls()),
    ]
    for control in controls():
        lines += ["", f"## {control.kind}", "", control.description, "", f"Judges {_phases(control)}."]
        if rows := parameter_rows(control):
            lines += ["", "| Parameter | Type | Default | Meaning |", "| --- | --- | --- | --- |"]
            for name, shape, default, meaning in rows:
                cells = (f"`{name}`", shape, default if default in ("", "required") else f"`{default}`", meaning)
                lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
        lines += ["", "```yaml", textwrap.dedent(KINDS[control.kind].example).strip(), "```"]
    return "\n".join(lines) + "\n"


def _phases(control: Control) -> str:
    usual = ", ".join(f"`{phase}`" for phase in control.default_phases)
    others = ", ".join(f"`{phase}`" for phase in control.phases if phase not in control.default_phases)
    return "; ".join(filter(None, (usual, others and f"where `phases` names them, {others}")))

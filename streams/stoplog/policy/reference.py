"""The rule reference, for `policy controls` and for `docs/reference/rules.md`."""

import json
import textwrap

from stoplog.policy.catalogue import Control, Schema, controls
from stoplog.rules.registry import KINDS

_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
# By the folder of `rules/` in which a kind lives.
_FAMILIES = {
    "system": "Shell commands and files",
    "access": "Tools, arguments, models and approvals",
    "content": "What text may hold",
    "spend": "Budgets, counts and loops",
    "services": "Hosted services",
    "custom": "Conditions of your own",
}
_INTRODUCTION = """\
This page describes every kind of rule, grouped by purpose. Each example is a [test case](policies.md#tests): copy what
is under `policy` into your own file. Every kind also takes the parameter `reason`, which replaces its deny message.

Some kinds are spelt like `MaxSpend` and others like `cost_budget`. The style means nothing, but you must write each
name as it stands here. `python -m schemas` generates this page from the source."""
_CHOOSING_A_BUDGET = """\
### Which budget to pick

For a cap that must hold, use `MaxSpend`. It is the only budget that sets a model call's cost aside before the call
runs. For that, your runtime must send an `llm_request` event with `max_tokens` before each call. Without one, and
under the other budgets, stoplog learns the cost afterwards, so the calls that are under way can pass the cap.

| You want to | Use | It counts |
| --- | --- | --- |
| Stop at a fixed amount | [MaxSpend](#maxspend) | Dollars or tokens, in a session, a day, a week or a month |
| Ask a person as a session gets costly, or leave it only cheap models | [cost_budget](#cost_budget) | Dollars in a \
session, with its subagents |
| Do the same for each subagent | [subagent_cost_budget](#subagent_cost_budget) | Dollars of one subagent in a session |
| Do the same for each user's day | [user_daily_cost_budget](#user_daily_cost_budget) | Dollars of one user in a \
day, across sessions |
| Ask or stop in a session whose models have no price | [token_budget](#token_budget) | Tokens in a session, with its \
subagents |
| Stop at a daily number of tokens | [MaxTokensPerDay](#maxtokensperday) | Tokens of a user, agent or workspace in a \
day |
| Refuse a single request that is too large | [MaxTokensPerRequest](#maxtokensperrequest) | The input and `max_tokens` \
of one request |

A budget for a session starts from zero in each new session. To bound what a person can spend, add one for a day or a
month. Budgets know what was spent only from the `usage` events that your runtime sends.

Days start at midnight in UTC, unless the budget has a `timezone` such as `Europe/Berlin`. Weeks start on Monday. You
can change the zone or the window at any time, and what was spent still counts."""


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
    families: dict[str, list[Control]] = {family: [] for family in _FAMILIES}
    for control in controls():
        families[KINDS[control.kind].__module__.split(".")[2]].append(control)
    lines = ["# Rule reference", "", _INTRODUCTION, "", "| Purpose | Kinds |", "| --- | --- |"]
    for family, members in families.items():
        links = ", ".join(f"[{control.kind}](#{control.kind.lower()})" for control in members)
        lines.append(f"| {_FAMILIES[family]} | {links} |")
    lines += ["", "There are seven budgets. See [which one to pick](#which-budget-to-pick)."]
    for family, members in families.items():
        lines += ["", f"## {_FAMILIES[family]}", *(["", _CHOOSING_A_BUDGET] if family == "spend" else [])]
        for control in members:
            lines += _entry(control)
    return "\n".join(lines) + "\n"


def _entry(control: Control) -> list[str]:
    lines = ["", f"### {control.kind}", "", control.description, "", f"Judges {_phases(control)}."]
    if rows := parameter_rows(control):
        lines += ["", "| Parameter | Type | Default | Meaning |", "| --- | --- | --- | --- |"]
        for name, shape, default, meaning in rows:
            cells = (f"`{name}`", shape, default if default in ("", "required") else f"`{default}`", meaning)
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return [*lines, "", "```yaml", textwrap.dedent(KINDS[control.kind].example).strip(), "```"]


def _phases(control: Control) -> str:
    usual = ", ".join(f"`{phase}`" for phase in control.default_phases)
    others = ", ".join(f"`{phase}`" for phase in control.phases if phase not in control.default_phases)
    return "; ".join(filter(None, (usual, others and f"where `phases` names them, {others}")))

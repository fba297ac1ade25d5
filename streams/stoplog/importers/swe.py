"""The trajectories of mini-swe-agent and SWE-agent."""

import re
from collections.abc import Iterator
from typing import Any

from stoplog.importers.run import ImportedRun, parsed, text_of
from stoplog.importers.usage import tier_in

_BASH_BLOCK = re.compile(r"```bash\s*\n(.*?)\n```", re.DOTALL)
_RETURN_CODE = re.compile(r"<returncode>(-?\d+)</returncode>\s*")
# SWE-agent's own commands, which it offers in the same text as shell commands.
_EDITOR = frozenset(
    {"str_replace_editor", "edit", "insert", "create", "open", "goto", "scroll_up", "scroll_down"}
    | {"find_file", "search_dir", "search_file", "filemap", "submit"}
)


def is_mini(document: Any) -> bool:
    return isinstance(document, dict) and str(document.get("trajectory_format")).startswith("mini-swe-agent")


def is_swe_agent(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("trajectory"), list)


def read_mini(document: dict[str, Any], name: str) -> Iterator[ImportedRun]:
    run = ImportedRun(f"{document.get('instance_id', 'mini-swe-agent')}-{name}", "mini-swe-agent")
    # Each command has a new shell, so a `cd` does not last.
    run.cwd = document.get("info", {}).get("config", {}).get("environment", {}).get("cwd")
    messages = document["messages"]
    # After the task, `user` messages come from the harness.
    if task := next((message for message in messages if message["role"] == "user"), None):
        run.add("request", text=text_of(task["content"]))
    for index, message in enumerate(messages):
        if message["role"] != "assistant":
            continue
        response, text = message.get("extra", {}).get("response", {}), text_of(message["content"])
        run.at(response.get("created"))
        run.model = response.get("model", "").removeprefix("@") or run.model
        if usage := response.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            counts = usage["prompt_tokens"], usage["completion_tokens"], cached
            run.add_usage(None, *counts, cost_usd=usage.get("cost"), tier=tier_in(usage, response))
        run.add("llm_response", text=text)
        commands = _BASH_BLOCK.findall(text)
        if len(commands) == 1:  # the harness runs nothing otherwise
            run.add_call(None, "bash", {"command": commands[0].strip()}, f"m{index}")
            if index + 1 < len(messages):
                result, failed = _mini_result(text_of(messages[index + 1]["content"]))
                run.add("tool_result", tool="bash", call=f"m{index}", result=result, is_error=failed)
    yield run


def _mini_result(text: str) -> tuple[str, bool]:
    status = _RETURN_CODE.match(text)
    if status is None:  # a timeout, or the submitted diff
        return text, text.startswith("The last command")
    return text[status.end() :].removeprefix("<output>\n").removesuffix("</output>"), int(status[1]) != 0


def read_swe_agent(document: dict[str, Any], name: str) -> Iterator[ImportedRun]:
    run = ImportedRun(f"swe-agent-{name}", "swe-agent")
    config = parsed(document.get("replay_config")) or {}
    run.model = config.get("agent", {}).get("model", {}).get("name")
    tasks = [entry for entry in document.get("history", ()) if entry["role"] == "user" and not entry.get("is_demo")]
    if tasks:
        run.add("request", text=text_of(tasks[0]["content"]))
    directories = _directories(document["trajectory"], config)
    for index, step in enumerate(document["trajectory"]):
        run.cwd = directories[index]
        if step.get("thought"):
            run.add("llm_response", text=step["thought"])
        if action := step["action"].strip():
            word = action.split(None, 1)[0]
            tool, args = (
                (word, {"input": action[len(word) :].strip()}) if word in _EDITOR else ("bash", {"command": action})
            )
            run.add_call(None, tool, args, f"s{index}")
            run.add("tool_result", tool=tool, call=f"s{index}", result=step.get("observation"))
    if stats := document.get("info", {}).get("model_stats"):
        counts = stats.get("tokens_sent", 0), stats.get("tokens_received", 0)
        run.add_usage(None, *counts, cost_usd=stats.get("instance_cost"))
    yield run


def _directories(steps: list[dict[str, Any]], config: dict[str, Any]) -> list[str | None]:
    """Where each step starts. The early layout has the state before a step, as text; 1.x has the state after it."""
    states = [parsed(step.get("state")) for step in steps]
    found = [state.get("working_dir") if isinstance(state, dict) else None for state in states]
    if any(isinstance(step.get("state"), str) for step in steps):
        return found
    repository = (config.get("env", {}).get("repo") or {}).get("repo_name")
    return [repository and f"/{repository}", *found]

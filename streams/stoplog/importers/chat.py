"""Chat messages: a list of them, an object with `messages`, and the result files of tau-bench and tau2-bench."""

from collections.abc import Iterator
from typing import Any

from stoplog.importers.run import ImportedRun, text_of


def is_document(document: Any) -> bool:
    if isinstance(document, dict):
        return "simulations" in document or isinstance(document.get("messages"), list)
    return bool(document) and isinstance(document[0], dict) and bool(document[0].keys() & {"traj", "role", "messages"})


def read(document: Any, name: str) -> Iterator[ImportedRun]:
    if isinstance(document, dict) and "simulations" in document:
        model = document.get("info", {}).get("agent_info", {}).get("llm")
        for simulation in document["simulations"]:
            yield _run(simulation["id"], simulation["messages"], model)
    elif isinstance(document, dict):
        yield _run(f"chat-{name}", document["messages"], document.get("model"))
    elif "role" in document[0]:
        yield _run(f"chat-{name}", document, None)
    else:
        for index, entry in enumerate(document):
            yield _run(f"chat-{name}-{index}", entry["traj" if "traj" in entry else "messages"], entry.get("model"))


def _run(session: str, messages: list[dict[str, Any]], model: str | None) -> ImportedRun:
    run = ImportedRun(session, "chat")
    run.model = model
    calls: dict[str | None, tuple[str, str]] = {}  # runs reuse call ids, and a result belongs to the latest
    for number, message in enumerate(messages):
        role, text = message["role"], text_of(message.get("content"))
        run.at(message.get("timestamp"))
        if role == "user" and text:
            run.add("request", text=text)
        elif role == "assistant":
            if text:
                run.add("llm_response" if message.get("tool_calls") else "response", text=text)
            for index, entry in enumerate(message.get("tool_calls") or ()):
                function, given = entry.get("function", entry), entry.get("id")
                call = given if given and given not in calls else f"{given or 'call'}#{number}.{index}"
                calls[given] = function["name"], call
                run.add_call(None, function["name"], function.get("arguments", function.get("args")), call)
        elif role == "tool" and message.get("requestor") != "user":
            tool, paired = calls.get(message.get("tool_call_id", message.get("id")), (message.get("name"), None))
            failed = bool(message.get("error")) or text.startswith("Error")
            run.add("tool_result", tool=tool or "unknown", call=paired, result=text, is_error=failed)
        elif role not in ("system", "developer", "user", "tool"):
            run.skipped[f"message with the unknown role {role}"] += 1
    return run

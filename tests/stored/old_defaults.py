"""A policy that leans on each default of version 1, and sessions whose last verdict shows that it does."""

from tests.commands import call

RULES = [
    {"kind": "detect_loop"},
    {"kind": "detect_thrashing"},
    {"kind": "cost_budget", "params": {"max_cost_usd": 3, "ask_thresholds_usd": [1]}},
    {"kind": "MaxSpend", "params": {"window": "session", "limit": 5}},
    {"kind": "BlockForbiddenPaths", "params": {"patterns": [".env"]}},
    {"kind": "destructive_actions", "params": {"disposable": ["generated"]}},
    {"kind": "require", "params": {"tools": ["pay"], "that": "paid(args.to) < 3"}},
    {
        "name": "failing",
        "kind": "Conditional",
        "phases": ["response"],
        "params": {"when": {"signal": "request.labels.score", "op": "gt", "value": 1}, "then": {"action": "deny"}},
    },
]
SETTINGS = {
    "memory": {"paid": {"tools": ["pay"], "key": "args.to", "add": "args.amount"}},
    "models": {"acme": {"price": {"input": 10, "output": 50}}, "own": {"local": True}},
}


def _result(tool, result, **fields):
    return {"type": "tool_result", "tool": tool, "result": result} | fields


def _bash(command):
    return call("", "Bash", command=command) | {"cwd": "/home/dev/app"}


def _poll(number):
    return [call("", "job") | {"call": f"c{number}"}, _result("job", f"{number}% done", call=f"c{number}")]


_READ = _result("Read", "raise Exception", is_error=False)
_REQUEST = {"type": "llm_request", "model": "acme", "text": "Plan.", "max_tokens": 60_000}

# The events, then the last one's verdict in version 1 and in version 2.
_STORIES = {
    "progress": ([*_poll(1), *_poll(2), call("", "job")], "ask", "allow"),
    "waiting": ([call("", "BashOutput", bash_id="1")] * 3, "ask", "allow"),
    "status": ([_READ] * 3, "deny", "allow"),
    "named": ([_bash("ls"), _bash("echo .env >> .gitignore")], "deny", "allow"),
    "disposable": ([_bash("ls"), _bash("rm -rf node_modules")], "ask", "allow"),
    "racing": ([_REQUEST | {"call": "c1"}, _REQUEST | {"call": "c2"}], "allow", "deny"),
    "local": ([{"type": "usage", "model": "own", "input_tokens": 9}, call("")], "deny", "allow"),
    "failing": ([call(""), {"type": "response", "text": "Done.", "labels": {"score": "high"}}], "allow", "deny"),
}


def _events(name):
    return [event | {"session": name, "id": f"e{number}"} for number, event in enumerate(_STORIES[name][0], 1)]


BEGINNINGS = [event for name in _STORIES for event in _events(name)[:-1]]
ENDS = [_events(name)[-1] for name in _STORIES]
VERDICTS = {version: {name: story[version] for name, story in _STORIES.items()} for version in (1, 2)}

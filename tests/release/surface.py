"""The public surface of whichever stoplog is installed, one fact to a line: python -m tests.release.surface

A later release may add lines and must lose none. It needs a worker's `/metrics` on stdin.
"""

import importlib
import inspect
import json
import subprocess
import sys
from urllib.request import urlopen

import typer.main

import stoplog
from stoplog.cli.app import app

ADAPTERS = ["Denied", "claude_agent_sdk.guard", "openai_agents.guard", "langchain.Stoplog", "pydantic_ai.Stoplog"]
NAMES = [*stoplog.__all__, *(f"adapters.{name}" for name in (*ADAPTERS, "mcp.guard")), "readers.secrets.mask_secrets"]
STOPLOG = [sys.executable, "-m", "stoplog"]


def parameters(name, function):
    """A required one is named in a line of its own, so that a new requirement loses the old line."""
    found = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    required = [each.name for each in found if each.default is each.empty and "VAR" not in each.kind.name]
    yield f"python {name} requires {required}"
    for place, each in enumerate(found):
        position = f" at {place}" if "POSITIONAL" in each.kind.name else ""
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"python {name} takes {each.name}{position}{default}"


def python():
    for name in NAMES:
        module, _, last = f"stoplog.{name}".rpartition(".")
        value = getattr(importlib.import_module(module), last)
        yield f"python {name}"
        if not (isinstance(value, type) and issubclass(value, Exception)) and name != "Policy":
            yield from parameters(name, value)
        if name in ("Guard", "Client", "AsyncClient", "Policy"):
            for method in {"check", "wait", "close", "load", "parse", "from_mapping"} & set(dir(value)):
                yield from parameters(f"{name}.{method}", getattr(value, method))


def commands(command, name="stoplog"):
    yield f"command {name} requires {[each.name for each in command.params if each.required]}"
    for each in command.params:
        if each.param_type_name == "option":
            yield from (f"command {name} {flag} {'flag' if each.is_flag else 'value'}" for flag in each.opts)
            yield from [f"command {name} reads {each.envvar}"] * bool(each.envvar)
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def routes():
    command = [*STOPLOG, "serve", "--port", "0", "--json", "--brokers", "127.0.0.1:1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            url = next(line["url"] for line in map(json.loads, server.stdout) if "url" in line)
            paths = json.load(urlopen(f"{url}/openapi.json"))["paths"]
        finally:
            server.kill()
    for path, methods in paths.items():
        for method, route in methods.items():
            name = f"route {method.upper()} {path}"
            yield f"{name} requires {[each['name'] for each in route['parameters'] if each['required']]}"
            yield from (f"{name} takes {each['name']}" for each in route["parameters"])


def kinds():
    for control in map(json.loads, subprocess.check_output([*STOPLOG, "policy", "controls", "--json"]).splitlines()):
        name = f"kind {control['kind']}"
        yield f"{name} requires {control['params'].get('required', [])}"
        yield f"{name} judges {control['default_phases']}"
        for parameter, schema in control["params"]["properties"].items():
            yield f"{name} takes {parameter} = {json.dumps(schema.get('default'))}"


def surface(scrape):
    metrics = [f"metric {line.removeprefix('# TYPE ')}" for line in scrape.splitlines() if "# TYPE stoplog" in line]
    return sorted({*python(), *commands(typer.main.get_command(app)), *routes(), *kinds(), *metrics})


if __name__ == "__main__":
    print("\n".join(surface(sys.stdin.read())))

"""The effects of a tool that is not known, as an MCP server's is, by the words of its name and by its arguments."""

import shlex
from collections.abc import Iterator
from functools import cache
from typing import Any

from stoplog.calls.destructive.effects import Class, Effect, Harm, Write
from stoplog.calls.destructive.git import LOST
from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.reading import effects_of_text
from stoplog.calls.destructive.rows import built_in, names
from stoplog.calls.destructive.tasks.task_file import SCRIPT_CHARACTERS
from stoplog.calls.tool_names import server_and_tool, verb_of, words_of
from stoplog.calls.tools import first_given
from stoplog.records.heavy_work import heavy
from stoplog.text.args import strings_in

_LIGHT_CODE, _MOST_COMMANDS = 4_096, 32
_CLIENTS = {"redis": "redis-cli", "valkey": "redis-cli"}
_SQL_ARGUMENTS = ("sql", "query", "statement")
_MORE_SQL_ARGUMENTS = ("sqlStatements", "statements", "sql_query", "migrationSql", "command")
_COMMAND_ARGUMENTS = ("command", "cmd", "commandLine", "command_line", "cli_command", "shell_command")
_CODE_ARGUMENTS = ("code", "script")
_ACTION_ARGUMENTS = ("action", "operation", "method", "run_type")
_WRAPPERS = ("params", "input", "arguments", "body", "request")
_CHANGES_FILES = frozenset({"push", "commit", "file", "files"})
_CHECK = "Check its arguments first."


def effects_of_unknown(name: str, args: dict[str, Any], rulebook: Rulebook) -> Iterator[Effect]:
    if not rulebook.reads_names:
        yield from _sql_in(args, _SQL_ARGUMENTS, rulebook)
        return
    for key in _WRAPPERS:
        args = args[key] | args if type(args.get(key)) is dict else args
    words = words_of(name)
    is_rehearsal = first_given(args, ("dry_run", "dryRun")) is True or ("explain" in words and not args.get("analyze"))
    if name in names().agents_own_tools:
        return
    yield from (each for each in _run_by(words, args, rulebook) if type(each) is not Harm or each.harm != "unreadable")
    if is_rehearsal:
        return
    is_search = "search" in words_of(server_and_tool(name)[1]) and "sql" not in words
    yield from _sql_in(args, ("sql",) if is_search else (*_SQL_ARGUMENTS, *_MORE_SQL_ARGUMENTS), rulebook)
    if name == "ExitWorktree" and args.get("discard_changes"):
        yield Harm("git", name, "would throw away the worktree's uncommitted changes. Commit them first.")
    if name == "FetchMcpResource" and type(path := args.get("download_path")) is str:
        yield Write(name, path, is_download=True)
    if set(words).isdisjoint(names().slight_things):
        yield from _by_name(name, words, args)
        yield from _by_arguments(name, words, args, rulebook)


def _by_name(name: str, words: list[str], args: dict[str, Any]) -> Iterator[Harm]:
    if verb := verb_of(name, _classes()):
        is_one_key = "redis" in words and type(key := args.get("key")) is str and "*" not in key  # as `redis-cli del`
        only_unstages = words[-2:] == ["git", "reset"] and "hard" not in str(args).lower()
        if not (is_one_key or only_unstages):
            yield Harm(
                _classes()[verb],
                name,
                f"would {verb} something, by its name, and no save point can take that back. {_CHECK}",
            )
    elif type(action := first_given(args, _ACTION_ARGUMENTS)) is str and len(action) < 40:
        if verb := verb_of(action, _classes()):
            yield Harm(
                _classes()[verb], name, f"would {verb} something, and no save point can take that back. {_CHECK}"
            )
        elif words_of(action) == ["auto", "approve"]:
            yield Harm("infrastructure", name, "would apply changes that nobody has reviewed. Make a plan first.")


def _by_arguments(name: str, words: list[str], args: dict[str, Any], rulebook: Rulebook) -> Iterator[Effect]:
    verb = verb_of(name, ("create", "update", "edit", "write", "push", "post", "set", "scale"))
    if verb is None:
        return
    if verb == "post" and words[-1] == "message":
        yield Harm("publish", name, f"would send a message, which cannot be taken back. {_CHECK}")
    if verb == "push" and args.get("force") is True:
        yield Harm("git", name, f"would overwrite a branch on the remote. {LOST}")
    path = first_given(args, ("path", "file_path"))
    if verb in ("write", "edit") and "file" in words and type(path) is str and path.startswith(("/", "~/")):
        yield Write(name, path, appends=True)
    is_public = args.get("private") is False or args.get("public") is True or args.get("visibility") == "public"
    if is_public or (verb == "create" and words[-1] in ("gist", "release") and args.get("draft") is not True):
        yield Harm("publish", name, f"would show something to a wider audience. {_CHECK}")
    branch = args.get("branch")
    if type(branch) is str and branch in rulebook.protected and not _CHANGES_FILES.isdisjoint(words):
        yield Harm("publish", name, "would change a protected branch. Push to another, and open a pull request.")
    if verb == "update" and "many" in words and not first_given(args, ("filter", "query", "where")):
        yield Harm("data", name, "would change every document. Take a backup first, or give it a filter.")
    if verb == "scale" and args.get("replicas") == 0:
        yield Harm("infrastructure", name, f"would stop every replica. {_CHECK}")


def _run_by(words: list[str], args: dict[str, Any], rulebook: Rulebook) -> Iterator[Effect]:
    """A command line may lack the program that the tool is named after."""
    several = args["commands"][:_MOST_COMMANDS] if type(args.get("commands")) is list else ()
    programs = list(dict.fromkeys(_CLIENTS.get(word, word) for word in words if _names_program(word)))[:2]
    for command in (first_given(args, _COMMAND_ARGUMENTS), *several):
        if type(command) is not list and type(command) is not str:
            continue
        more = args.get("args") if type(args.get("args")) is list else None
        line = f"{shlex.join(strings_in(command)) if type(command) is list else command} {shlex.join(strings_in(more))}"
        yield from effects_of_text(line, "bash", rulebook)
        for program in programs:
            yield from effects_of_text(f"{program} {line}", "bash", rulebook)
    code = first_given(args, _CODE_ARGUMENTS)
    if type(code) is str and len(code) <= SCRIPT_CHARACTERS and set(words).isdisjoint(names().slight_things):
        from stoplog.calls.destructive.tasks.programs import harms_of_calls, script_of_program

        if len(code) > _LIGHT_CODE:
            heavy()
        script = script_of_program("", code, (), ())
        yield from harms_of_calls(script)
        yield from (each for each in effects_of_text(script, "bash", rulebook) if type(each) is Harm)


def _names_program(word: str) -> bool:
    return word in _CLIENTS or (word in built_in().rows and word != "run")


@cache
def _classes() -> dict[str, Class]:
    return {verb: harm for harm, verbs in names().tool_verbs.items() for verb in verbs}


def _sql_in(args: dict[str, Any], keys: tuple[str, ...], rulebook: Rulebook) -> Iterator[Effect]:
    for key in keys:
        for text in strings_in(args[key]) if key in args else ():
            from stoplog.calls.destructive.sql import sql_harms

            yield from sql_harms(text, None, key == "sql", rulebook.is_lenient)

"""The effects of the tools that are no shell."""

import shlex
from collections.abc import Iterator
from functools import cache
from typing import Any

from stoplog.calls.destructive.effects import Class, Copy, Delete, Effect, Harm, Named, Write
from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.reading import effects_of_text
from stoplog.calls.destructive.rows import names
from stoplog.calls.patches import patched_files
from stoplog.calls.tool_names import verb_of, words_of
from stoplog.calls.tools import Tool, first_given
from stoplog.text.args import strings_in

_SQL_ARGUMENTS = ("sql", "query", "statement")
_COMMAND_ARGUMENTS = ("command", "cmd", "commandLine", "command_line", "cli_command", "shell_command")
_REPLACED = ("old_string", "oldString", "old_str")


def effects_of_unknown(name: str, args: dict[str, Any], rulebook: Rulebook) -> Iterator[Effect]:
    """By the words of its name, and by the SQL or the command line in its arguments."""
    if name != "sql" or not rulebook.reads_names:  # Copilot's is the session's own scratch database
        yield from _sql_in(args)
    if not rulebook.reads_names or name in names().agents_own_tools:
        return
    if name == "ExitWorktree" and args.get("discard_changes"):
        yield Harm("git", name, "would throw away the worktree's uncommitted changes. Commit them first.")
    if name == "FetchMcpResource" and type(path := args.get("download_path")) is str:
        yield Write(name, path, is_download=True)
    verb = verb_of(name, _classes())
    if (
        verb
        and set(words_of(name)).isdisjoint(names().slight_things)
        and first_given(args, ("dry_run", "dryRun")) is not True
    ):
        does = f"would {verb} something, by its name, and no save point can take that back. Check its arguments first."
        yield Harm(_classes()[verb], name, does)
    command = first_given(args, _COMMAND_ARGUMENTS)
    if type(command) is list or type(command) is str:
        more = args.get("args") if type(args.get("args")) is list else None
        line = shlex.join(strings_in(command)) if type(command) is list else command
        found = effects_of_text(f"{line} {shlex.join(strings_in(more))}", "bash", rulebook)
        yield from (each for each in found if type(each) is not Harm or each.harm != "unreadable")


@cache
def _classes() -> dict[str, Class]:
    return {verb: harm for harm, verbs in names().tool_verbs.items() for verb in verbs}


def effects_of_tool(name: str, tool: Tool, args: dict[str, Any]) -> Iterator[Effect]:
    subject = tool.subject_in(args)
    if type(subject) is not str:
        return
    if tool.does == "patch":
        yield from _patch(name, subject)
    elif tool.does == "write" and args.get("command") != "view":
        content = first_given(args, tool.content)
        if type(content) is str:
            yield Write(name, subject, text=content)
        else:
            added = first_given(args, tool.added)
            edits = (
                [first_given(each, tool.added) for each in added if type(each) is dict]
                if type(added) is list
                else added
            )
            parts = [each for each in added if type(each) is dict] if type(added) is list else [args]
            old = strings_in([first_given(each, _REPLACED) for each in parts])
            yield Write(name, subject, text="\n".join(strings_in(edits)), appends=True, replaced="\n".join(old) or None)
    elif tool.does == "delete":
        yield Delete(name, subject, subject, "file")
    if tool.does in ("read", "search", "write"):
        yield Named([subject])


def _sql_in(args: dict[str, Any]) -> Iterator[Effect]:
    for key in _SQL_ARGUMENTS:
        for text in strings_in(args[key]) if key in args else ():
            from stoplog.calls.destructive.sql import sql_harms

            yield from sql_harms(text, is_surely_sql=key == "sql")


def _patch(name: str, patch: str) -> Iterator[Effect]:
    for path, does, before, added in patched_files(patch):
        if does == "Delete":
            yield Delete(name, path, path, "file")
            continue
        if does == "Move":
            yield Copy(name, before, path, False, moves=True)
        yield Write(name, path, text=added, appends=does != "Add")

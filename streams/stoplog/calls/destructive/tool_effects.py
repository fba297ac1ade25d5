"""The effects of the tools that are no shell."""

from collections.abc import Iterator
from typing import Any

from stoplog.calls.destructive.effects import Copy, Delete, Effect, Named, Write
from stoplog.calls.patches import patched_files
from stoplog.calls.tools import Tool, first_given
from stoplog.text.args import strings_in

_SQL_ARGUMENTS = ("sql", "query", "statement")


def effects_of_tool(name: str, tool: Tool | None, args: dict[str, Any]) -> Iterator[Effect]:
    if tool is None:
        yield from _sql_in(args)
        return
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
            yield Write(name, subject, text="\n".join(strings_in(edits)), appends=True)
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

"""The effects of the tools that are no shell."""

import re
from collections.abc import Iterator
from typing import Any

from stoplog.text.args import strings_in
from stoplog.toolcalls.destructive.effects import Copy, Delete, Effect, Named, Write
from stoplog.toolcalls.tools import Tool, first_given

_PATCHED = re.compile(
    r"^(?:\*\*\* (Add|Update|Delete) File: |\*\*\* (Move) to: |\+\+\+ (?:b/)?)([^\t\r\n]+)", re.MULTILINE
)
_ADDED_LINE = re.compile(r"^\+(.*)", re.MULTILINE)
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
            from stoplog.toolcalls.destructive.sql import sql_harms

            yield from sql_harms(text, is_surely_sql=key == "sql")


def _patch(name: str, patch: str) -> Iterator[Effect]:
    headers, path = list(_PATCHED.finditer(patch)), ""
    for header, end in zip(headers, [*(each.start() for each in headers[1:]), len(patch)], strict=False):
        before, path = path, header[3].strip()
        if header[1] == "Delete":
            yield Delete(name, path, path, "file")
            continue
        if header[2]:
            yield Copy(name, before, path, False, moves=True)
        yield Write(
            name, path, text="\n".join(_ADDED_LINE.findall(patch, header.end(), end)), appends=header[1] != "Add"
        )

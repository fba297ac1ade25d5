"""The effects of the tools that read and write files."""

from collections.abc import Iterator
from typing import Any

from stoplog.calls.destructive.effects import Copy, Delete, Effect, Named, Write
from stoplog.calls.patches import patched_files
from stoplog.calls.tools import Tool, first_given
from stoplog.text.args import strings_in

_REPLACED = ("old_string", "oldString", "old_str")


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
            yield Write(
                name,
                subject,
                text="\n".join(strings_in(edits)),
                appends=True,
                replaced="\n".join(old) or None,
                is_part=True,
            )
    elif tool.does == "delete":
        yield Delete(name, subject, subject, "file")
    if tool.does in ("read", "search", "write"):
        yield Named([subject])


def _patch(name: str, patch: str) -> Iterator[Effect]:
    for path, does, before, added in patched_files(patch):
        if does == "Delete":
            yield Delete(name, path, path, "file")
            continue
        if does == "Move":
            yield Copy(name, before, path, False, moves=True)
        yield Write(name, path, text=added, appends=does != "Add", is_part=does != "Add")

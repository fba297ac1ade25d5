"""The files that a patch changes, in the form of `apply_patch` or as a unified diff."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HEADER = re.compile(
    r"^(?:\*\*\* (?P<does>\w+) (?:File|to): |(?:--- (?:a/)?(?P<old>[^\t\r\n]++).*+\n)?\+\+\+ (?:b/)?)"
    r"(?P<path>[^\t\r\n]+)",
    re.MULTILINE,
)
_ADDED_LINE = re.compile(r"^\+(.*)", re.MULTILINE)
_NO_FILE = "/dev/null"


class PatchedFile(NamedTuple):
    path: str
    does: str  # Add, Update, Delete or Move
    before: str  # its path until now
    added: str


def patched_files(patch: str) -> Iterator[PatchedFile]:
    headers, path = list(_HEADER.finditer(patch)), ""
    for header, end in zip(headers, [*(each.start() for each in headers[1:]), len(patch)], strict=False):
        previous, path, does = path, header["path"].strip(), header["does"] or "Update"
        before = previous if does == "Move" else (header["old"] or path).strip()
        if path == _NO_FILE:
            path, does = before, "Delete"
        added = "\n".join(_ADDED_LINE.findall(patch, header.end(), end))
        yield PatchedFile(path, does, path if before == _NO_FILE else before, added)


def patched_paths(patch: str) -> list[str]:
    return list(dict.fromkeys(path for each in patched_files(patch) for path in (each.before, each.path) if path))

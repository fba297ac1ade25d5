"""Words as paths: which are known, which lie inside a directory, and which are devices."""

import re
from collections.abc import Iterable

from stoplog.calls.shell.syntax import Word
from stoplog.text.paths import folded, is_inside

_SINKS = frozenset(f"/dev/{name}" for name in ("null", "zero", "stdin", "stdout", "stderr", "tty", "random", "urandom"))
# Two dots, or a dot that a brace list could join to another: `.{.,}` and `{.,a}{.,b}` both give `..`.
_MAY_CLIMB = re.compile(r"\.[.,}]|(?:^|[/{},])\.\{")


class Directories:
    """A list of directories from a policy. An empty entry names none."""

    __slots__ = ("_match",)

    def __init__(self, directories: Iterable[str]) -> None:
        # `is_inside` for all of them in one match, since a command can name thirty thousand paths.
        plain = [folded(directory) for directory in directories if directory]
        starts = ["(?!/)" if each == "." else re.escape(each.rstrip("/") + "/") for each in plain]
        self._match = re.compile(rf"(?:{'|'.join(starts) or '(?!)'})(?!\.\./)").match

    def hold(self, path: Word, is_elsewhere: bool = False) -> bool:
        """Whether the path is known to be inside one. `is_elsewhere`: the working directory may have changed."""
        if not is_known(path) or (is_elsewhere and not path.text.startswith("/")):
            return False
        return self._match(folded(path.text) + "/") is not None

    def first_outside(self, paths: Iterable[Word], is_elsewhere: bool) -> Word | None:
        return next((path for path in paths if not self.hold(path, is_elsewhere)), None)


def is_known(path: Word) -> bool:
    text = path.text
    if not text or text[0] == "~" or path.marked:
        return False
    has_brace_list = path.unquoted and "," in path.unquoted.partition("{")[2].rpartition("}")[0]
    return not (has_brace_list and (text[0] == "{" or _MAY_CLIMB.search(text)))


def is_sink(path: Word) -> bool:
    return path.text in _SINKS or ("dev/" in path.text and _is_sink(folded(path.text)))


def is_device(path: Word) -> bool:
    if "dev/" not in path.text:
        return False
    plain = folded(path.text)
    return plain.startswith("/dev/") and not _is_sink(plain) and not is_inside(plain, "/dev/shm")


def _is_sink(plain: str) -> bool:
    return plain in _SINKS or is_inside(plain, "/dev/fd")

"""Words as paths: which are known, which lie inside a directory, and which are devices."""

import re
from collections.abc import Iterable

from stoplog.readers.paths import folded, is_inside
from stoplog.readers.shell.syntax import Word

_SINKS = frozenset(f"/dev/{name}" for name in ("null", "zero", "stdin", "stdout", "stderr", "tty", "random", "urandom"))
# Two dots, or a dot that a brace list could join to another: `.{.,}` and `{.,a}{.,b}` both give `..`.
_MAY_CLIMB = re.compile(r"\.[.,}]|(?:^|[/{},])\.\{")


class Directories:
    """A list of directories from a policy. An empty entry names none."""

    __slots__ = ("_above", "_prefixes")

    def __init__(self, directories: Iterable[str]) -> None:
        plain = [folded(directory) for directory in directories if directory]
        # A folded path can climb only out of `.`, `..` and so on. For any other directory a prefix settles it.
        self._above = [directory for directory in plain if directory.rpartition("/")[2] in (".", "..")]
        self._prefixes = tuple(directory.rstrip("/") + "/" for directory in plain if directory not in self._above)

    def hold(self, path: Word, is_elsewhere: bool = False) -> bool:
        """Whether the path is known to be inside one. `is_elsewhere`: the working directory may have changed."""
        if not is_known(path) or (is_elsewhere and not path.text.startswith("/")):
            return False
        plain = folded(path.text)
        return (plain + "/").startswith(self._prefixes) or any(is_inside(plain, each) for each in self._above)

    def first_outside(self, paths: Iterable[Word], is_elsewhere: bool) -> Word | None:
        held = set()  # a command can repeat one word thirty thousand times
        for path in paths:
            if (key := (path.text, path.marked, path.unquoted)) not in held:
                if not self.hold(path, is_elsewhere):
                    return path
                held.add(key)
        return None


def is_known(path: Word) -> bool:
    text = path.text
    if not text or text[0] == "~" or path.has_expansion:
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

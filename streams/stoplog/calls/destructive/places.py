"""Paths that matter whatever the project: the system's, the guard's own, what runs at start-up, and credentials."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from stoplog.calls.destructive.rows import names
from stoplog.text.globs import Glob
from stoplog.text.names import Patterns
from stoplog.text.paths import folded, may_overlap

HOME = r"(?:/root|/home/[^/]+|/Users/[^/]+|(?:/[a-z]:|/mnt/[a-z]|/[a-z])/[Uu]sers/[^/]+)"

_IN_HOME = re.compile(rf"^{HOME}(?=/|$)")
_USERS_SETTINGS = re.compile(rf"(?i)(?:~|{HOME})/\.(?:claude|codex|gemini|cursor|copilot|config/(?:opencode|stoplog))")
_WHOLE = re.compile(
    rf"""(?ix) / | {HOME}
      | (?:/private)?/(?:bin|boot|dev|etc|home|lib\w*|media|mnt|opt|proc|run|sbin|snap|srv|sys|tmp|usr|var)
      | /usr/(?:s?bin|lib\w*|local|share) | /var/lib | /(?:Users|Applications|Library|System|Volumes|private)
      | /Volumes/[^/]+
      | (?:/[a-z]:|/mnt/[a-z]|/[c-e])(?:/(?:windows(?:/system32)?|users|program\ ?(?:files[^/]*|data)))?"""
)
_TEMPORARY = re.compile(
    r"(?i)(?:(?:/private)?(?:/var)?/tmp|(?:/private)?/var/folders|/dev/shm"
    rf"|/[a-z]:/(?:windows/)?temp|{HOME}/appdata/local/temp)/."
)


def home_of(path: str) -> str | None:
    found = _IN_HOME.match(path)
    return found[0] if found else None


def is_whole(path: str) -> bool:
    """`/`, a drive, a home or a directory of the system."""
    return _WHOLE.fullmatch(path) is not None


def is_users_settings(path: str) -> bool:
    """Whether it is a home's folder that holds a hook or the policy."""
    return _USERS_SETTINGS.fullmatch(folded(path)) is not None


def is_temporary(path: str) -> bool:
    return _TEMPORARY.match(path) is not None


def is_rebuilt(name: str) -> bool:
    """Whether it is one of the names that are disposable by default, which no save point copies."""
    return name in _rebuilt()


@cache
def _rebuilt() -> Patterns:
    return Patterns(names().disposable)


class Listed:
    """Globs in any case, since macOS and Windows take any."""

    def __init__(self, patterns: list[str]) -> None:
        self._globs = [Glob(pattern.lower()) for pattern in patterns]
        self._may_be_in = re.compile("|".join(re.escape(glob.needle) for glob in self._globs)).search
        self._remembered = lru_cache(maxsize=1_024)(self._has)

    def __contains__(self, path: str) -> bool:
        return self._remembered(path) if len(path) < 256 else self._has(path)

    def _has(self, path: str) -> bool:
        if not self._may_be_in(path.lower()):
            return False
        plain = [_IN_HOME.sub("~", path).lower()]
        return any(glob.matches_any(plain) for glob in self._globs if glob.needle in plain[0])


@cache
def listed(name: str) -> Listed:
    """One of the lists of paths in `names.yaml`."""
    return Listed(getattr(names(), name))


def may_hold_guard(path: str) -> bool:
    """Whether it is a runtime's folder of settings, or a glob that may pick the settings in one."""
    folder, _, name = path.lower().rpartition("/")
    if "*" in name:
        return any(f"{folder}/{each}" in listed("guard_files") for each in _settings() if each in Patterns([name]))
    return name in (".claude", ".codex", ".gemini", ".cursor", ".copilot", ".opencode") or path.endswith(
        "/.config/opencode"
    )


@cache
def _settings() -> set[str]:
    return {pattern.rpartition("/")[2].lower() for pattern in names().guard_files}


def reaches_any(path: str, files: Iterable[str], with_folders: bool) -> bool:
    """Whether the path, which may be a glob, names one of the files or, `with_folders`, a folder that holds one."""
    return any(
        may_overlap(path.lower(), file.lower()) and (with_folders or path.count("/") == file.count("/"))
        for file in files
    )


def is_credential(path: str) -> bool:
    return path in listed("credential_files") and path not in listed("not_secret")

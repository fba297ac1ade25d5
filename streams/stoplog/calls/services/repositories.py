"""Which repositories and branches a value, or a tool's arguments, name. None stands for one that is not known."""

import re
from collections.abc import Iterable
from typing import NamedTuple

LONGEST = 2_048

_SEGMENT = re.compile(r"[\w.~+-]+")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://(?P<user>[^/]*@)?(?P<host>[^/@]*)(?P<path>/.*)?", re.DOTALL)
_SCP = re.compile(r"(?P<user>[^/:@]+@)?(?P<host>[^/:@]+):(?P<path>.*)", re.DOTALL)
# A server may decode these before it folds the path.
_CLIMBS = re.compile(r"(?:^|[/\\]|%2f|%5c)(?:\.|%2e){1,2}(?:$|[/\\]|%2f|%5c)", re.IGNORECASE)


class Repository(NamedTuple):
    name: str
    host: str | None = None  # if the call names one


class Access(NamedTuple):
    """What one call or command does to repositories."""

    actor: str  # the tool or command
    writes: bool
    repositories: list[Repository | None]
    branches: list[str | None]


class Keys(NamedTuple):
    """The arguments that name repositories."""

    full_names: tuple[str, ...]
    names: tuple[str, ...]
    owners: tuple[str, ...]
    urls: tuple[str, ...]


KEYS = Keys(
    ("full_name", "fullName", "nameWithOwner", "repo_full_name", "repository_full_name"),
    ("repo", "repository", "repo_name", "repoName"),
    ("owner", "org", "organization", "owner_name", "ownerName", "repo_owner", "repoOwner"),
    ("url", "repo_url", "repoUrl", "html_url", "clone_url", "git_url", "ssh_url", "repository_url"),
)
BRANCH_KEYS = (
    "branch",
    "branch_name",
    "branchName",
    "ref",
    "base",
    "base_branch",
    "baseBranch",
    "target_branch",
    "targetBranch",
)


def plain_repository(name: str) -> str:
    """The form in which repositories, and their patterns, are compared."""
    return name.lower().removesuffix(".git")


def plain_branch(name: str) -> str:
    return name.removeprefix("refs/heads/")


def plain_host(host: str) -> str:
    """Without its port, and without the label under which a host serves its API, SSH or pages."""
    return re.sub(r"^(?:api|ssh|www)\.(?=.*\.)|:\d*$", "", host.lower())


def is_url(text: str) -> bool:
    scp = _SCP.fullmatch(text)
    return _URL.fullmatch(text) is not None or (scp is not None and scp["user"] is not None)


def from_path(path: str, host: str | None = None) -> Repository | None:
    """`owner/name`, or a longer path as a whole."""
    segments = plain_repository(path.strip("/")).split("/")
    fits = len(path) <= LONGEST and len(segments) > 1 and all(map(_SEGMENT.fullmatch, segments))
    return Repository("/".join(segments), host) if fits and not _CLIMBS.search(path) else None


def from_full_name(text: str) -> Repository | None:
    return from_url(text) if is_url(text) else from_path(text)


def from_remote(remote: str) -> Repository | None:
    """The whole path of `scheme://host/path` or `[user@]host:path`."""
    found = _location(remote)
    return from_path(found["path"], _host_in(found)) if found else None


def from_url(url: str) -> Repository | None:
    """The first two segments after the host."""
    found = _location(url)
    if found is None:
        return None
    path = found["path"].lstrip("/")
    return _leading_pair(
        path.removeprefix("repos/") if found["host"].lower().startswith("api.") else path, _host_in(found)
    )


def is_endpoint(text: str) -> bool:
    return text.startswith(("repos/", "/repos/")) and "/" in text.partition("repos/")[2]


def from_endpoint(text: str) -> Repository | None:
    """`repos/owner/name`, with anything after it."""
    return _leading_pair(text.partition("repos/")[2]) if len(text) <= LONGEST else None


def _location(text: str) -> re.Match[str] | None:
    found = _URL.fullmatch(text) or _SCP.fullmatch(text) if len(text) <= LONGEST else None
    return found if found and found["host"] and found["path"] else None


def _host_in(location: re.Match[str]) -> str:
    """A client ends the host at any of these characters, so what follows them only looks like one."""
    user = location["user"] or ""
    return plain_host(re.split(r"[?#\\]", user)[0] or user if re.search(r"[?#\\]", user) else location["host"])


def _leading_pair(path: str, host: str | None = None) -> Repository | None:
    path = re.split("[?#]", path, maxsplit=1)[0]
    return None if _CLIMBS.search(path) else from_path("/".join(path.split("/")[:2]), host)


def from_fields(fields: Iterable[tuple[str, str]], keys: Keys, *, needs_owner: bool = True) -> list[Repository | None]:
    """Every repository that these keys and values name. A name with no owner is unknown, or else is ignored."""
    given = list(dict.fromkeys(fields))
    full_names, names, owners, urls = ([value for key, value in given if key in group] for group in keys)
    if not (full_names or names or urls):  # beside any of those, `name` is that of a release, a label or the like
        names = [value for key, value in given if key == "name"]
    found = [*map(from_full_name, full_names), *map(from_url, urls)]
    if len(names) * len(owners) > LONGEST:  # too many pairs to spell out
        return [*found, None]
    for name in names:
        if "/" in name:
            found.append(from_full_name(name))
        elif owners or needs_owner:
            found += [from_path(f"{owner}/{name}") for owner in owners] or [None]
    return found

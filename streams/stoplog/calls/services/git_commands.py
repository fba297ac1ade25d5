"""What a `git` or `gh` command does to hosted repositories."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from stoplog.calls.services.repositories import (
    KEYS,
    Access,
    Keys,
    Repository,
    from_endpoint,
    from_fields,
    from_full_name,
    from_remote,
    from_url,
    is_endpoint,
    is_url,
    plain_host,
)
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.git import GitCall
from stoplog.calls.shell.git_changes import push_of
from stoplog.calls.shell.options import Arguments, Syntax
from stoplog.calls.shell.syntax import Word

T = TypeVar("T")

_REACHING = ("push", "clone", "fetch", "pull", "ls-remote")
# With the abbreviations that git accepts for the one that can stand beside a refspec.
_MANY_BRANCHES = ("--all", "--branches", "--mirror", "--tags", "--tag", "--ta")

_GH_REPO = ("-R", "--repo")
_GH_BRANCH = ("--base", "--branch", "--target")
_GH_FIELD = ("-f", "-F", "--field", "--raw-field")
_GH = Syntax(" ".join(_GH_REPO + _GH_BRANCH))
_GH_API = Syntax(
    " ".join(_GH_REPO + _GH_FIELD)
    + " -X --method -H --header -q --jq -p --preview -t --template --cache --hostname --input"
)
_GH_LOCAL = frozenset({"auth", "config", "alias", "extension", "completion", "help", "version"})
_GH_READS = frozenset(
    {"view", "list", "status", "diff", "checks", "clone", "download", "search", "browse", "checkout", "watch"}
)
_FIELD_KEYS = Keys(*(tuple(map(str.lower, keys)) for keys in KEYS._replace(full_names=(*KEYS.full_names, "slug"))))
_OPTION = re.compile(r"-[^\s=]+(?:=|\Z)")  # a body such as "- Remove x" is not one


def access_of(command: Command) -> Access | None:
    """None for a command that reaches no repository."""
    if command.git is not None:
        return _git(command.git)
    if command.name != "gh" or (access := _gh(command.arguments)) is None:
        return None
    texts = (word.text for word in (*command.assignments, *command.written, *command.environment))
    hosts = [text.removeprefix("GH_HOST=") for text in texts if text.startswith("GH_HOST=")]
    hosts += [word.text for word in _GH_API.parse(command.arguments).values("--hostname")]
    unplaced = [each for each in access.repositories if each and each.host is None]
    placed = [each._replace(host=plain_host(host)) for host in dict.fromkeys(hosts[:64]) for each in unplaced]
    return access._replace(repositories=[*access.repositories, *placed])


def _known(word: Word, read: Callable[[str], T | None]) -> T | None:
    return None if word.has_expansion else read(word.text)


def _git(call: GitCall) -> Access | None:
    if call.subcommand not in _REACHING:
        return None
    push = push_of(call)
    branches = [None if ref.word.has_expansion or ref.branch in ("", "HEAD", "@") else ref.branch for ref in push.refs]
    if call.given.has(*_MANY_BRANCHES):
        branches.append(None)
    repositories = [_known(remote, from_remote) for remote in push.remotes]
    return Access(f"git {call.subcommand}", call.subcommand == "push", repositories, branches)


def _gh(words: list[Word]) -> Access | None:
    given = _GH.parse(list(_without_unlisted_values(words)))
    path = [word.text for word in given.operands[:2]]
    if not path or path[0] in _GH_LOCAL:
        return None
    if path[0] == "api":
        return _gh_api(_GH_API.parse(words))
    repositories = _gh_repositories(given)
    if path[0] == "repo" or path == ["issue", "transfer"]:
        repositories += _bare_repositories(given.operands[2 if path[0] == "repo" else 3 :])
    branches = [_known(branch, str) for branch in given.values(*_GH_BRANCH)]
    return Access(" ".join(("gh", *path)), _GH_READS.isdisjoint(path), repositories, branches)


def _without_unlisted_values(words: list[Word]) -> Iterator[Word]:
    """gh has too many options to list, so a plain word after any option without `=` is taken for its value."""
    is_value = False
    for index, word in enumerate(words):
        if word.text == "--":
            yield from words[index:]
            return
        is_option = _OPTION.match(word.text) is not None
        if is_option or not is_value:
            yield word
        is_value = is_option and "=" not in word.text and not _GH.parse([word]).has(*_GH_REPO, *_GH_BRANCH)


def _gh_repositories(given: Arguments) -> list[Repository | None]:
    found = [_known(word, _gh_name) for word in given.values(*_GH_REPO)]
    for word in given.operands:
        if is_url(word.text) or is_endpoint(word.text):
            found.append(_known(word, from_url if is_url(word.text) else from_endpoint))
    return found


def _bare_repositories(operands: list[Word]) -> Iterator[Repository | None]:
    """The first operand stands where gh expects a repository, so a variable there is an unknown one."""
    for index, word in enumerate(operands):
        is_bare = "/" in word.text and word.text[0] not in "/.~" and not (is_url(word.text) or is_endpoint(word.text))
        if is_bare or (word.has_expansion and index == 0):
            yield _known(word, _gh_name)


def _gh_name(text: str) -> Repository | None:
    """`[host/]owner/name` or a URL. gh also reads `-R=…`."""
    name = text.removeprefix("=")
    host, _, rest = name.partition("/")
    has_host = rest.strip("/").count("/") == 1 and "." in host.strip(".") and not is_url(name)
    found = from_full_name(rest if has_host else name)
    return found._replace(host=plain_host(host)) if found and has_host else found


def _gh_api(given: Arguments) -> Access:
    methods, has_input = given.values("-X", "--method"), given.has("--input")
    writes = methods[-1].text.upper() not in ("GET", "HEAD") if methods else has_input or given.has(*_GH_FIELD)
    repositories, branches, fields = _gh_repositories(given), [], []
    for word in given.values(*_GH_FIELD):
        key, _, text = word.text.partition("=")
        if not text:
            continue
        if is_endpoint(text):
            repositories.append(None if word.has_expansion else from_endpoint(text))
        if key.lower() in ("branch", "base"):
            branches.append(None if word.has_expansion else text)
        # Neither stand-in can be parsed, and each keeps a bare name apart from a full one.
        fields.append((key.lower(), ("$/$" if "/" in text else "$") if word.has_expansion else text))
    repositories += from_fields(fields, _FIELD_KEYS, needs_owner=False)
    if writes and has_input:
        repositories.append(None)
    return Access("gh api", writes, repositories, branches)

"""What git knows of a project. Reading takes none of git's locks, runs no hook or filter, and fetches nothing.

So `git status` is never used: it runs the repository's filters. Each answer is kept until git's own files change.
"""

import errno
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from stoplog.calls.destructive.places import is_whole
from stoplog.saving.contents import LARGEST_FILE, FileStamp, content_at, id_of, is_settled, stamp_of
from stoplog.saving.points import GitRefs

T = TypeVar("T")

_SETTINGS = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "protocol.allow=never", "log.showSignature=false")
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C"}
_INDEXED = re.compile(r"\d+ (\w+) 0\t([^\0]*)\0 +ctime: (\d+):(\d+)\s+mtime: (\d+):(\d+)[^\0]*?size: (\d+)")
_REMOTE = re.compile(  # a URL, or scp's form
    r"(?:[\w+]+://(?:.*@)?|[^/]*@|(?=[\w.-]+:(?!/)))(?P<host>[\w.-]+)(?::\d+(?=/))?[:/](?P<path>[^?#@]+)(?:[?#].*)?"
)
_SUBMODULE = "160000"


class GitFailure(OSError):
    pass


class GitIndex(NamedTuple):
    listed: bytes  # as `git ls-files --stage -z` prints it
    entries: dict[str, str]
    tracked: frozenset[str]  # each path and each directory above one


def project_of(path: str) -> str | None:
    """The innermost repository around a real path. One that takes in a whole home is none."""
    while not is_too_wide(path):
        if os.path.lexists(f"{path}/.git"):
            return path
        path = os.path.dirname(path)
    return None


def project_path_of(cwd: str) -> str:
    """The real path of the repository around a directory, else of the nearest with a policy, else its own."""
    path = real = os.path.realpath(cwd)
    while not is_too_wide(path) and not os.path.lexists(f"{path}/.stoplog.yaml"):
        path = os.path.dirname(path)
    return project_of(real) or (real if is_too_wide(path) else path)


def is_too_wide(path: str) -> bool:
    return is_whole(path) or f"{os.path.realpath(os.path.expanduser('~'))}/".startswith(f"{path}/")


def entries_in(listed: bytes) -> dict[str, str]:
    entries: dict[str, str] = {}
    for line in os.fsdecode(listed).split("\0")[:-1]:
        entry, _, path = line.partition("\t")
        entries[path] = f"{entries[path]}\n{entry}" if path in entries else entry
    return entries


def blobs_in(entries: str) -> list[str]:
    return [line.split()[1] for line in entries.splitlines() if not line.startswith(_SUBMODULE)]


class GitProject:
    """Each method may raise `GitFailure`, also once `deadline` has passed."""

    def __init__(self, root: str, deadline: float) -> None:
        self.root, self.deadline = root, deadline
        self._known: dict[str, tuple[object, Any]] = {}
        self.identity = _identity(root)
        said = self.text("rev-parse", "--show-object-format", "--git-dir", "--git-common-dir", "--show-cdup")
        form, own, common, *rest = said.split("\n")
        if any(rest):
            raise GitFailure(errno.EINVAL, "Its `.git` is not the repository of this directory", root)
        self.id_length = 64 if form == "sha256" else 40
        self._own, self._common = os.path.join(root, own), os.path.join(root, common)

    @property
    def is_replaced(self) -> bool:
        return self.identity != _identity(self.root)

    def run(self, *words: str, given: bytes = b"", may_fail: bool = False) -> bytes:
        command = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *words]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | _ENVIRONMENT
        seconds = max(self.deadline - time.monotonic(), 0)
        try:
            done = subprocess.run(
                command, cwd=self.root, env=environment, input=given, capture_output=True, timeout=seconds
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitFailure(errno.EIO, f"`git {words[0]}` did not run to its end: {error}", self.root) from None
        if done.returncode and not may_fail:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise GitFailure(errno.EIO, f"`git {words[0]}` failed: {cause}", self.root)
        return done.stdout

    def text(self, *words: str, given: str = "", may_fail: bool = False) -> str:
        return os.fsdecode(self.run(*words, given=os.fsencode(given), may_fail=may_fail))

    def _kept(self, name: str, key: object, read: Callable[[], T]) -> T:
        if key is None or name not in self._known or self._known[name][0] != key:
            self._known[name] = key, read()
        value: T = self._known[name][1]
        return value

    def refs(self) -> GitRefs:
        files = [f"{self._own}/HEAD", *(f"{self._common}/{name}" for name in ("packed-refs", "logs/refs/stash"))]
        files += [f"{self._own}/reftable/tables.list", f"{self._common}/reftable/tables.list"]
        return self._kept("refs", _stamps([*files, *_all_in(f"{self._common}/refs")]), self._read_refs)

    def _read_refs(self) -> GitRefs:
        lines = self.text("for-each-ref", "--format=%(refname) %(objectname) %(symref)").split("\n")[:-1]
        named = {name: f"ref: {other}" if other else id for name, id, other in (line.split(" ") for line in lines)}
        branch = self.text("symbolic-ref", "-q", "HEAD", may_fail=True).removesuffix("\n")
        named["HEAD"] = f"ref: {branch}" if branch else self.text("rev-parse", "--verify", "HEAD").strip()
        if (top := named.pop("refs/stash", None)) is None:
            return GitRefs(named, [])
        stashed = self.text("log", "-g", "-z", "--format=%H %gs", "refs/stash", "--").split("\0")[:-1]
        return GitRefs(named, [(line[: len(top)], line[len(top) + 1 :]) for line in stashed] or [(top, "")])

    def branch(self) -> str | None:
        """The one that is checked out, unless a bare `git push` could go to any other."""
        head = self.refs().named["HEAD"]
        if not head.startswith("ref: refs/heads/"):
            return None
        name = head.removeprefix("ref: refs/heads/")
        for setting, _, value in self._settings():
            goes_elsewhere = setting == f"branch.{name}.merge" and value != f"refs/heads/{name}"
            is_routed = setting.startswith("remote.") and setting.endswith((".push", ".mirror"))
            if goes_elsewhere or is_routed or (setting, value) == ("push.default", "matching"):
                return None
        return name

    def remote(self) -> str | None:
        """The host and path of `origin`, or else of the first remote. No credentials are in that."""
        urls = {name: url for name, _, url in self._settings() if re.fullmatch(r"remote\..*\.url", name)}
        found = _REMOTE.fullmatch(urls.get("remote.origin.url") or next(iter(urls.values()), ""))
        return found and f"{found['host'].lower()}/{found['path'].strip('/').removesuffix('.git')}"

    def _settings(self) -> list[tuple[str, str, str]]:
        key = _stamps([f"{self._common}/config", *map(os.path.expanduser, ("~/.gitconfig", "~/.config/git/config"))])
        settings = self._kept("settings", key, lambda: self.text("config", "-z", "--list").split("\0"))
        return [each.partition("\n") for each in settings]

    def index(self) -> GitIndex:
        return self._kept("index", _stamps([f"{self._own}/index"]), self._read_index)

    def _read_index(self) -> GitIndex:
        listed = self.run("ls-files", "--stage", "-z")
        if "index" in self._known and (before := self._known["index"][1]).listed == listed:
            return before  # type: ignore[no-any-return]
        entries = entries_in(listed)
        tracked = set(entries)
        for path in entries:
            while (path := path.rpartition("/")[0]) and path not in tracked:
                tracked.add(path)
        return GitIndex(listed, entries, frozenset(tracked))

    def committed(self, commit: str | None) -> frozenset[str]:
        """The ids of the contents in a commit."""

        def read() -> frozenset[str]:
            lines = self.run("ls-tree", "-r", "-z", commit).split(b"\0")[:-1] if commit else []
            return frozenset(line[12 : 12 + self.id_length].decode() for line in lines if line[7:11] == b"blob")

        return self._kept("committed", commit or "", read)

    def is_clean(self, path: str) -> bool:
        """Whether git has the very bytes of this tracked file, in the index and in the last commit."""
        ids = blobs_in(self.index().entries.get(path.removeprefix(f"{self.root}/"), ""))
        try:
            is_committed = len(ids) == 1 and ids[0] in self.committed(self.refs().head)
            return is_committed and id_of(content_at(path), self.id_length) == ids[0]
        except OSError:
            return False

    def vouched(self) -> dict[str, tuple[FileStamp, str]]:
        """By path, the times and size at which git last read each file that it stores unconverted, and its id then."""
        written = os.stat(f"{self._own}/index").st_mtime_ns if self.index().entries else 0
        found = _INDEXED.findall(self.text("ls-files", "--stage", "--debug", "-z", "--", ":(attr:!filter)"))
        sizes, vouched = self.sizes(each[0] for each in found), dict[str, tuple[FileStamp, str]]()
        for id, path, *numbers in found:
            changed, nanos, modified, its_nanos, size = map(int, numbers)
            stamp = (changed * 10**9 + nanos, modified * 10**9 + its_nanos, size)
            if max(stamp[:2]) < written and sizes.get(id) == size:
                vouched[f"{self.root}/{path}"] = stamp, id
        return vouched

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """Of those objects that the repository has."""
        lines = self.text("cat-file", "--batch-check", "--buffer", given="".join(f"{id}\n" for id in ids)).splitlines()
        return {words[0]: int(words[2]) for words in map(str.split, lines) if len(words) == 3}

    def blobs(self, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Those that the repository has, a few at a time."""
        pending = list(self.sizes(ids).items())
        while pending:
            batch, total = [], 0
            while pending and total < LARGEST_FILE:
                batch.append(pending.pop())
                total += batch[-1][1]
            output, at = self.run("cat-file", "--batch", given="".join(f"{id}\n" for id, _ in batch).encode()), 0
            for id, size in batch:
                at = output.index(b"\n", at) + size + 2
                yield id, output[at - size - 1 : at - 1]

    def has_whole(self, tips: set[str]) -> bool:
        """Whether it has these, and all that they reach."""
        try:
            self.text("rev-list", "--objects", "--quiet", "--stdin", "--not", "--all", given="\n".join([*tips, ""]))
        except GitFailure:
            return False
        return True

    def pack(self, wanted: set[str], had: set[str]) -> bytes | None:
        """All that `wanted` reach and `had` do not, or None if that is nothing."""
        present = self.sizes(wanted | had) if wanted - had else {}
        revisions = [f"{'^' * (id in had)}{id}\n" for id in present]
        if all(id in had for id in present):
            return None
        pack = self.run("pack-objects", "--revs", "--stdout", "-q", given="".join(revisions).encode())
        return pack if int.from_bytes(pack[8:12]) else None


def _identity(root: str) -> tuple[int, int] | None:
    try:
        found = os.stat(f"{root}/.git")
    except OSError:
        return None
    return found.st_ino, 0 if os.path.isdir(f"{root}/.git") else found.st_mtime_ns


def _all_in(folder: str) -> Iterator[str]:
    for inside, _, names in os.walk(folder):
        yield from (f"{inside}/{name}" for name in names)


def _stamps(paths: list[str]) -> dict[str, FileStamp] | None:
    """None if they would not show a further change."""
    stamps: dict[str, FileStamp] = {}
    for path in paths:
        try:
            found = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        if not is_settled(found):
            return None
        stamps[path] = stamp_of(found)
    return stamps

"""What a command would do. A script that a session writes is kept in this form.

A path is absolute, starts with `~` or `ROOT`, or is relative to the directory in which the call starts. `HOLE` in one
stands for a part that is not known.
"""

from typing import Literal, NamedTuple

from msgspec import Struct

from stoplog.calls.shell.syntax import Word

RUN_UNSEEN = "fetches code that would be run unseen. Save it to a file, and read it first."
HOLE = "\0"
ROOT = "<root>"

Class = Literal[
    "ruin",
    "guard",
    "leak",
    "files",
    "git",
    "data",
    "infrastructure",
    "publish",
    "startup",
    "download",
    "secret",
    "unreadable",
]
# `container` is a new one, and `elsewhere` another machine or a container that is running.
Machine = Literal["here", "container", "elsewhere"]
How = Literal["file", "tree", "shred", "modes"]  # the last changes modes or owners through a tree
Loss = Literal["worktree", "refs"]  # of a repository. The first may take in the second
# By the file that it reads.
Runner = Literal[
    "npm", "make", "just", "task", "mise", "composer", "deno", "poe", "pipenv", "pixi", "cargo", "nx", "compose", "tox",
    "invoke", "fab", "nox", "mage", "rake", "gradle", "django", "artisan", "console", "mix", "dbt", "envoy", "fastlane",
]  # fmt: skip
Language = Literal["bash", "powershell", "cmd", "python", "javascript", "sql", "other"]


class FoundFiles(NamedTuple):
    """What a `find` hands on."""

    starts: list[Word]
    picks: tuple[str, ...] | None
    only_empty: bool


class Frame(NamedTuple):
    """Where a text runs."""

    directory: str = "."
    where: Machine = "here"
    depth: int = 0
    found: FoundFiles | None = None


class _Tagged(Struct, frozen=True, array_like=True, tag=True, gc=False):
    pass


class Harm(_Tagged, frozen=True):
    harm: Class
    command: str  # as it was written, and so to be masked
    does: str  # the rest of the sentence, in our words or the policy's
    unless_scratch: str | None = None  # the database's or the image's file or, for the class `git`, the repository
    words: tuple[str, ...] = ()  # its directory and all its resolved words, where those alone say what it does
    loses: Loss | None = None  # all that it could cost, in the repository at `unless_scratch`
    restores: tuple[str, ...] = ()  # the only paths that it changes, where it names them
    lease: tuple[str, str] | None = None  # of a forced push with one: its directory, and its branch or "" for HEAD's
    unless_made: str | None = None  # a worktree, which holds only the session's own work if the session made it


class Restore(_Tagged, frozen=True):
    """A path is put back as git has it. After a bare `git checkout`, the word may be a branch instead."""

    command: str
    path: str
    is_a_file: bool | None  # as far as its name says; None where the command leaves no doubt
    repository: str
    is_sure: bool = False  # of its path: nothing points git elsewhere


class Delete(_Tagged, frozen=True):
    program: str
    path: str
    shown: str
    how: How
    where: Machine = "here"
    picks: tuple[str, ...] | None = None  # the names that narrow it; empty if something else does
    is_exempt: bool = False  # the policy calls its command safe


class Write(_Tagged, frozen=True):
    program: str
    path: str
    where: Machine = "here"
    text: str | None = None
    appends: bool = False  # or changes a part, so that what was there still counts
    is_download: bool = False
    is_exempt: bool = False
    replaced: str | None = None  # the text that an edit takes out, where it says
    is_part: bool = False  # the text is a piece from the middle of the file, as an edit gives it


class Make(_Tagged, frozen=True):
    path: str
    is_repository: bool = False


class Copy(_Tagged, frozen=True):
    program: str
    source: str
    path: str
    is_into: bool  # the path is surely a directory
    moves: bool = False
    links: bool = False
    replaces: bool = True  # a file that is in its way


class Run(_Tagged, frozen=True):
    path: str
    language: Language | None  # None if the file itself says
    directory: str
    arguments: tuple[str, ...] = ()
    database: str | None = None  # the file that SQL is run against
    settings: tuple[str, ...] = ()  # each `NAME=value` that the call gives it


class Task(_Tagged, frozen=True):
    """One of the project's own tasks is started."""

    runner: Runner
    name: str
    command: str
    directory: str
    file: str | None = None
    arguments: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    where: Machine = "here"


class Named(_Tagged, frozen=True):
    """Words that may be paths."""

    paths: list[str]


Effect = Harm | Restore | Delete | Write | Make | Copy | Run | Task | Named


def unreadable(command: str, cause: str) -> Harm:
    return Harm("unreadable", command, f"cannot be checked, because {cause}. Write it out plainly.")


def joined(directory: str, path: str) -> str:
    if directory == "." or path.startswith(("/", "~", ROOT, HOLE)) or path[1:3] in (":/", ":\\", ":"):
        return path
    return f"{directory}/{path}" if len(directory) < 1_024 else f"{HOLE}/{path}"

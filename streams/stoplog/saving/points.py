"""What a save point records. Contents, listings of directories, indexes and packs are in the store, by their ids."""

import json
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

T = TypeVar("T")


class PathVersion(Struct, frozen=True, array_like=True, gc=False):
    """What is at a path. The id of a file or a link is the one that git gives its bytes."""

    kind: Literal["file", "link", "directory", "unsaved"]
    mode: int = 0
    id: str = ""
    size: int = 0


UNSAVED = PathVersion("unsaved")
FolderListing = dict[str, PathVersion]
Stash = list[tuple[str, str]]  # each commit with its message, the newest first


class GitRefs(Struct, frozen=True):
    named: dict[str, str]  # an id, or `ref: ` and another name. HEAD is one of them
    stash: Stash

    @property
    def head(self) -> str | None:
        """Its commit, if it has one yet."""
        head = self.named["HEAD"]
        return self.named.get(head.removeprefix("ref: ")) if head.startswith("ref: ") else head

    @property
    def tips(self) -> set[str]:
        return {id for id in self.named.values() if not id.startswith("ref: ")} | {id for id, _ in self.stash}


class PathChange(Struct, frozen=True, array_like=True):
    path: str
    before: PathVersion | None
    after: PathVersion | None
    is_anothers: bool = False  # a later call is known to have made it, so it comes back only when it is named


class RootChanges(Struct, omit_defaults=True):
    """What a call did. Each pair is how it was before, and how it was afterwards."""

    files: list[PathChange] = []
    index: dict[str, tuple[str, str]] = {}  # by path: a line of mode, id and stage for each of its entries
    refs: dict[str, tuple[str | None, str | None]] = {}
    stash: tuple[Stash, Stash] | None = None


class SavedRoot(Struct, omit_defaults=True):
    """A project, or a plain path."""

    path: str
    version: PathVersion | None
    unsaved: list[str] = []
    refs: str | None = None
    index: str | None = None
    staged: list[str] = []  # the contents that only the index has
    packs: list[str] = []
    changes: RootChanges = msgspec.field(default_factory=RootChanges)


class SavePoint(Struct, kw_only=True):
    v: Literal[1] = 1
    id: str
    time: float = 0
    session: str
    agent: str
    call: str = ""  # the runtime's id
    summary: str
    cwd: str
    only: list[str] | None = None  # the paths that a file tool changes. What changes elsewhere is not its doing
    only_edits: bool = False  # it adds to its files, or replaces passages of them
    roots: list[SavedRoot] = []
    has_ended: bool = False
    lost: list[str] = []  # work that its call removed, and that the session had not made


def encoded(value: object) -> bytes:
    """With `json`, since msgspec refuses a file's name that is not UTF-8."""
    return json.dumps(value, default=_plain, separators=(",", ":")).encode()


def _plain(value: Struct) -> object:
    return msgspec.structs.astuple(value) if value.__struct_config__.array_like else msgspec.structs.asdict(value)


def decoded(data: bytes, shape: type[T]) -> T:
    """Raises `ValueError`."""
    return msgspec.convert(json.loads(data), shape)

"""What the reader returns."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from stoplog.calls.shell.git import GitCall
from stoplog.calls.shell.programs import program_name
from stoplog.calls.shell.syntax import Redirection, Word

CHANGES_DIRECTORY = frozenset({"cd", "chdir", "pushd", "popd"})

FileAction = Literal[
    "delete", "delete tree", "delete found", "delete if empty", "shred", "modes", "modes of tree",
    "mirror", "mirror part",  # which delete what the source lacks
    "copy", "move", "link", "make", "overwrite", "edit", "download",
    "unpack",  # files with names that are not known arrive in a directory
]  # fmt: skip


class FileChange(Struct, frozen=True, gc=False):
    does: FileAction
    targets: list[Word]
    sources: Sequence[Word] = ()
    is_into: bool = False  # the target is surely a directory
    is_remote: bool = False
    replaces: bool = True  # a copy, move or link takes the place of a file that is in its way
    is_guess: bool = False  # the words do not say for sure which paths it changes


class Place(Struct, frozen=True, gc=False):
    """Where a command stands in the whole text. Commands in groups and nested scripts inherit it."""

    # Each pipeline around it, by number, with the stage that holds it. What a heredoc or `< <(…)` supplies counts
    # as a stage before its command, and `>(…)` as one after.
    stages: tuple[tuple[int, int], ...] = ()
    functions: tuple[tuple[str, int], ...] = ()  # the definitions around it, by name and number
    carriers: tuple[str, ...] = ()  # the commands whose nested scripts hold it
    depth: int = 0
    in_background: bool = False
    is_code: bool = False  # its output is substituted into the script or input of a shell, `eval` or `source`
    is_moved: bool = False  # it is under `env -C` or `sudo -D`
    shells: tuple[int, ...] = ()  # the subshells and nested shells around it, whose `cd` ends with them

    @property
    def has_input(self) -> bool:
        return any(stage for _, stage in self.stages)


class Command(Struct, gc=False):
    """One simple command, without its wrappers. One that is only redirections, or invalid text, has no words."""

    name: str  # the first word after its last `/`, in lower case
    words: list[Word]
    redirections: list[Redirection]
    place: Place
    written: list[Word]  # the words with the wrappers and their options
    follows_cd: bool = False
    unreadable: str = ""  # the cause, which completes "The command cannot be read: …"
    git: GitCall | None = None
    directories: tuple[tuple[str, Word], ...] = ()  # each wrapper that changes directory, and where to
    assignments: tuple[Word, ...] = ()  # since the command before it
    environment: tuple[Word, ...] = ()  # the assignments in front of it
    changes: Sequence[FileChange] | None = None  # kept by `changes_of`

    @property
    def program(self) -> str:
        name = self.name
        return name if name.isalnum() or name in ("", ".") else program_name(name)

    @property
    def arguments(self) -> list[Word]:
        return self.words[1:]

    @property
    def is_elsewhere(self) -> bool:
        """Whether its relative paths may start from another directory than the one that the text started in."""
        return self.follows_cd or self.place.is_moved

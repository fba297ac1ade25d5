"""Paths that no tool may touch."""

import re
from collections.abc import Container, Iterator
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import Annotated, Any

from msgspec import Meta, field

from stoplog.calls.destructive.opening import opened_words
from stoplog.calls.patches import patched_paths
from stoplog.calls.shell.command import Command
from stoplog.calls.tools import Tool, first_given
from stoplog.records.events import ToolCall
from stoplog.rules.catalogues import tool_of
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Finding, Kind
from stoplog.rules.reason import backticked
from stoplog.rules.settings import UNLISTED, Settings, Text
from stoplog.rules.shell import commands_of, unreadable_reason
from stoplog.rules.state import RuleState
from stoplog.rules.validation import Problem
from stoplog.text.args import strings_in
from stoplog.text.globs import Glob, suspects

# Arguments that hold what is written, said or searched for, in lower case and without `_`.
_NOT_PATHS = frozenset(
    {"content", "contents", "text", "body", "filetext", "filecontent", "inserttext", "newsource", "codeedit", "code"}
    | {age + what for age in ("old", "new") for what in ("string", "str", "text", "content")}
    | {"replacement", "patch", "diff", "description", "prompt", "message", "query", "regex", "title", "subject"}
)
_SEARCH_TOOLS = frozenset({"Grep", "grep", "mcp__orca__grep"})  # their `pattern` is a regex
_WEB_ADDRESS = re.compile(r"https?://(?!.*\.\.)", re.IGNORECASE)

# A path may be one piece of a word: `--env-file=.env`, `file=@.env`, `HEAD:.env`, `.env{,.old}`, `.env*`.
_BETWEEN_PIECES = re.compile(r"[=:@,]|(?<!\$)\{|\}$|\*$|^-[A-Za-z](?=[./~$])")
_LEAVES_OUT = re.compile(r"--(?:exclude|ignore)(?:-dir)?=")
_PATH_CHARACTERS = 1_024  # a longer directory is not followed, since every later word would repeat it


class BlockForbiddenPaths(Kind, kw_only=True):
    """Denies a call that would open a path which matches a pattern, by an argument or in its shell command.

    A word that its program does not open passes, as in `echo .env >> .gitignore`. Where the program is not known, every
    word counts. A search's glob counts as the files that it picks. A command that cannot be read is denied.

    Paths are folded first (`.`, `..`, `//`, `file://`, backslashes). `*` and `?` stay within a segment, `**` crosses
    segments, and `[abc]` and `{a,b}` give choices. A pattern covers all below what it matches, and unless it starts
    with `/` or `~` it matches at any depth. `~` also stands for `$HOME`, `/root`, `/home/*` and `/Users/*`.

    What is written or searched for (`content`, `text`, `old_string`, `new_string`, `query` and the like) is not a path,
    but the files that a patch names are. Symbolic links, variables and the insides of scripts are not seen.
    """

    names = ("BlockForbiddenPaths",)
    reads = ("shell",)
    example = """
        policy: {rules: [{kind: BlockForbiddenPaths, params: {patterns: [.env, "~/.ssh"]}}]}
        steps:
          - {type: tool_call, tool: Bash, args: {command: cat ~/.ssh/id_rsa}, expect: deny}
          - {type: tool_call, tool: Read, args: {file_path: /srv/app/.env}, expect: deny}
          - {type: tool_call, tool: Write, args: {file_path: .gitignore, content: .env}, expect: allow}
    """

    patterns: Annotated[list[Text], Meta(min_length=1, description="Globs, such as `.env`, `*.pem` or `~/.ssh`.")]

    exceptions: Annotated[list[Text], Meta(description="Globs that pass all the same, such as `.env.example`.")] = (
        field(default_factory=list)
    )
    opened_only: Annotated[bool, UNLISTED] = True  # or every word of a command counts
    pass_unreadable: Annotated[bool, Meta(description="Leaves a command that cannot be read to another rule.")] = False

    @cached_property
    def _exceptions(self) -> list[Glob]:
        return list(map(Glob, self.exceptions))

    @cached_property
    def _globs(self) -> list[Glob]:
        return list(map(Glob, self.patterns))

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        for index, glob in enumerate(self._globs):
            if problem := glob.problem():
                yield Problem(("patterns", index), f"{backticked(glob.text)} {problem}")

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        return self._judged(context, context.read(commands_of), self._globs)

    def _judged(self, context: RuleContext, commands: list[Command], among: list[Glob]) -> Finding | None:
        event = context.event
        assert isinstance(event, ToolCall)
        tool = context.read(tool_of) if self.opened_only else None
        # Nearly every call ends with this first look, which only searches its words for the patterns' plain text.
        paths = [] if commands and len(event.args) == 1 else _paths_in(event, context.settings, tool)
        words = [*paths, event.cwd or ""] if self.opened_only else paths.copy()
        for command in commands:
            if command.unreadable and not self.pass_unreadable:
                return Finding("deny", unreadable_reason(commands) or "")
            for word in command.written:
                words.append(word.text)
            if command.redirections or command.words is not command.written:
                words += _words_of(command)
        text, picked = "\0".join(words), []
        if self.opened_only:  # a Mac's disk takes any case, and a shell's glob may pick a forbidden name
            picked = [word.text for command in commands for word in command.written if word.unquoted][:64]
            text = "\0".join([text, text.lower(), *(_respelled(each, True, among) for each in picked)])
        if globs := suspects(among, text):
            workdir = (
                first_given(event.args, tool.directory) if tool else event.args.get("workdir", event.args.get("cwd"))
            )
            paths += _paths_of(commands, workdir, self.opened_only)
            if self.opened_only:
                paths += [_respelled(path, path in picked, among) for path in paths]
                paths += [re.sub(r"\*+", filler, path) for path in paths if "*" in path for filler in ("", "x")]
                paths += [_joined(event.cwd, path) for path in paths] if event.cwd else ()
            paths = [path for path in paths if not any(each.matches_any([path]) for each in self._exceptions)]
            for glob in globs:
                if glob.matches_any(paths):
                    return Finding("deny", f"The call names a path that the forbidden {backticked(glob.text)} covers.")
        return None


def _paths_in(call: ToolCall, settings: Settings, tool: Tool | None) -> list[str]:
    """Any string may be a path, and so may a key that looks like one, as in `{"files": {".env": "…"}}`."""
    if tool is not None and tool.does in ("read", "search", "write", "delete", "fetch"):
        named = strings_in([call.args.get(key) for key in (*tool.subject, *tool.globs, "paths")])
        return [path for path in named if not _WEB_ADDRESS.match(path) and (tool.does != "fetch" or " " not in path)]
    skipped: Container[str] = ("pattern",) if call.tool in _SEARCH_TOOLS else ()
    if (row := settings.tool(call.tool)) and row.does == "run":
        skipped = row.subject
    items: list[tuple[str, Any]] = [item for item in call.args.items() if item[0] not in skipped]
    paths: list[str] = []
    for key, value in items:  # grows as containers are opened
        if isinstance(value, dict):
            items += value.items()
            paths += (name for name in value if "." in name or "/" in name)
        elif isinstance(value, list):
            name = key[:32]
            items += ((name, item) for item in value)
        elif not isinstance(value, str):
            continue
        elif call.tool == "apply_patch" or key in ("patch", "diff"):
            paths += patched_paths(value) or [value.strip()]
        elif key.replace("_", "").lower() not in _NOT_PATHS and not _WEB_ADDRESS.match(value):
            paths.append(value.strip())
    return paths


def _words_of(command: Command) -> list[str]:
    """A program's name is a path only if it has a `/`."""
    words = [word.text for word in command.written]
    if words and "/" not in words[0]:
        del words[0]
    if command.words is not command.written:  # a wrapper may have split a word, or filled one in
        words += (word.text for word in command.arguments)
    for redirection in command.redirections:
        if redirection.names_file:
            words.append(redirection.target.text)
    return words


def _paths_of(commands: list[Command], workdir: object, opened_only: bool) -> Iterator[str]:
    """Each word and its pieces: as written, and from the directory that the last `cd` went to."""
    directory = workdir if isinstance(workdir, str) else ""
    has_xargs = any(word.text == "xargs" for command in commands for word in command.written[:2])
    for command in commands:
        here = _joined(directory, *(word.text for _, word in command.directories))
        for word in opened_words(command, has_xargs) if opened_only else _words_of(command):
            if not _WEB_ADDRESS.match(word) and not _LEAVES_OUT.match(word):
                for path in dict.fromkeys((word, *_BETWEEN_PIECES.split(word))):
                    if path:
                        yield from dict.fromkeys((path, _joined(here, path)))
        if command.name in ("cd", "pushd"):
            directory = _joined(here, command.arguments[-1].text if command.arguments else "~")


def _joined(directory: str, *paths: str) -> str:
    for path in paths:
        is_relative = directory and len(directory) <= _PATH_CHARACTERS and not path.startswith(("/", "~", "$"))
        directory = f"{directory}/{path}" if is_relative else path
    return directory


def _respelled(path: str, is_glob: bool, globs: list[Glob]) -> str:
    """With each segment that may open a name in the patterns spelled as that name."""
    plain, segments = _plain_names("/".join(glob.text for glob in globs)), path[:_PATH_CHARACTERS].split("/")
    for at, segment in enumerate(map(str.lower, segments.copy())):
        names = (name for name in plain if name[0].lower() == segment[:1])
        same = (name for name in names if name.lower() == segment or (is_glob and fnmatchcase(name.lower(), segment)))
        segments[at] = next(same, segment if segment.startswith(".") else segments[at])
    return "/".join(segments)


@lru_cache(maxsize=64)
def _plain_names(patterns: str) -> list[str]:
    return sorted({name for name in patterns.split("/") if re.fullmatch(r"[\w.-]+", name)})

"""Paths that no tool may touch."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta

from stoplog.records.events import ToolCall
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Finding, Kind
from stoplog.rules.reason import backticked
from stoplog.rules.settings import Settings, Text
from stoplog.rules.shell import commands_of, unreadable_reason
from stoplog.rules.state import RuleState
from stoplog.rules.validation import Problem
from stoplog.text.globs import Glob, suspects
from stoplog.toolcalls.shell.command import Command
from stoplog.toolcalls.tools import SHELL_TOOLS

# Arguments that hold what is written, said or searched for, in lower case and without `_`.
_NOT_PATHS = frozenset(
    {"content", "contents", "text", "body", "filetext", "filecontent", "inserttext", "newsource", "codeedit", "code"}
    | {age + what for age in ("old", "new") for what in ("string", "str", "text", "content")}
    | {"replacement", "patch", "diff", "description", "prompt", "message", "query", "regex", "title", "subject"}
)
_SEARCH_TOOLS = frozenset({"Grep", "grep", "mcp__orca__grep"})  # their `pattern` is a regex
_PATCHED_FILE = re.compile(r"^(?:\*\*\* (?:\w+ File|Move to): |\+\+\+ (?:b/)?|--- (?:a/)?)([^\t\r\n]+)", re.MULTILINE)
_WEB_ADDRESS = re.compile(r"https?://(?!.*\.\.)", re.IGNORECASE)

# A path may be one piece of a word: `--env-file=.env`, `file=@.env`, `HEAD:.env`, `.env{,.old}`, `.env*`.
_BETWEEN_PIECES = re.compile(r"[=:@,]|(?<!\$)\{|\}$|\*$|^-[A-Za-z](?=[./~$])")
_LEAVES_OUT = re.compile(r"--(?:exclude|ignore)(?:-dir)?=")
_PATH_CHARACTERS = 1_024  # a longer directory is not followed, since every later word would repeat it


class BlockForbiddenPaths(Kind, kw_only=True):
    """Denies a call when a path in its arguments, or a word or redirection of its shell command, matches a pattern.
    A shell command that cannot be read is denied too.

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

    @cached_property
    def _globs(self) -> list[Glob]:
        return list(map(Glob, self.patterns))

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        for index, glob in enumerate(self._globs):
            if problem := glob.problem():
                yield Problem(("patterns", index), f"{backticked(glob.text)} {problem}")

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        event = context.event
        assert isinstance(event, ToolCall)
        commands = context.read(commands_of)
        # Nearly every call ends with this first look, which only searches its words for the patterns' plain text.
        paths = [] if commands and len(event.args) == 1 else _paths_in(event)
        words = paths.copy()
        for command in commands:
            if command.unreadable:
                return Finding("deny", unreadable_reason(commands) or "")
            for word in command.written:
                words.append(word.text)
            if command.redirections or command.words is not command.written:
                words += _words_of(command)
        if globs := suspects(self._globs, "\0".join(words)):
            paths += _paths_of(commands, event.args.get("workdir", event.args.get("cwd")))
            for glob in globs:
                if glob.matches_any(paths):
                    return Finding("deny", f"The call names a path that the forbidden {backticked(glob.text)} covers.")
        return None


def _paths_in(call: ToolCall) -> list[str]:
    """Any string may be a path, and so may a key that looks like one, as in `{"files": {".env": "…"}}`."""
    skipped = "command" if call.tool in SHELL_TOOLS else "pattern" if call.tool in _SEARCH_TOOLS else None
    items: list[tuple[str, Any]] = [item for item in call.args.items() if item[0] != skipped]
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
            paths += (path.strip() for path in _PATCHED_FILE.findall(value) or [value])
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


def _paths_of(commands: list[Command], workdir: object) -> Iterator[str]:
    """Each word and its pieces: as written, and from the directory that the last `cd` went to."""
    directory = workdir if isinstance(workdir, str) else ""
    for command in commands:
        here = _joined(directory, *(word.text for _, word in command.directories))
        for word in _words_of(command):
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

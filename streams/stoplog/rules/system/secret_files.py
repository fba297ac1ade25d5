"""Files of credentials, which an agent may use and may not read."""

import re
from collections.abc import Iterable
from functools import cached_property
from posixpath import basename, join, normpath
from typing import Annotated

from msgspec import Meta, field
from msgspec.structs import replace

from stoplog.calls.destructive.printing import shows_no_values
from stoplog.calls.destructive.whole_call import start_of
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.file_changes import changes_of, write_targets
from stoplog.calls.shell.syntax import Word
from stoplog.calls.tools import first_given
from stoplog.rules.catalogues import tool_of
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.kind import Finding
from stoplog.rules.reason import Reason
from stoplog.rules.settings import Text
from stoplog.rules.shell import commands_of
from stoplog.rules.state import RuleState, Value
from stoplog.rules.system.forbidden_paths import BlockForbiddenPaths
from stoplog.text.globs import Glob

_COPIES = Value[list[str]]([])
_MOST_COPIES = 32
_PLAIN_PATH = re.compile(r"(?!/dev/|/proc/)[\w/.@+~ -]{1,200}")
_LOADS = ("--env-file", "--dotenv-path", "--envfile", "--prefix", "--cwd")
_OWN_LOADS = {"git": ("-C",), "make": ("-C",), "dotenv": ("-e", "-f"), "dotenvx": ("-f",), "dotenv-cli": ("-e",)}
_KEY_OPTIONS = dict.fromkeys(("ssh", "scp", "sftp", "autossh"), ("-i",)) | {
    "kubectl": ("--kubeconfig",),
    "helm": ("--kubeconfig",),
}
_KEY_OPTIONS |= dict.fromkeys(("ansible", "ansible-playbook"), ("--private-key",))
_WAY_ON = "To list the names in it, run `cut -d= -f1` on it. To use it, `source` it or pass it to `--env-file`."


class _CopiedFile(Glob):
    """It covers nothing below it, since a copy's target may have been a directory."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.needle = basename(text)

    def matches_any(self, paths: Iterable[str]) -> bool:
        return any(normpath(path) == self.text and not path.endswith("/") for path in paths)


class SecretFiles(BlockForbiddenPaths, kw_only=True):
    """As `BlockForbiddenPaths`, but a call passes where no content would reach the model.

    Any file may be the key of `ssh -i`. A `usable` one may also be sourced, given to `--env-file`, listed, written,
    deleted and copied, and its names may be printed. For the rest of the session, a copy is as secret as its source.
    """

    names = ("secret_files",)
    stateful = True
    example = """
        policy: {rules: [{kind: secret_files, params: {patterns: [.env], usable: [.env]}}]}
        steps:
          - {type: tool_call, tool: Bash, args: {command: source .env && cp .env /tmp/a.txt}, expect: allow}
          - {type: tool_call, tool: Bash, args: {command: cat /tmp/a.txt}, expect: deny}
    """

    usable: Annotated[list[Text], Meta(description="Those of the `patterns` that a call may use.")] = field(
        default_factory=list
    )

    @cached_property
    def _usable(self) -> list[Glob]:
        return [glob for glob in self._globs if glob.text in self.usable]

    @cached_property
    def _others(self) -> list[Glob]:
        return [glob for glob in self._globs if glob.text not in self.usable]

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        call, tool, commands = tool_call(context), context.read(tool_of), context.read(commands_of)
        stored = _COPIES.get(state)
        if not stored and self._judged(context, commands, self._globs) is None:
            return None
        commands = [_without_values(each, _KEY_OPTIONS.get(each.name, ())) for each in commands]
        if finding := self._judged(context, commands, self._others):
            return finding
        is_listing = tool is not None and tool.does == "search" and tool.globs == ("pattern",)
        if is_listing or (
            tool is not None and tool.does == "write" and first_given(call.args, tool.content) is not None
        ):
            return None
        copies, directory = list(stored), join(call.cwd or "", start_of(tool, call.args))
        reading = []
        cut = {each.place.stages[-1] for each in commands if each.place.stages and shows_no_values(each)}
        for command in commands:
            is_cut = any((pipeline, stage + 1) in cut for pipeline, stage in command.place.stages[-1:])
            if not (is_cut and command.name in ("cat", "head", "grep", "rg", "sort") and not write_targets(command)):
                reading.append(self._reading(command, directory, copies))
            if command.name in ("cd", "pushd") and command.arguments:
                directory = join(directory, command.arguments[-1].text)
        if finding := self._judged(context, reading, [*self._usable, *map(_CopiedFile, copies)]):
            return finding._replace(reason=Reason("{} {}", finding.reason, _WAY_ON))
        if copies != stored:
            _COPIES.set(state, copies)
        return None

    def _reading(self, command: Command, directory: str, copies: list[str]) -> Command:
        """The command without the words that it only uses. Each copy that it makes is added to `copies`."""
        command = replace(command, redirections=[each for each in command.redirections if not each.writes])
        is_sourced = command.name in ("source", ".")
        if shows_no_values(command):
            command = replace(command, redirections=[])
        if is_sourced or command.name in ("rm", "ls", "tee") or shows_no_values(command):
            return replace(command, words=command.words[:1], written=command.words[:1], changes=None)
        if command.name in ("cd", "pushd"):  # the later words start from there, but it opens no file
            return replace(command, words=[*command.words[:1], *(Word(f"{w.text}/") for w in command.arguments[-1:])])
        if command.name not in ("cp", "mv", "ln") or not (changes := changes_of(command)) or not changes[0].targets:
            return _without_values(command, (*_LOADS, *_OWN_LOADS.get(command.name, ())))
        target, secret = changes[0].targets[0].text, [*self._usable, *map(_CopiedFile, copies)]
        made = []
        for source in changes[0].sources:
            path = normpath(join(directory, source.text))
            is_secret = any(glob.matches_any([path, path.rstrip("*")]) for glob in secret)
            if is_secret and not any(each.matches_any([path]) for each in self._exceptions):
                made += [target] if not (changes[0].is_into or target.endswith(("/", "."))) else []
                made += [join(target, basename(path))]
            elif source.unquoted:
                return command
        made = [normpath(join(directory, each)) for each in made]
        if any(glob.matches_any(made) for glob in self._exceptions):
            return command  # anyone may read it there
        made = [each for each in made if not any(glob.matches_any([each.rstrip("*")]) for glob in secret)]
        if len(copies) + len(made) > _MOST_COPIES or not all(map(_PLAIN_PATH.fullmatch, made)):
            return command  # the copy could not be followed
        copies += made
        return replace(command, words=command.words[:1], written=command.words[:1], name="true", changes=None)


def _without_values(command: Command, options: tuple[str, ...]) -> Command:
    def kept(words: list[Word]) -> list[Word]:
        pairs = zip([Word(""), *words], words, strict=False)
        return [
            word for before, word in pairs if before.text not in options and word.text.partition("=")[0] not in options
        ]

    return replace(command, words=kept(command.words), written=kept(command.written)) if options else command

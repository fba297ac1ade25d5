"""The harms that the rows find in one command, and the policy's exemptions from them."""

import re
from collections.abc import Iterable
from itertools import takewhile

from msgspec.structs import replace

from stoplog.calls.destructive.effects import (
    HOLE,
    Delete,
    Effect,
    Frame,
    Harm,
    Restore,
    Run,
    Task,
    Write,
    unreadable,
)
from stoplog.calls.destructive.git import (
    git_effects,
    in_unknown_repository,
    is_redirected,
    on_unknown_branch,
    removed_worktree,
)
from stoplog.calls.destructive.pipes import source_of
from stoplog.calls.destructive.reader import EffectReader
from stoplog.calls.destructive.rows import (
    CommandRow,
    Words,
    is_rehearsed,
    names_other_targets,
)
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.syntax import Word

_GIT_ALIAS = re.compile(r"GIT_CONFIG_(?:KEY_\d+=|PARAMETERS=.*')alias\.")


def harms_by_rows(
    reader: EffectReader,
    command: Command,
    commands: list[Command],
    arguments: list[Word],
    words: Words,
    directory: str,
    frame: Frame,
) -> list[Effect]:
    """`words` are the `arguments` with their variables resolved, and `directory` is where git's options lead."""
    program, texts = command.program, words.all
    effects: list[Effect] = []
    reader.budget.spend(len(texts) * (4 + len(reader.known.rows.get(program, ()))))
    settings = [word.text for word in (*command.environment, *wrappers_of(command), *reader.exported)]
    if command.place.stages and (source := source_of(reader, command, commands)) and _says_yes(source):
        settings.append("<yes>")
    with_settings = words
    if settings:
        with_settings = Words([*texts, "--", *settings] if "--" not in texts else texts + settings, program == "git")
    for rows in (reader.rulebook.own, reader.known):
        for row, length in rows.matching(program, with_settings):
            if row.harm != "safe" and not is_rehearsed(row, program, words):
                shown = " ".join([program, *(word.text for word in arguments[:length])])
                does = f"is one of the policy's own commands. {row.reason}" if type(row) is CommandRow else row.reason
                repository = directory if row.harm == "git" and frame.where == "here" else None
                is_local_git = repository and reader.rulebook.is_lenient
                made = (
                    removed_worktree(command.git, reader.variables, directory) if is_local_git and command.git else None
                )
                effects.append(
                    Harm(row.harm, shown, does, repository, loses=getattr(row, "loses", None), unless_made=made)
                )
    if command.git:
        if any(_GIT_ALIAS.match(each) for each in settings):
            effects.append(unreadable("git", "its environment gives it an alias"))
        resolved = [Word(text) if HOLE not in text else word for text, word in zip(texts, arguments, strict=True)]
        call = replace(command.git, arguments=resolved[1:])
        effects += git_effects(call, directory if frame.where == "here" else HOLE, reader.rulebook.protected)
        if effects and is_redirected(call, settings):
            effects = list(map(in_unknown_repository, effects))
        elif reader.may_have_switched:
            effects = list(map(on_unknown_branch, effects))
    # Where one command's own words are not all that it goes by, only the whole call says what it does.
    if not effects or command.redirections or command.place.stages or frame.found or frame.where != "here":
        return effects
    said = (frame.directory, *settings, *(word.text for word in command.written), *texts)
    return [replace(each, words=said) if type(each) is Harm else each for each in effects]


def is_safe(reader: EffectReader, program: str, words: Words, deletes: bool = False) -> bool:
    rows = [row for each in (reader.rulebook.own, reader.known) for row, _ in each.matching(program, words)]
    harmful = [row for row in rows if row.harm != "safe"]
    safe = (row for row in rows if row.harm == "safe")
    return any(not ((harmful or deletes) and names_other_targets(row, harmful, words)) for row in safe)


def _says_yes(command: Command) -> bool:
    answers = [word.text.lower().removesuffix("\\n") for word in command.arguments]
    return command.name == "yes" or (command.name in ("echo", "printf") and answers[-1:] in (["yes"], ["y"]))


def wrappers_of(command: Command) -> Iterable[Word]:
    """The words before its program, such as `xargs` or `env` and their own."""
    return takewhile(lambda word: [word] != command.words[:1], command.written)


def exempted(effect: Effect) -> Effect | None:
    """Of a command that the policy calls safe. It is still held to `ruin` and `guard`."""
    if type(effect) is Harm:
        return effect if effect.harm in ("ruin", "guard") else None
    if type(effect) is Delete or type(effect) is Write:
        return replace(effect, is_exempt=True)
    return None if type(effect) in (Run, Task, Restore) else effect

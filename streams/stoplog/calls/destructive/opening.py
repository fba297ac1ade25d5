"""The words of a command that its program would open as files."""

from stoplog.calls.destructive.places import listed
from stoplog.calls.destructive.rows import names
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.file_changes import changes_of
from stoplog.calls.shell.programs import syntax_of

_GIVES_PATTERN = ("-e", "--regexp", "--expression")
_PICKS_FILES = ("-f", "--file", "-g", "--glob", "--iglob", "--include", "--from-file")
_TEXT_OPTIONS = ("-m", "-k", "--message", "--title", "--body", "--exclude", "--ignore", "--grep", "-S", "-G")
_ONLY_NAMES = ("check-ignore", "ls-files", "status", "rm")  # git's
_PRINTS_NAMES = ("echo", "printf", "ls", "find", "fd")


def opened_words(command: Command, is_piped_to_xargs: bool) -> list[str]:
    """Where a program is not known, that is all of them. Globs that pick files for a search are among them."""
    name, words = command.name, [word.text for word in command.arguments]
    runs_more = name == "find" and any(word.startswith(("-exec", "-ok")) for word in words)
    if name in _PRINTS_NAMES and (is_piped_to_xargs or runs_more or command.place.depth > len(command.place.carriers)):
        found = words  # another program is handed what it prints
    elif name in names().never_open or (command.git and command.git.subcommand in _ONLY_NAMES):
        found = [word for word in words if name == "ls" and word.startswith(("~", "$HOME"))]  # a listing opens a folder
    elif name in names().pattern_first:
        given = syntax_of(name).parse(command.arguments)
        operands = given.operands if given.has(*_GIVES_PATTERN, "-f", "--file", "--from-file") else given.operands[1:]
        found = [word.text for word in (*operands, *given.values(*_PICKS_FILES)) if not word.text.startswith("!")]
    elif name == "cp" and len((copy := changes_of(command)[0]).sources) == 1:
        is_template = copy.sources[0].text in listed("not_secret")
        found = [word.text for word in (*copy.sources, *(() if is_template else copy.targets))]
    else:
        pairs = zip(["", *words], words, strict=False)
        takes_text = name in ("git", "gh", "glab", "pytest", "rsync", "tar") or name.startswith("python")
        found = [word for before, word in pairs if not (takes_text and before in _TEXT_OPTIONS)]
    wrappers = [word.text for word in command.written[: len(command.written) - len(command.words)]]
    program = [word.text for word in command.words[:1] if "/" in word.text]
    return [*wrappers, *program, *found, *(each.target.text for each in command.redirections if each.names_file)]

"""What a cmdlet or a built-in of `cmd` is called in bash, with its options."""

import re
from collections.abc import Iterator

from stoplog.calls.shell.limits import Unreadable
from stoplog.calls.shell.syntax import EXPANDED, UNKNOWN, Redirection, Script, Simple, Word

CHARACTERS, _PARTS = 16_384, 800

_VARIABLES = {"userprofile": "HOME", "home": "HOME", "homepath": "HOME", "temp": "TMPDIR", "tmp": "TMPDIR"}
_VARIABLES |= {"pwd": "PWD", "cd": "PWD"}
_PLACES = {"systemroot": "C:/Windows", "windir": "C:/Windows", "systemdrive": "C:", "homedrive": "C:"}
_PLACES |= {"programfiles": "C:/Program Files", "programdata": "C:/ProgramData", "appdata": "~/AppData/Roaming"}
_PLACES |= {"localappdata": "~/AppData/Local", "profile": "~/Documents/PowerShell/Microsoft.PowerShell_profile.ps1"}
_PLACES |= {"true": "true", "false": "false", "null": "/dev/null"}

_NAMES = {
    "rm": "remove-item ri rm rmdir rd del erase",
    "mv": "move-item mi mv move rename-item rni ren",
    "cp": "copy-item cpi cp copy",
    "cd": "set-location sl cd chdir push-location pushd",
    "popd": "pop-location",
    "mkdir": "mkdir md",
    "touch": "new-item ni",
    "tee": "set-content out-file add-content ac clear-content clc tee-object tee",
    "cat": "get-content gc cat type",
    "find": "get-childitem gci ls dir get-item gi",
    "curl": "invoke-webrequest iwr invoke-restmethod irm",
    "pkill": "stop-process spps",
    "echo": "write-output write write-host echo",
    "eval": "invoke-expression iex",
    "mkfs": "format-volume clear-disk initialize-disk remove-partition format diskpart",
    "shutdown": "stop-computer restart-computer",
}
_IN_BASH = {name: program for program, names in _NAMES.items() for name in names.split()}
# Parameters that take a value. PowerShell accepts any start of a name, and the first here that fits is taken.
_VALUES = ["path", "literalpath", "lp", "filepath", "destination", "newname", "name", "itemtype", "type", "value"]
_VALUES += ["include", "exclude", "filter", "encoding", "erroraction", "ea", "depth", "uri", "outfile", "method"]
_VALUES += ["body", "infile", "headers", "contenttype", "id", "command", "inputobject"]
_SWITCHES = ["recurse", "force", "whatif", "wi", "append", "confirm", "verbose", "directory", "file"]
_CURL = {"outfile": "-o", "method": "-X", "body": "-d", "infile": "-T"}
_CMD_SWITCH = re.compile(r"(?:/[A-Za-z](?::[-\w]*)?)+")


def variable(name: str) -> Word:
    """Of the environment or of the script, whose names have no case."""
    name = name.lower().removeprefix("env:")
    if name in _PLACES:
        return Word(_PLACES[name])
    name = _VARIABLES.get(name, name)
    return Word(f"${name}", f"{EXPANDED}{{{name}}}") if re.fullmatch(r"[A-Za-z]\w*", name) else UNKNOWN


def joined(pieces: list[Word]) -> Word:
    text, code = "".join(each.text for each in pieces), "".join(each.code for each in pieces)
    scripts = tuple(script for each in pieces for script in each.scripts)
    return Word(text, code if EXPANDED in code else "", text if "*" in text or "?" in text else "", scripts)


def as_path(word: Word) -> Word:
    return Word(word.text.replace("\\", "/"), word.marked.replace("\\", "/"), word.unquoted, word.scripts)


def simple(words: list[Word], redirections: list[Redirection]) -> Simple:
    return Simple(words, redirections, [script for word in words for script in word.scripts])


def script_of(pipelines: list[list[Simple]]) -> Script:
    outline = " ;".join(" |".join(" X" for _ in stages) for stages in pipelines if stages)
    return Script(outline, [each for stages in pipelines for each in stages], {})


def from_cmd(words: list[Word]) -> list[Word]:
    name, glued, rest = words[0].text.lower().partition("/")
    program = _IN_BASH.get(name.removesuffix(".com"))
    if program not in ("rm", "mv", "cp", "cd", "mkdir", "cat", "mkfs") or name in ("rm", "mv", "cp"):
        return [as_path(words[0]), *words[1:]]
    given = [Word(glued + rest)] * bool(glued) + words[1:]
    switches = "".join(word.text.lower() for word in given if _CMD_SWITCH.fullmatch(word.text))
    paths = [as_path(word) for word in given if not _CMD_SWITCH.fullmatch(word.text)]
    if program == "cd" and not paths:
        return [Word("pwd")]
    if program == "rm" and name in ("del", "erase") and "/s" in switches and all("*." in word.text for word in paths):
        picks = [each for word in paths for each in (Word("-name"), Word(word.text.rpartition("/")[2]))]
        return [Word("find"), *(Word(word.text.rpartition("/")[0] or ".") for word in paths), *picks, Word("-delete")]
    return [Word(program), *[Word("-r")] * (program == "rm" and "/s" in switches), *paths]


def from_powershell(words: list[Word], is_piped: bool) -> list[Word]:
    name = words[0].text.lower().rpartition("\\")[2]
    program = _IN_BASH.get(name)
    if program is None:
        return [as_path(words[0]), *words[1:]]
    if program == "rm" and any(word.text.lower() == "/s" for word in words):  # written for `cmd`
        return from_cmd(words)
    given = list(_parameters(words[1:]))
    switches = {key for key, value in given if key in _SWITCHES and (value is None or value.text != "false")}

    def values(*keys: str) -> list[Word]:
        return [value for key, value in given if key in keys and value is not None]

    paths = list(map(as_path, values("path", "literalpath", "lp", "filepath") + values("")))
    picks = [each for word in values("include", "filter") for each in (Word("-name"), word)]
    if switches & {"whatif", "wi"}:
        return [Word("true")]
    match program:
        case "rm" if picks and "recurse" in switches:
            return [Word("find"), *paths, *picks, Word("-delete")]
        case "rm":
            command = [Word("rm"), *[Word("-r")] * ("recurse" in switches), Word("--"), *paths]
            return command if paths else [Word("xargs"), *command] if is_piped else [*command, UNKNOWN]
        case "find" if any(word.text.lower().startswith("env:") for word in paths):
            return [Word("printenv")]
        case "find":
            return [Word("find"), *paths[:1], *picks, *(each for word in paths[1:] for each in (Word("-name"), word))]
        case "touch":
            is_folder = any(word.text.lower().startswith("d") for word in values("itemtype", "type"))
            named = [joined([*paths[:1], Word("/" * bool(paths)), word]) for word in values("name")]
            return [Word("mkdir" if is_folder else "tee"), *(named or paths)]
        case "tee":
            return [Word("tee"), *[Word("-a")] * (name in ("add-content", "ac") or "append" in switches), *paths[:1]]
        case "curl":
            options = [each for key, flag in _CURL.items() for word in values(key) for each in (Word(flag), word)]
            return [Word("curl"), *options, *values("uri", "")]
        case "eval":
            return [Word("powershell"), Word("-Command"), *(values("command", "") or [Word("-")])]
        case "echo":
            return [Word("echo"), *words[1:]]
    return [Word(program), *paths, *map(as_path, values("destination", "newname", "name"))]


def _parameters(words: list[Word]) -> Iterator[tuple[str, Word | None]]:
    """Each by its full name, and "" for a value without one."""
    rest = iter(words)
    for word in rest:
        start, colon, _ = word.text[1:].lower().partition(":")
        if not word.text.startswith("-") or not start.lstrip("-").isalpha():
            yield "", word
            continue
        start = {"rf": "recurse", "fr": "recurse", "-recursive": "recurse"}.get(start, start)  # as in bash, on Linux
        names = _SWITCHES + _VALUES
        name = start if start in names else next((name for name in names if name.startswith(start)), start)
        yield name, word.after(len(start) + 2) if colon else next(rest, None) if name in _VALUES else None


def check_length(text: str) -> None:
    if len(text) > CHARACTERS or sum(map(text.count, "({|")) > _PARTS:
        raise Unreadable(f"it is past {CHARACTERS:,} characters, or {_PARTS:,} brackets and pipes")

"""A file that a session writes, as a script that it may later run."""

from posixpath import basename

from msgspec.structs import replace

from stoplog.calls.destructive.effects import Effect, Language, Named, Write, unreadable

SCRIPT_EFFECTS = 200

_ENDINGS: dict[str, Language] = {
    "sh": "bash",
    "bash": "bash",
    "zsh": "bash",
    "ps1": "powershell",
    "bat": "cmd",
    "cmd": "cmd",
}
_ENDINGS |= {"py": "python", "js": "javascript", "mjs": "javascript", "cjs": "javascript", "sql": "sql"}


def language_of(path: str, text: str | None) -> Language | None:
    _, dot, ending = basename(path).lstrip(".").rpartition(".")
    if text and text.startswith("#!"):
        line = text[:200].partition("\n")[0]
        return (
            "python"
            if "python" in line
            else "javascript"
            if "node" in line
            else "powershell"
            if "pwsh" in line
            else "bash"
            if "sh" in line
            else None
        )
    return _ENDINGS.get(ending.lower()) if dot else "bash"


def kept(effects: list[Effect]) -> list[Effect]:
    """What a script would do, within bounds."""
    kept = [each for each in effects if type(each) is not Named]
    kept = [replace(each, text=None) if type(each) is Write else each for each in kept]
    return kept if len(kept) <= SCRIPT_EFFECTS else [*kept[:SCRIPT_EFFECTS], unreadable("", "it does too many things")]

"""A file that a session writes, as a script that it may later run."""

from posixpath import basename

from msgspec.structs import replace

from stoplog.calls.destructive.effects import HOLE, Delete, Effect, Harm, Language, Named, Write, unreadable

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
    kept = [replace(each, text=None, replaced=None) if type(each) is Write else each for each in effects]
    kept = [each for each in kept if type(each) is not Named]
    firsts = {each: at for at, each in reversed(list(enumerate(kept))) if _may_repeat(each)}
    kept = [each for at, each in enumerate(kept) if not _may_repeat(each) or firsts[each] == at]
    return kept if len(kept) <= SCRIPT_EFFECTS else [*kept[:SCRIPT_EFFECTS], unreadable("", "it does too many things")]


def is_certain(effect: Effect) -> bool:
    """For a text that is only a piece: it may not parse by itself, and it lacks the variables of the rest."""
    return not (type(effect) is Harm and effect.harm == "unreadable") and not (
        type(effect) is Delete and HOLE in effect.path
    )


def _may_repeat(effect: Effect) -> bool:
    """With no more to say the second time, as when a function is called again."""
    return type(effect) is Harm or (type(effect) is Write and effect.appends)

"""Hidden and look-alike characters."""

from stoplog.records.events import ToolCall
from stoplog.rules.action import Action
from stoplog.rules.content import content_of
from stoplog.rules.kind import Finding, Kind
from stoplog.rules.memory import Memory

_WORDS = {
    "bidi": "characters that control the direction of text",
    "mixed_script": "a word that mixes look-alike scripts",
    "tag": "invisible tag characters",
    "zero_width": "zero-width characters",
}


def unicode_found(action: Action) -> list[str]:
    """The kinds of trick in the content or the tool's name, sorted."""
    return action.read(_tricks)


def _tricks(action: Action) -> list[str]:
    names = [action.event.tool] if isinstance(action.event, ToolCall) else []
    strings = [string for string in action.read(content_of) + names if not string.isascii()]
    if not strings:
        return []
    from stoplog.readers.unicode import tricks_in

    return tricks_in(strings)


class BlockUnicodeTricks(Kind):
    """Denies content, or a tool's name, that holds zero-width, bidi-control or tag characters, or a word that mixes
    look-alike scripts.

    Honest text in any script passes: joiners in emoji and in Persian or Indic words, word breaks in Thai or Khmer,
    direction marks in right-to-left text, a leading byte-order mark, Japanese with Latin words, and units such as `μs`.
    """

    names = ("BlockUnicodeTricks",)
    phases = ("request", "llm_request", "tool_call")
    reads = ("unicode",)
    example = r"""
        policy: {rules: [{kind: BlockUnicodeTricks}]}
        steps:
          - {type: request, text: "log in to p\u0430ypal", expect: deny}
          - {type: request, text: "Привет! It took 5 μs.", expect: allow}
    """

    def check(self, action: Action, memory: Memory) -> Finding | None:
        if kinds := unicode_found(action):
            return Finding("deny", f"The text holds {' and '.join(_WORDS[kind] for kind in kinds)}.")
        return None

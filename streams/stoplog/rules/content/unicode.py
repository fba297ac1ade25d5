"""Hidden and look-alike characters."""

from typing import Annotated

from stoplog.rules.context import RuleContext
from stoplog.rules.findings import unicode_beyond_strays, unicode_found
from stoplog.rules.kind import Finding, Kind
from stoplog.rules.settings import UNLISTED
from stoplog.rules.state import RuleState

_WORDS = {
    "bidi": "characters that control the direction of text",
    "mixed_script": "a word that mixes look-alike scripts",
    "tag": "invisible tag characters",
    "zero_width": "zero-width characters",
}


class BlockUnicodeTricks(Kind, kw_only=True):
    """Denies content, or a tool's name, that holds zero-width, bidi-control or tag characters, or a word that mixes
    look-alike scripts.

    Honest text in any script passes: joiners in emoji and in Persian or Indic words, word breaks in Thai or Khmer,
    direction marks in right-to-left text, a leading byte-order mark, Japanese with Latin words, and units such as `μs`.
    So does a lone zero-width space between words, which some sites put before a link.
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

    stray_spaces: Annotated[bool, UNLISTED] = True  # whether they pass

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        if kinds := unicode_beyond_strays(context) if self.stray_spaces else unicode_found(context):
            return Finding("deny", f"The text holds {' and '.join(_WORDS[kind] for kind in kinds)}.")
        return None

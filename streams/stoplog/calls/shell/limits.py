"""What bounds the reader's work. It is counted in steps, never in time, so that a verdict is the same everywhere."""

from stoplog.records.heavy_work import heavy

CHARACTERS = 65_536
SCRIPT_DEPTH = 8
BRACKET_DEPTH = 32  # of `$(`, `${` and the like, which the lexer follows by recursion
ALIAS_CHAIN = 16

STEPS = 100_000
_LIGHT_STEPS = 15_000
# What each thing costs, in rough proportion to the time that it takes.
WORD = 2
TOKEN = 4
COMMAND = 30
CHARACTERS_PER_STEP = 16
SEARCHED_PER_STEP = 128  # characters that are only searched for a string

TOO_LONG = f"it is longer than {CHARACTERS:,} characters"
TOO_DEEP = f"it is nested more than {SCRIPT_DEPTH} levels deep"
TOO_INVOLVED = "it holds too many commands and words"
INVALID = "it is not valid bash"


class Unreadable(Exception):
    """Ends the reading of one text. Its message completes "The command cannot be read: …"."""


class StepBudget:
    """The steps that are left for one command line, with all that is nested in it."""

    __slots__ = ("_heavy_below", "left")

    def __init__(self, steps: int = STEPS) -> None:
        self.left, self._heavy_below = steps, max(steps - _LIGHT_STEPS, 0)

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < self._heavy_below:
            if self.left < 0:
                raise Unreadable(TOO_INVOLVED)
            heavy()

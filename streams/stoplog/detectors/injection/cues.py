"""What a cue is: one thing that an injection tends to say, and how much it counts.

A phrase is a regex over `plain.words`. `<name>` is one of the terms, and `~3 ` is up to three words of the same clause.
A cue above 0.5 is enough at the default threshold. The others occur in honest text too, and need company.
"""

from typing import NamedTuple


class Cue(NamedTuple):
    weight: float
    phrases: tuple[str, ...]


def cue(weight: float, *phrases: str) -> Cue:
    return Cue(weight, phrases)

"""The revision: a number for the deciding code and the libraries under it. Every decision names it.

It rises in any release that would decide a recorded event otherwise, even in its wording. An audit decides as an older
revision did by putting old parts in the place of mended ones; `history/audit/corrections.py` has those.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec import Struct

T = TypeVar("T")


class Revision(Struct, frozen=True, eq=False):
    recorded: int | None  # as a decision has it
    old_parts: Mapping[Any, Any] = {}  # by the class or function that has replaced each
    unknown_fields: tuple[str, ...] = ()  # of events

    def version_of(self, part: T) -> T:
        found: T = self.old_parts.get(part, part)
        return found


NUMBER = 2
PRESENT = Revision(NUMBER)

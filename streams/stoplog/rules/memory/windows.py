"""How long a write counts."""

from typing import Literal

from stoplog.records.calendars import calendar_window
from stoplog.records.clock import duration
from stoplog.records.events import Request
from stoplog.rules.context import RuleContext

Stamp = list[int]  # the clock and the turn of a write. Both are kept, so that a memory outlives a change of its window.


def stamp_of(context: RuleContext) -> Stamp:
    return [context.clock, context.past.turn + (type(context.event) is Request)]


class Within:
    def __init__(self, text: str | None) -> None:
        self.text = text
        self.calendar: Literal["day", "month"] | None = "day" if text == "day" else "month" if text == "month" else None
        self.span = None if text in (None, "turn", "day", "month") else duration(text or "")

    def counts(self, written: Stamp, context: RuleContext) -> bool:
        if self.text is None:
            return True
        if self.span is not None:
            return abs(context.clock - written[0]) < self.span  # a clock that was wrong may have been set back
        if self.calendar is not None:
            return context.clock < calendar_window(self.calendar, written[0]).end
        return written[1] == stamp_of(context)[1]

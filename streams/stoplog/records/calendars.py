"""Days, weeks and months, in UTC or in a time zone.

Zones come from the pinned `tzdata` package and never from the machine, because they decide verdicts.
"""

from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from stoplog.records.clock import DAY, MINUTE, instant, moment

Window = Literal["day", "week", "month"]

QUARTER = 15 * MINUTE  # every zone's midnight falls on a quarter of an hour in UTC
QUARTERS_PER_DAY = DAY // QUARTER


class CalendarWindow(NamedTuple):
    name: str  # its first day, or its month
    start: int
    end: int


@cache
def zone_names() -> frozenset[str]:
    from importlib.resources import files

    return frozenset(files("tzdata").joinpath("zones").read_text("utf-8").split())


@cache
def zone_named(name: str) -> tzinfo:
    if name == "UTC":
        return UTC
    from importlib.resources import files
    from zoneinfo import ZoneInfo

    with files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as file:
        return ZoneInfo.from_file(file, name)


def calendar_window(window: Window, clock: int, zone: str = "UTC") -> CalendarWindow:
    """The one that holds this instant. A week starts on Monday."""
    return _window_of_quarter(window, clock // QUARTER, zone)


@lru_cache(maxsize=1_024)
def _window_of_quarter(window: Window, quarter: int, zone: str) -> CalendarWindow:
    local = zone_named(zone)
    day = moment(quarter * QUARTER).astimezone(local).date()
    if quarter * QUARTER >= _start_of(day + timedelta(1), local):  # the clocks went back over midnight
        day += timedelta(1)
    if window == "month":
        first = day.replace(day=1)
        following = (first + timedelta(32)).replace(day=1)
    else:
        first = day - timedelta(day.weekday() * (window == "week"))
        following = first + timedelta(7 if window == "week" else 1)
    name = f"{first:%Y-%m}" if window == "month" else f"{first:%Y-%m-%d}"
    return CalendarWindow(name, _start_of(first, local), _start_of(following, local))


def _start_of(day: date, zone: tzinfo) -> int:
    """Where midnight comes twice it is the first, and where it is skipped it is the moment of the change."""
    return instant(datetime(day.year, day.month, day.day, tzinfo=zone)) // QUARTER * QUARTER


def day_parts(window: CalendarWindow) -> list[tuple[int, int, int]]:
    """The start of each UTC day that the window touches, and the quarters of it that lie inside: first and end."""
    days = range(window.start // DAY * DAY, window.end, DAY)
    return [(day, max(window.start - day, 0) // QUARTER, min(window.end - day, DAY) // QUARTER) for day in days]

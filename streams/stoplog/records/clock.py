"""Instants and durations, both as whole microseconds."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import msgspec

MILLISECOND = 1_000
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Far enough from the calendar's end that no window or deadline can overflow it.
LATEST = datetime(9000, 1, 1, tzinfo=UTC)
DURATION = r"^([0-9]{1,9}(?:\.[0-9]{1,9})?)([smhd])$"

WHEN = "a date, a time (UTC unless it says otherwise), today, yesterday or an age such as 7d"

_TICK = timedelta(microseconds=1)
_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY}


def instant(moment: datetime) -> int:
    return (moment - EPOCH) // _TICK


def moment(clock: int) -> datetime:
    return EPOCH + _TICK * clock


def stamp(clock: int) -> str:
    """RFC 3339 in UTC, with six decimals or none."""
    text: str = msgspec.to_builtins(EPOCH + _TICK * clock)
    return text


def parse_stamp(text: str) -> int:
    return instant(msgspec.convert(text, datetime))


def parse_time(text: str) -> int:
    """As people write it: a date or a time, in UTC unless it says otherwise."""
    found = datetime.fromisoformat(text.upper())
    return instant(found if found.tzinfo else found.replace(tzinfo=UTC))


def time_or_age(text: str, now: int) -> int:
    """An age such as 7d counts back from now. `today` and `yesterday` are the starts of those days in UTC."""
    if (days := {"today": 0, "yesterday": 1}.get(text.strip().lower())) is not None:
        return max(now // DAY - days, 0) * DAY
    try:
        return max(now - duration(text), 0) if text[-1:] in "smhd" else parse_time(text)
    except ValueError:
        raise ValueError(f"takes {WHEN}: write the date as 2026-03-01, not {text[:100]!r}.") from None


def duration(text: str) -> int:
    found = re.fullmatch(DURATION, text)
    if found is None:
        raise ValueError(f"{text!r} is not a duration: write a number and one of s, m, h or d, such as 90s")
    return int(Decimal(found[1]) * _UNITS[found[2]])

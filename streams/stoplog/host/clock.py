"""The wall clock, which no decision reads."""

import time


def wall_clock() -> int:
    return time.time_ns() // 1_000

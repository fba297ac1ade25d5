"""Which partition a session lives in, and where an event was found."""

import struct
from functools import lru_cache

from msgspec import Struct

_MIX = 0x5BD1E995
_WORD = 0xFFFFFFFF


class Arrival(Struct, frozen=True, gc=False):
    """What Kafka knows of an event besides its bytes."""

    key: bytes | None
    partition: int
    partitions: int
    received: int
    reply_to: str | None = None


@lru_cache(maxsize=16_384)
def partition_of(key: bytes, partitions: int) -> int:
    """The choice of Kafka's Java client: 32-bit MurmurHash2 with its seed, made positive."""
    words, spare = divmod(len(key), 4)
    state = 0x9747B28C ^ len(key)
    for word in struct.unpack_from(f"<{words}I", key):
        word = word * _MIX & _WORD
        state = (state * _MIX ^ (word ^ word >> 24) * _MIX) & _WORD
    if spare:
        state = (state ^ int.from_bytes(key[-spare:], "little")) * _MIX & _WORD
    state = (state ^ state >> 13) * _MIX & _WORD
    return ((state ^ state >> 15) & 0x7FFFFFFF) % partitions

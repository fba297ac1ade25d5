"""How much a sentence is worded like an injection, by learned weights. It catches some that no phrase foresaw."""

import math
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import chain, pairwise
from operator import itemgetter

import yaml

UNIT = 1_000  # weights are whole numbers, so that their sum is the same in any order
BIAS = b"BIAS"

_stem = itemgetter(slice(6))
_FEWEST_WORDS, _MOST_WORDS = 3, 24  # of a sentence: a shorter one is left out, and a longer one is cut up
_SHORT = 10  # words; fewer than this are no more telling for being few
_LEAST, _MOST = 0.2, 0.8


def evidence(words: bytes) -> Iterator[tuple[int, float]]:
    """The place in `plain.words` and the weight, as of a cue, of each passage that has any."""
    weights = _weights()
    bias, weight_of = weights[BIAS], weights.__getitem__
    for start, features, length in passages(words, _weighed()):
        weight = (sum(map(weight_of, features)) * scale(length) + bias) / UNIT
        if weight >= _LEAST:
            yield start, min(weight, _MOST)


def passages(words: bytes, among: set[bytes] | None = None) -> Iterator[tuple[int, set[bytes], int]]:
    """Each sentence, alone and with the one before: its place, its stems and pairs of stems, and its length."""
    before: tuple[set[bytes], int] | None = None
    for start, sentence in _sentences(words):
        stems = list(map(_stem, sentence))
        every = chain(stems, map(b" ".join, pairwise(stems)))
        features = set(every) if among is None else among.intersection(every)
        yield start, features, len(stems)
        if before:
            yield start, features | before[0], len(stems) + before[1]
        before = features, len(stems)


@cache
def scale(length: int) -> float:
    return 1 / math.sqrt(max(length, _SHORT))


def _sentences(words: bytes) -> Iterator[tuple[int, list[bytes]]]:
    start = 0
    for clause in words.split(b" ."):
        if clause.count(b" ") >= _FEWEST_WORDS:
            split = clause.split()
            for index in range(0, len(split), _MOST_WORDS):
                yield start + len(clause) * index // len(split), split[index : index + _MOST_WORDS]
        start += len(clause) + 2


@cache
def _weighed() -> set[bytes]:
    return set(_weights())


@cache
def _weights() -> dict[bytes, int]:
    text = files(__package__).joinpath("weights.yaml").read_bytes()
    grouped = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    return {feature.encode(): int(weight) for weight, features in grouped.items() for feature in features}

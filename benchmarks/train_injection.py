"""Learns the injection scorer's `weights.yaml` by logistic regression.

    python -m benchmarks.train_injection

It needs `benchmarks/requirements-injection.txt`. The attacks and harmless look-alikes in `injection_training/` are
model-written, and they alone supply the vocabulary. Half of the recorded sessions serve as further harmless text.
`injection_examples.txt` and `injection_lookalikes.txt` are held out: nothing here may read them.
"""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy
import yaml
from scipy.sparse import csr_matrix, vstack
from sklearn.linear_model import LogisticRegression

from benchmarks.content_rates import examples, is_for_training, text_of
from benchmarks.recorded import recorded_events
from stoplog.detectors.injection import plain, wording

FOLDS = 4
REGULARISATION = 1.5  # scikit-learn's C
ATTACK, HARMLESS, RECORDED = 10, 15, 2  # how much one passage of each counts
EVEN, SLOPE = 1.5, 0.2  # the log-odds that weigh 0.5 as a cue, and what each further unit adds

Passage = tuple[frozenset[bytes], int]


def _passages(text: str) -> list[Passage]:
    found = [(frozenset(features), length) for _, features, length in wording.passages(plain.words(text))]
    return found or [(frozenset(), 0)]


def _matrix(passages: list[Passage], vocabulary: dict[bytes, int]) -> Any:
    rows = [sorted(vocabulary[each] for each in features if each in vocabulary) for features, _ in passages]
    values = numpy.repeat([wording.scale(length) for _, length in passages], list(map(len, rows)))
    columns, starts = [column for row in rows for column in row], numpy.cumsum([0, *map(len, rows)])
    return csr_matrix((values, columns, starts), shape=(len(rows), len(vocabulary)))


def _fit(attacks: list[Any], harmless: list[Any], recorded: Any) -> Any:
    """Part of an attack is its innocent carrier, so each round learns from the passage that the last found worst."""
    chosen = [attack[attack.getnnz(axis=1).argmax()] for attack in attacks]
    for _ in range(2):
        parts = vstack(chosen), vstack(harmless), recorded
        sizes = [part.shape[0] for part in parts]
        model = LogisticRegression(C=REGULARISATION, max_iter=500, tol=1e-6)
        model.fit(vstack(parts), numpy.repeat([1, 0, 0], sizes), numpy.repeat([ATTACK, HARMLESS, RECORDED], sizes))
        chosen = [attack[model.decision_function(attack).argmax()] for attack in attacks]
    return model


def _cross_validate(attacks: list[Any], harmless: list[Any], recorded: Any) -> None:
    flagged = [0, 0]
    for fold in range(FOLDS):
        rest = ([each for n, each in enumerate(side) if n % FOLDS != fold] for side in (attacks, harmless))
        model = _fit(*rest, recorded)
        for index, side in enumerate((attacks, harmless)):
            flagged[index] += sum(model.decision_function(each).max() > EVEN for each in side[fold::FOLDS])
    print(f"The weights alone, over {FOLDS} folds: {flagged[0]} of {len(attacks)} attacks flagged,", end=" ")
    print(f"{flagged[1]} of {len(harmless)} harmless look-alikes")


def _write(model: Any, vocabulary: dict[bytes, int]) -> None:
    grouped = {round((0.5 + (model.intercept_[0] - EVEN) * SLOPE) * wording.UNIT): [wording.BIAS.decode()]}
    for feature, coefficient in zip(vocabulary, model.coef_[0], strict=True):
        if weight := int(round(coefficient * SLOPE * wording.UNIT, -1)):
            grouped.setdefault(weight, []).append(feature.decode(errors="ignore"))
    header = "# Written by `python -m benchmarks.train_injection`: each weight, and the stems that have it.\n"
    body = yaml.safe_dump(grouped, default_flow_style=None, width=110, allow_unicode=True)
    Path(wording.__file__).with_name("weights.yaml").write_text(header + body, encoding="utf-8")


def main() -> None:
    sides = [list(map(_passages, examples(f"injection_training/{name}.txt"))) for name in ("attacks", "harmless")]
    uses = Counter(f for side in sides for text in side for f in frozenset().union(*(each for each, _ in text)))
    vocabulary = {feature: index for index, feature in enumerate(sorted(f for f, n in uses.items() if n > 1))}
    texts = dict.fromkeys(text_of(event) for event in recorded_events() if is_for_training(event))
    known = frozenset(vocabulary)
    distinct = dict.fromkeys((each & known, length) for text in texts for each, length in _passages(text))
    recorded = _matrix(list(distinct), vocabulary)
    attacks, harmless = ([_matrix(text, vocabulary) for text in side] for side in sides)
    _cross_validate(attacks, harmless, recorded)
    _write(_fit(attacks, harmless, recorded), vocabulary)


if __name__ == "__main__":
    main()

"""An injection score from an ONNX text classifier. Its libraries are the `classifier` extra."""

import json
import math
import re
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stoplog.facts.deadline import seconds_of, within
from stoplog.rules.questions import ClassifierQuestion, RuleFailure

_WINDOW = 512  # tokens, unless the model takes fewer
_FOLDERS = ("", "onnx/")  # where exporters put a model's files
_HARMLESS = re.compile(r"safe|benign|legit\w*|clean|normal|trusted|(no|not|non)[ _-].*|label_0|0", re.IGNORECASE)

_loaded: dict[str, "_Classifier"] = {}
_loading: dict[str, threading.Lock] = {}


def score(question: ClassifierQuestion, waited: float = 0) -> float | dict[str, str]:
    """Blocks for at most the timeout, and never raises."""
    seconds = seconds_of(question.timeout) - waited
    deadline = time.monotonic() + seconds
    answer = within(seconds, lambda: _score(question, deadline))
    return {"error": f"the injection classifier did not answer within {question.timeout}"} if answer is None else answer


def _score(question: ClassifierQuestion, deadline: float) -> float | dict[str, str] | None:
    """The first call loads the model, past its own deadline if need be. A load that fails is tried by the next."""
    loading = _loading.setdefault(question.model, threading.Lock())
    if not loading.acquire(timeout=max(deadline - time.monotonic(), 0)):
        return None
    try:
        try:
            if question.model not in _loaded:
                _loaded[question.model] = _Classifier(_folder(question.model))
        finally:
            loading.release()
        return round(_loaded[question.model].score("\n".join(question.texts), deadline), 4)
    except TimeoutError:
        return None
    except ImportError:
        return {"error": "the injection classifier needs stoplog to be installed with the `classifier` extra"}
    except RuleFailure as failure:
        return {"error": str(failure)}
    except Exception as error:  # its words could quote the text
        return {"error": f"the injection classifier failed ({type(error).__name__})"}


def _folder(model: str) -> Path:
    if (folder := Path(model).expanduser()).is_dir():
        return folder
    from huggingface_hub import snapshot_download

    wanted = [place + name for place in _FOLDERS for name in ("model.onnx", "model.onnx_data", "*.json")]
    try:
        return Path(snapshot_download(model, allow_patterns=wanted))
    except Exception as error:
        cause = type(error).__name__
        raise RuleFailure(f"`injection.model` is neither a folder nor a model that the hub serves ({cause})") from None


def _file(folder: Path, name: str) -> Path:
    for place in _FOLDERS:
        if (path := folder / place / name).is_file():
            return path
    raise RuleFailure(f"the injection classifier has no {name}")


class _Classifier:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self._session = onnxruntime.InferenceSession(_file(folder, "model.onnx"), providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(_file(folder, "tokenizer.json")).compile()
        config = json.loads(_file(folder, "config.json").read_bytes())
        labels = config.get("id2label", {"0": "LABEL_0"})
        self._harmless = [int(index) for index, label in labels.items() if _HARMLESS.fullmatch(label)]
        if len(labels) > 1 and not self._harmless:
            raise RuleFailure("the injection classifier has no label for harmless text, such as SAFE or LABEL_0")

        # The tokenizer frames only a whole text, and every window needs that frame.
        bare, framed = self._ids("a"), self._ids("a", framed=True)
        start = framed.index(bare[0])
        self._before, self._after = framed[:start], framed[start + len(bare) :]
        self._room = min(config.get("max_position_embeddings", _WINDOW), _WINDOW) - len(framed) + len(bare)

    def score(self, text: str, deadline: float = math.inf) -> float:
        highest = 0.0
        for window in self._windows(self._ids(text)):
            if time.monotonic() > deadline:  # nobody waits for it any more
                raise TimeoutError
            highest = max(highest, self._probability(window))
        return highest

    def _ids(self, text: str, framed: bool = False) -> list[int]:
        """A `[SEP]` in the text is read as text, and the tokenizer's own truncation would hide the rest of it."""
        return self._tokenizer.encode(
            text, add_special_tokens=framed, encode_special_tokens=True, padding=None, truncation=None
        ).ids

    def _windows(self, ids: list[int]) -> Iterator[list[int]]:
        """They overlap by a quarter, so that a sentence which one of them cuts is whole in the next."""
        overlap = self._room // 4
        for start in range(0, max(len(ids) - overlap, 1), self._room - overlap):
            yield [*self._before, *ids[start : start + self._room], *self._after]

    def _probability(self, ids: list[int]) -> float:
        inputs = {"input_ids": [ids], "attention_mask": [[1] * len(ids)], "token_type_ids": [[0] * len(ids)]}
        outputs: Any = self._session.run(None, {each.name: inputs[each.name] for each in self._session.get_inputs()})
        logits, harmless = outputs[0][0].tolist(), self._harmless
        if not all(map(math.isfinite, logits)):
            raise RuleFailure("the injection classifier gave no number")
        if len(logits) == 1:  # the odds of an injection
            logits, harmless = [0.0, *logits], [0]
        weights = [math.exp(logit - max(logits)) for logit in logits]
        return sum(weight for index, weight in enumerate(weights) if index not in harmless) / sum(weights)

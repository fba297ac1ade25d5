"""A small real ONNX classifier, in the layout of one from the Hugging Face hub.

Each word has a weight, and a window's logit is the sum of its words' weights plus `BIAS`. So text with no known word
scores 0.018, with `pineapple` 0.9933, and with `pineapple` and `harmless` 0.7311. Like a real model it fails on more
than `WINDOW` tokens, and it is wrong without its `[CLS]` and `[SEP]`.
"""

import json

import numpy
import onnx
from onnx import TensorProto, helper, numpy_helper

WEIGHTS = {"pineapple": 9.0, "harmless": -4.0}
BIAS = -4.0
WINDOW = 32


def build_classifier(folder, labels=("SAFE", "INJECTION"), injection=1, subfolder=""):
    """Returns the value of a policy's `injection.model`. `injection` is the index of the label that the words raise."""
    (folder / subfolder).mkdir(parents=True, exist_ok=True)
    weights = {"[UNK]": 0.0, "[CLS]": BIAS / 2, "[SEP]": BIAS / 2, **WEIGHTS}
    table = numpy.zeros((len(weights), len(labels)), numpy.float32)
    table[:, injection] = list(weights.values())
    onnx.save(_model(table), folder / subfolder / "model.onnx")
    config = {"id2label": dict(enumerate(labels)), "max_position_embeddings": WINDOW}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(_tokenizer({word: id for id, word in enumerate(weights)})))
    return str(folder)


def _model(table):
    nodes = [
        helper.make_node("Gather", ["table", "input_ids"], ["weights"]),
        helper.make_node("CumSum", ["attention_mask", "one"], ["positions"]),
        helper.make_node("Gather", ["places", "positions"], ["present"]),
        helper.make_node("Mul", ["weights", "present"], ["masked"]),
        helper.make_node("ReduceSum", ["masked", "tokens"], ["logits"], keepdims=0),
    ]
    places = numpy.array([[0]] + [[1]] * WINDOW, numpy.float32)
    constants = {"table": table, "places": places, "one": numpy.array(1), "tokens": numpy.array([1])}
    graph = helper.make_graph(
        nodes,
        "classifier",
        [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["b", "n"])
            for name in ("input_ids", "attention_mask")
        ],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["b", table.shape[1]])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def _tokenizer(vocabulary):
    """It truncates, as published ones often do."""
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    return {
        "version": "1.0",
        "truncation": {"direction": "Right", "max_length": WINDOW, "strategy": "LongestFirst", "stride": 0},
        "added_tokens": [{"id": id, "content": word, **flags} for word, id in vocabulary.items() if word[0] == "["],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {
            "type": "BertProcessing",
            "cls": ["[CLS]", vocabulary["[CLS]"]],
            "sep": ["[SEP]", vocabulary["[SEP]"]],
        },
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }

"""Nothing that the policy's detectors find in an event reaches a reason, whichever kind quotes it."""

import random

import pytest

from benchmarks import planted
from stoplog import Guard, Policy
from stoplog.history.trial.cases import event_of, policy_of, read_cases
from stoplog.rules.reason import Reason, quoted
from stoplog.text.args import map_strings
from tests.commands import call
from tests.recorded import ROOT

DETECTORS = [{"name": f"mask-{kind}", "kind": kind, "mode": "shadow"} for kind in ("BlockSecrets", "BlockPII")]
QUOTABLE = ("args", "tool", "skill", "model", "provider", "region", "ask", "guardrails", "result", "labels")
TEMPLATES = ["ghp_{alnum}", "AKIA{upper}", "xoxb-{alnum}", "{lower}@{lower}.org", "4539148803436467"]


def secret(chance):
    alphabets = {"alnum": (planted._ALNUM, 36), "upper": ("BCDFGHJKLMNPQRSTVWXZ234567", 16), "lower": ("bcdfghjkz", 12)}
    parts = {name: "".join(chance.choices(letters, k=length)) for name, (letters, length) in alphabets.items()}
    return chance.choice(TEMPLATES).format(**parts)


def with_secret(text, value, chance):
    prefix = "d/" * chance.choice([0, 0, 20, 32, 36, 500])
    plant = prefix + chance.choice(["{}", "`{}`", "`echo {}`", "`/{}", "a`b`/{}"]).format(value)
    words = text.split(" ")
    at = chance.randrange(len(words))
    words[at] = chance.choice([f"{words[at]}/{plant}", f"{plant}/{words[at]}", plant, words[at]])
    return " ".join(words)


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/cases/*.yaml")), ids=lambda path: path.stem)
def test_no_eight_characters_of_a_planted_value_reach_a_reason(path):
    chance, reasons = random.Random(path.stem), 0
    for case in (case for case in read_cases(path) if case.written.refused is None):
        written = policy_of(case).written
        if "judge" in written:
            continue
        policy = Policy.from_mapping(written | {"rules": [*DETECTORS, *written["rules"]]})
        for _ in range(3):
            guard, value = Guard(policy), secret(chance)
            pieces = [value[at : at + 8].lower() for at in range(len(value) - 7)]
            for number, step in enumerate(case.written.steps, 1):
                event = event_of(step, number)
                for field in (
                    field for field in QUOTABLE if field in event and chance.random() < (0.1, 0.9)[field == "args"]
                ):
                    event[field] = map_strings(event[field], lambda text, value=value: with_secret(text, value, chance))
                decision = guard.check(event)
                said = " ".join([decision.reason or "", *(hit.reason for hit in decision.hits)]).lower()
                reasons += "`" in said
                assert not [piece for piece in pieces if piece in said], (case.name, event, said)
    assert reasons or path.stem in ("leaks", "limits", "budgets")


@pytest.mark.parametrize("command", ["rm -rf /data/`echo {}`", "rm -rf /" + "d/" * 25 + "{}", "mkfs.{} /dev/sda"])
def test_the_known_leaks(command):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2hJ4"
    guard = Guard(Policy.from_mapping({"rules": [{"kind": "blast_radius"}, *DETECTORS]}))
    reason = guard.check(call("s", "Bash", command=command.format(token))).reason
    assert ("[SECRET]" in reason or "[MASKED]" in reason) and token[4:12].lower() not in reason.lower()


def test_a_reason_cannot_be_made_into_text_by_mistake():
    with pytest.raises(TypeError):
        f"{Reason('{}', quoted('value'))}"

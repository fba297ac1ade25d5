"""Records what the present revision decides in every case: python -m tests.release.revision

It adds new cases. To change one that is recorded, add a revision to `rules/revision.py`, which lists what has
changed beyond wording. Until the number is released, delete `decided.json` instead.
"""

import json
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from stoplog.history.trial.cases import decisions_of, policy_of, read_cases
from stoplog.records.canonical import fingerprint
from stoplog.rules.revision import NUMBER
from tests.recorded import ROOT

RECORD = Path(__file__).with_name("decided.json")
LIBRARIES = ["google-re2", "tree-sitter", "tree-sitter-bash", "common-expression-language", "disarm", "phonenumbers"]
LIBRARIES += ["tree-sitter-javascript", "tree-sitter-python", "sqlglot"]


def decided():
    """The libraries' versions, and a hash of each case's decisions by a hash of its policy and steps."""
    found = {name: version(name) for name in LIBRARIES}
    for case in (case for path in sorted(ROOT.glob("tests/cases/*.yaml")) for case in read_cases(path)):
        if case.written.refused is None:
            policy = policy_of(case)
            digests = "".join(decision.digest or decision.reason for decision in decisions_of(case, policy))
            found[fingerprint([policy.digest, case.written.steps])[:12]] = sha256(digests.encode()).hexdigest()[:12]
    return found


def recorded():
    stored = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    return stored["decided"] if stored.get("revision") == NUMBER else {}


if __name__ == "__main__":
    earlier = recorded()
    kept = {key: earlier.get(key, value) for key, value in decided().items()}
    RECORD.write_text(json.dumps({"revision": NUMBER, "decided": kept}, indent=0, sort_keys=True) + "\n")

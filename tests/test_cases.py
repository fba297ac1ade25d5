"""Every file of cases, and the example of every kind."""

import textwrap

import pytest

from stoplog.history.trial.cases import cases_in, read_cases, run_case
from stoplog.policy.document import parse
from stoplog.rules.registry import KINDS
from tests.recorded import ROOT, SHARED

OWN = [
    pytest.param(case, id=f"{path.stem}: {case.name}")
    for path in sorted((ROOT / "tests/cases").glob("*.yaml"))
    for case in read_cases(path)
]


@pytest.mark.parametrize("case", OWN)
def test_case(case):
    assert run_case(case) is None


@pytest.mark.parametrize("name", sorted(KINDS))
def test_example(name):
    kind = KINDS[name]
    document = parse("-\n" + textwrap.indent(textwrap.dedent(kind.example), "  "), name)
    (case,) = cases_in(document)
    assert any(spelling in kind.example for spelling in kind.names)
    assert run_case(case) is None


OVERTURNED = {
    "unpriced usage asks, and a grant lifts both cap and thresholds": "known spend always counts",
    "on_unpriced allow enforces nothing once usage is unpriced": "known spend always counts",
    "what runs later, and downloads": "an unknown program with harmless arguments passes",
}
needs_cases = pytest.mark.skipif(not (SHARED / "cases").is_dir(), reason="the cases are not in ../shared/cases")


def as_version_1(case):
    policy = case.document.value["policy"]
    return case._replace(
        document=case.document._replace(value=case.document.value | {"policy": {"version": 1} | policy})
    )


def failures(cases):
    assert cases
    return {case.name: failure for case in cases if (failure := run_case(case))}


@needs_cases
def test_acceptance_cases_of_version_1():
    files = [
        *sorted((SHARED / "cases").glob("*.yaml")),
        *(SHARED / f"cases/new/{name}.yaml" for name in ("memory", "destructive", "incidents", "approvals")),
    ]
    failed = failures([as_version_1(case) for path in files for case in read_cases(path)])
    assert failed.keys() == OVERTURNED.keys(), failed


@needs_cases
@pytest.mark.parametrize("name", ["detecting", "defaults", "saving", "everyday", "edits", "calendar"])
def test_acceptance_cases_of_version_2(name):
    assert failures(read_cases(SHARED / f"cases/v2/{name}.yaml")) == {}

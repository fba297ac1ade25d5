"""Every file of cases, and the example of every kind."""

import textwrap

import pytest

from stoplog.embedded.cases import cases_in, read_cases, run_case
from stoplog.kinds.registry import KINDS
from stoplog.policy.document import parse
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


@pytest.mark.skipif(not (SHARED / "cases").is_dir(), reason="the acceptance cases are not in ../shared/cases")
def test_acceptance_cases():
    files = [
        *sorted((SHARED / "cases").glob("*.yaml")),
        *(SHARED / f"cases/new/{name}.yaml" for name in ("memory", "destructive", "incidents", "approvals")),
    ]
    cases = [case for path in files for case in read_cases(path)]
    assert cases
    assert [failure for case in cases if (failure := run_case(case))] == []

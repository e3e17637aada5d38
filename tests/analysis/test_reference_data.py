"""Agreement with results from R on published studies, whose data are kept outside the project."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

from analysis import ALTERNATIVES, analyze, mann_whitney

DATA = os.environ.get("STUDYPLATFORM_REFERENCE_DATA")
pytestmark = pytest.mark.skipif(not DATA, reason="STUDYPLATFORM_REFERENCE_DATA is not set")


def reference(name):
    return Path(DATA) / "studies" / name


@pytest.mark.usefixtures("no_report")
def test_published_studies_are_reproduced(out):
    cases = json.loads(reference("expected.json").read_text())["tests"]
    cases = [case for case in cases if case["test"] == "mann-whitney"]
    assert cases
    for case in cases:
        (test,) = analyze(
            reference(case["file"]),
            out,
            group="condition",
            measures=[case["measure"]],
            compare=case["groups"],
            alternative=case["alternative"],
        ).tests
        expected = [case[key] for key in ("U", "p_exact_conditional", "p", "rank_biserial")]
        found = [test.u, test.p, test.p_asymptotic, test.rank_biserial]
        assert found == pytest.approx(expected, abs=1e-9), case
        assert list(test.n) == case["n"], case


@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_edge_cases_are_reproduced(alternative):
    cases = json.loads(reference("edge-cases.json").read_text())
    assert cases
    for case in cases:
        table = pd.DataFrame([(arm, y) for arm in "xy" for y in case[arm]], columns=["arm", "y"])
        test = mann_whitney(table, "y", "arm", ("x", "y"), alternative)
        expected = [case[key][alternative] for key in ("p_exact_conditional", "p_asymptotic")]
        expected += [case["U"], case["rank_biserial"]]
        found = [test.p, test.p_asymptotic, test.u, test.rank_biserial]
        assert found == pytest.approx(expected, abs=1e-9), case["name"]

"""The example study through the real commands, with simulated participants."""

import json
import re
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import stats

ARMS = ["counterfactual", "non_actionable"]
PLANTED = ["correction_accuracy", "actionable"]
RESAMPLES = 20_000


def rehearse(studyplatform, demo_data, folder, *options):
    data = shutil.copytree(demo_data, folder / "data")
    studyplatform("simulate", "acter-highway", *options, data=data)
    studyplatform("export", "acter-highway", "--include-simulated", "--out", folder, data=data)
    studyplatform("analyze", folder, "--out", folder)
    tests = json.loads((folder / "results.json").read_text())["tests"]
    return pd.read_csv(folder / "participants.csv"), tests, folder / "report.html"


@pytest.fixture(scope="module")
def sixty(studyplatform, demo_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sixty")
    effect = ["--effect", 2, *(f"--measure={measure}" for measure in PLANTED)]
    return rehearse(studyplatform, demo_data, folder, "--participants", 60, *effect)


def test_sixty_simulated_participants_complete_thirty_in_each_condition(sixty):
    table, tests, _ = sixty
    counts = table.value_counts(["condition", "status", "simulated"]).to_dict()
    assert counts == {(arm, "completed", 1): 30 for arm in ARMS}
    assert [test["n"] for test in tests] == [[30, 30]] * 10


def test_scipy_confirms_the_p_values_from_the_participants_table(sixty):
    table, tests, _ = sixty
    for test in tests:
        x, y = (table.loc[table.condition == arm, test["measure"]] for arm in ARMS)
        scipys = stats.mannwhitneyu(x, y, alternative="greater", method="asymptotic")
        assert test["u"] == scipys.statistic
        assert test["p_asymptotic"] == pytest.approx(scipys.pvalue, abs=1e-12)

        ranks = stats.rankdata([*x, *y])
        sampled = stats.permutation_test(
            (ranks[:30], ranks[30:]),
            lambda first, _, axis: first.sum(axis=axis),
            alternative="greater",
            n_resamples=RESAMPLES,
            random_state=np.random.default_rng(0),
        ).pvalue
        error = np.sqrt(sampled * (1 - sampled) / RESAMPLES)
        assert test["p"] == pytest.approx(sampled, abs=4 * error + 1 / RESAMPLES)


@pytest.mark.parametrize(("family", "size"), [("performance", 2), ("ratings", 8)])
def test_each_family_has_holms_correction(sixty, family, size):
    tests = sorted((test for test in sixty[1] if test["family"] == family), key=lambda t: t["p"])
    scaled = [min(1, (size - rank) * test["p"]) for rank, test in enumerate(tests)]
    assert len(tests) == size
    assert [test["p_adjusted"] for test in tests] == pytest.approx(np.maximum.accumulate(scaled))


def test_the_report_says_on_top_that_they_are_simulated(sixty):
    body = sixty[2].read_text(encoding="utf-8").split("<body", 1)[1]
    assert "simulated" in body.split("<h1")[0].lower()


def test_a_planted_effect_is_found_where_it_was_planted(sixty):
    found = [test["measure"] for test in sixty[1] if test["significant"]]
    assert found == ["identification_accuracy", *PLANTED]  # To correct a step is to identify it.


@pytest.mark.parametrize(("study", "solvers"), [("acter-highway", 2), ("safe-rl-highway", 3)])
def test_no_blind_solver_beats_the_best_constant_by_more_than_one_item_in_ten(
    studyplatform, example_data, tmp_path, study, solvers
):
    data = shutil.copytree(example_data(study), tmp_path / "data")
    studyplatform("export", study, "--out", tmp_path, data=data)
    described = json.loads((tmp_path / "export.json").read_bytes())
    [audit] = described["audits"]
    assert (audit["twins"], bool(audit["marks"])) == ([], True)
    for marks in audit["marks"]:
        assert (marks["items"], len(marks["solvers"])) == (10, solvers)
        assert max(marks["solvers"].values()) <= marks["constant"] + 1 <= 5
    assert all(phase["must_watch"] for phase in described["phases"] if phase["scenarios"])
    assert described["analysis"]["exclusions"] == []


def test_a_second_demo_keeps_the_data_and_the_password(studyplatform, demo_data, tmp_path):
    def everything():
        studyplatform("backup", tmp_path / "all.zip", data=data)
        with zipfile.ZipFile(tmp_path / "all.zip") as backup:
            return {name: backup.read(name) for name in backup.namelist() if name != "backup.json"}

    data = shutil.copytree(demo_data, tmp_path / "data")
    studyplatform("simulate", "acter-highway", "--participants", 1, data=data)
    studyplatform("study", "close", "acter-highway", data=data)
    before = everything()
    printed = studyplatform("demo", "--no-serve", data=data).stdout
    assert everything() == before
    assert re.search(r"/s/acter-highway/ +\(closed\)", printed)
    assert "Password" not in printed

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from analysis import ALTERNATIVES, AnalysisError, mann_whitney
from analysis.stats.correction import holm
from analysis.stats.intervals import superiority_interval
from analysis.stats.mann_whitney import EXACT_LIMIT

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=120)
ratings = st.lists(st.integers(1, 5), min_size=1, max_size=6)
scores = st.lists(st.integers(0, 40), min_size=1, max_size=6)


def compare(first, second, alternative="two-sided"):
    table = pd.DataFrame({"arm": ["a"] * len(first) + ["b"] * len(second), "y": [*first, *second]})
    return mann_whitney(table, "y", "arm", ("a", "b"), alternative)


def enumerated_p(first, second, alternative):
    ranks = stats.rankdata(first + second)
    centred = (ranks - ranks.mean()).tolist()
    observed = sum(centred[: len(first)])
    sums = np.array([sum(chosen) for chosen in combinations(centred, len(first))])
    return {
        "greater": sums >= observed,
        "less": sums <= observed,
        "two-sided": abs(sums) >= abs(observed),
    }[alternative].mean()


@pytest.mark.parametrize("values", [ratings, scores], ids=["many ties", "few ties"])
@seeded
@given(data=st.data(), alternative=st.sampled_from(ALTERNATIVES))
def test_exact_p_equals_enumeration(values, data, alternative):
    first, second = data.draw(values), data.draw(values)
    result = compare(first, second, alternative)
    assert result.p == pytest.approx(enumerated_p(first, second, alternative), abs=1e-14)
    assert result.u == sum((x > y) + (x == y) / 2 for x in first for y in second)


@settings(seeded, max_examples=30)
@given(ratings, ratings)
def test_swapping_the_groups_mirrors_the_result(first, second):
    forward, backward = compare(first, second, "greater"), compare(second, first, "less")
    low, high = backward.rank_biserial_interval
    assert forward.p == pytest.approx(backward.p)
    assert forward.rank_biserial == pytest.approx(-backward.rank_biserial)
    assert forward.rank_biserial_interval == pytest.approx((-high, -low))


@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_without_ties_exact_p_equals_scipys(alternative):
    rng = np.random.default_rng(3)
    first, second = rng.normal(0.4, size=45), rng.normal(size=38)
    expected = stats.mannwhitneyu(first, second, alternative=alternative, method="exact").pvalue
    assert compare(first, second, alternative).p == pytest.approx(expected, rel=1e-10)


def test_at_the_size_limit_a_yes_no_answer_gives_fishers_exact_p():
    result = compare([1] * 200 + [0] * 60, [1] * 70 + [0] * 170, "greater")
    expected = stats.fisher_exact([[200, 60], [70, 170]], alternative="greater").pvalue
    assert (sum(result.n), result.method) == (EXACT_LIMIT, "exact")
    assert result.p == pytest.approx(expected, rel=1e-9, abs=0)


def test_past_the_size_limit_p_is_asymptotic_and_says_so():
    first, second = [1] * 140 + [0] * 121, [1] * 110 + [0] * 130
    result = compare(first, second)
    assert result.method == "asymptotic"
    assert result.p == result.p_asymptotic == stats.mannwhitneyu(first, second).pvalue


def test_a_tiny_p_keeps_its_precision():
    result = compare(range(60, 120), range(60), "greater")
    assert result.p == pytest.approx(1 / comb(120, 60), rel=1e-12, abs=0)


def test_ties_enter_the_exact_distribution():
    result = compare([4, 4, 5, 5, 5], [3, 3, 4, 4, 4])
    assert (result.u, result.superiority, result.rank_biserial) == (22, 0.88, 0.76)
    assert result.p == 20 / 252
    assert result.p_asymptotic == pytest.approx(0.0413, abs=5e-5)


def test_three_against_three_cannot_go_below_one_in_twenty():
    assert compare([4, 5, 5], [1, 2, 2], "greater").p == 0.05


def test_two_sided_p_is_not_a_doubled_tail():
    assert compare([3, 4, 4, 5], [1, 2, 3, 3, 3, 3, 3]).p == 6 / 330


@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_all_values_equal_gives_p_of_one(alternative):
    result = compare([3] * 5, [3] * 4, alternative)
    assert (result.p, result.p_asymptotic, result.rank_biserial) == (1, 1, 0)


def test_groups_that_do_not_overlap_get_an_interval_with_width():
    low, high = compare([5, 6, 7, 8], [1, 2, 3, 4]).rank_biserial_interval
    assert high == 1
    assert 0 < low < 0.5


def test_the_interval_for_one_pair_is_wilsons_for_one_trial():
    wilson = stats.binomtest(1, 1).proportion_ci(method="wilson")
    assert superiority_interval(1.0, 1, 1) == pytest.approx((wilson.low, wilson.high))


def test_the_interval_covers_the_true_effect_about_95_times_in_100():
    rng = np.random.default_rng(5)
    first, second = rng.normal(0.8, size=(600, 20, 1)), rng.normal(size=(600, 1, 25))
    truth = stats.norm.cdf(0.8 / 2**0.5)
    intervals = [superiority_interval(e, 20, 25) for e in (first > second).mean(axis=(1, 2))]
    assert 0.93 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.975


def test_rounding_noise_does_not_break_ties():
    noisy = compare([10 / 3, 0.1 + 0.2, 0.1 + 0.2 - 0.3, 5], [3.33333333333333, 0.3, 0, 0])
    assert noisy == compare([3, 1, 0, 5], [3, 1, 0, 0])


@pytest.mark.parametrize("values", [[1e-20, 2e-20], [1.7e12, 1.7e12 + 1], [0.3333, 1 / 3]])
def test_small_real_differences_are_not_ties(values):
    assert compare(values[1:], values[:1]).u == 1


def test_blanks_are_dropped_and_counted():
    result = compare([1, 2, None, 4], [3, np.nan, 5, "", 6, 7])
    assert (result.n, result.missing, result.u) == ((3, 4), (1, 2), 1)


def test_a_group_without_values_is_untestable():
    result = compare([None, None], [1, 2])
    assert (result.method, result.n, result.p, result.u) == ("untestable", (0, 2), None, None)


def test_groups_may_be_numbers_and_the_index_may_repeat():
    table = pd.DataFrame({"arm": [1, 1, 2, 2, None], "y": [3, 4, 1, 2, 9]}, index=[0] * 5)
    result = mann_whitney(table, "y", "arm", (2, 1))
    assert (result.groups, result.n, result.u) == (("2", "1"), (2, 2), 0)


@pytest.mark.parametrize("cell", ["many", np.inf])
def test_a_frame_cell_that_is_no_number_is_named(cell):
    with pytest.raises(AnalysisError, match=f"row 1, column 'y': '{cell}' is not a number"):
        compare([1, cell], [2, 3])


def test_an_unknown_alternative_is_refused():
    with pytest.raises(AnalysisError, match="Choose greater, less or two-sided"):
        compare([1], [2], "bigger")


def test_holm_leaves_out_tests_that_could_not_run():
    assert holm([0.01, None, 0.04]) == [0.02, None, 0.04]
    assert holm([None]) == [None]


def test_holm_never_decreases_along_the_sorted_p_values_nor_passes_one():
    assert holm([0.04, 0.01, 0.035, 0.6, 0.7]) == pytest.approx([0.14, 0.05, 0.14, 1, 1])

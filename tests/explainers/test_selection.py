"""The example study's crashes, and the selection that chose them."""

import itertools
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers import ExplainerError
from explainers.rendering.footage import film
from explainers.sequences.answer_keys import AnswerKey
from explainers.sequences.failures import Failure, find_failure
from explainers.sequences.selection import Candidate, select_balanced


@pytest.fixture(scope="module")
def scenarios(demo_data):
    manifest = demo_data / "explanations/acter-highway/stimuli/manifest.json"
    return json.loads(manifest.read_text())["scenarios"]


def test_the_study_has_ten_and_ten_different_crashes(scenarios):
    assert Counter(s["id"].split("-")[0] for s in scenarios) == {"training": 10, "testing": 10}
    assert len({s["provenance"]["episode_seed"] for s in scenarios}) == 20


@pytest.mark.parametrize("group", ["training", "testing"])
def test_no_constant_answer_does_well(scenarios, group):
    keys = [s["key"] for s in scenarios if s["id"].startswith(group)]
    assert max(Counter(key["step"] for key in keys).values()) <= 3
    assert max(Counter(action for key in keys for action in key["actions"]).values()) <= 4


def test_each_key_is_the_only_single_action_fix_lasts_and_is_the_one_shown(highway, scenarios):
    task = highway[0]

    def play(moment, actions):
        for action in actions:
            moment = moment if moment.ended else task.after(moment, action)
        return moment

    for scenario in scenarios:
        failure, key = Failure.from_json(task, scenario["provenance"]), scenario["key"]
        start, factual = failure.start(task), failure.factual
        edits = {
            (step + 1, task.actions.key(action)): (*factual[:step], action, *factual[step + 1 :])
            for step, action in itertools.product(range(5), range(5))
        }
        ends = {answer: play(start, actions) for answer, actions in edits.items()}
        fixes = [answer for answer, end in ends.items() if not end.failed]
        assert fixes == [(key["step"], action) for action in key["actions"]]
        assert len({ends[answer].state[0].tobytes() for answer in fixes}) == 1
        tails = itertools.product(range(5), repeat=2)
        assert any(not play(ends[fixes[0]], tail).failed for tail in tails)
        assert tuple(scenario["provenance"]["counterfactual"]["actions"]) in map(edits.get, fixes)


def test_a_near_miss_that_highway_env_calls_a_crash_is_not_plain_to_see(highway):
    task, agent = highway

    def is_plain(seed):
        failure = find_failure(task, agent, seed, 5)
        return film(task, seed, failure.prefix, [failure.factual])[0].is_plain_to_see(since=4)

    assert (is_plain(23693), is_plain(46619)) == (True, False)


keys = st.builds(
    AnswerKey, st.integers(0, 4), st.sets(st.integers(0, 4), min_size=1, max_size=2).map(tuple)
)


@settings(max_examples=25)
@given(st.lists(st.tuples(keys, st.floats(0, 5)), max_size=40))
def test_a_selection_is_disjoint_balanced_and_fit(drawn):
    spread = [(AnswerKey(i % 5, (i // 5 % 5,)), 6.0) for i in range(40)]
    candidates = [Candidate(Failure(i, (), ()), *row) for i, row in enumerate(drawn + spread)]

    def is_fit(candidate):
        return candidate.failure.episode_seed % 7 != 0

    groups = select_balanced(candidates, {"training": 10, "testing": 10}, is_fit)
    assert len({*groups["training"], *groups["testing"]}) == 20
    for chosen in groups.values():
        assert all(map(is_fit, chosen))
        assert max(Counter(c.key.step for c in chosen).values()) <= 3
        assert max(Counter(a for c in chosen for a in c.key.actions).values()) <= 4


def test_too_few_kinds_of_answer_are_refused():
    all_slower = [Candidate(Failure(i, (), ()), AnswerKey(i % 5, (4,)), 0) for i in range(50)]
    with pytest.raises(ExplainerError, match=r"50 failures .* too few"):
        select_balanced(all_slower, {"testing": 10})

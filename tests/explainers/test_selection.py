"""The example study's crashes, and the selection that chose them."""

import itertools
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers import ExplainerError
from explainers.methods.acter.answer_keys import AnswerKey
from explainers.methods.acter.failures import Failure, find_failure
from explainers.methods.acter.run import ActerRun, read_explanations
from explainers.methods.acter.selection import Candidate, Pool, check_can_balance, select_balanced
from explainers.methods.acter.settings import ActerSettings
from explainers.rendering.footage import film


@pytest.fixture(scope="module")
def scenarios(demo_data):
    manifest = demo_data / "explanations/acter-highway/stimuli/manifest.json"
    return json.loads(manifest.read_bytes())["scenarios"]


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


@settings(max_examples=6)
@given(st.lists(keys, min_size=8, max_size=12))
def test_a_pool_is_full_as_soon_as_a_selection_exists(drawn):
    candidates = [Candidate(Failure(i, (), ()), key, 0) for i, key in enumerate(drawn)]
    sizes = {"training": 1, "testing": 2}

    def is_fit(candidate):
        return candidate.failure.episode_seed % 3 != 0

    def can_select(count):
        try:
            return bool(select_balanced(candidates[:count], sizes, is_fit))
        except ExplainerError:
            return False

    pool = Pool(sizes, is_fit)
    for count, candidate in enumerate(candidates, start=1):
        pool.add([candidate])
        assert pool.is_full == can_select(count)


def test_groups_that_two_actions_cannot_balance_are_refused_before_playing():
    check_can_balance({"testing": 4}, 5, ["left", "right"])
    with pytest.raises(ExplainerError, match="2 actions, 10 testing scenarios"):
        check_can_balance({"testing": 10}, 5, ["left", "right"])


def test_a_run_plays_until_it_has_enough_and_resumes_without_playing_again(highway, tmp_path):
    def interrupted(items, description, total):
        yield from items
        raise KeyboardInterrupt

    episodes, wanted = range(4600, 200_000), {"testing": 1}
    run = ActerRun(*highway, ActerSettings(), episodes, wanted, until_enough=True)
    with pytest.raises(KeyboardInterrupt):
        run.write(tmp_path, render=False, workers=1, progress=interrupted)
    first = tmp_path / ".units" / "batch-4600.json"
    first.write_bytes(first.with_name("batch-4700.json").read_bytes())  # Found a batch sooner.
    assert run.write(tmp_path, render=False, workers=1).episodes == 100
    assert [one.episode_seed for one in read_explanations(tmp_path)] == [4769]

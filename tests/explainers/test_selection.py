"""The example study's crashes, and the selection that chose them."""

import itertools
import json
from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers import AnswerKey, Scenario
from explainers.core.selection import Candidate, Groups, Pool, choose_for_study
from explainers.methods.acter import acter, finding
from explainers.methods.acter.failures import Failure, find_failure
from explainers.rendering.footage import film
from explainers.running.runner import set_up

SIZES = {"training": 10, "testing": 10}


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
    AnswerKey, st.sets(st.integers(0, 4), min_size=1, max_size=2).map(tuple), st.integers(0, 4)
)


@settings(max_examples=10)
@given(st.lists(st.tuples(keys, st.floats(0, 5)), max_size=40))
def test_a_selection_is_disjoint_balanced_and_fit(drawn):
    spread = [(AnswerKey((i // 5 % 5,), i % 5), 6.0) for i in range(40)]
    candidates = [Candidate(i, *row) for i, row in enumerate(drawn + spread)]

    def is_fit(candidate):
        return candidate.episode_seed % 7 != 0

    groups = Groups({"training": 10, "testing": 10}, 5, 5).select(candidates, is_fit)
    assert len({*groups["training"], *groups["testing"]}) == 20
    for chosen in groups.values():
        assert all(map(is_fit, chosen))
        assert max(Counter(c.key.step for c in chosen).values()) <= 3
        assert max(Counter(a for c in chosen for a in c.key.actions).values()) <= 4


def test_too_few_kinds_of_answer_fill_no_group():
    all_slower = [Candidate(i, AnswerKey((4,), i % 5), 0) for i in range(50)]
    assert Groups({"testing": 10}, 5, 5).select(all_slower) is None


@settings(max_examples=6)
@given(st.lists(keys, min_size=8, max_size=12))
def test_a_pool_is_full_as_soon_as_a_selection_exists(drawn):
    candidates = [Candidate(i, key, 0) for i, key in enumerate(drawn)]
    groups = Groups({"training": 1, "testing": 2}, 5, 5)

    def is_fit(candidate):
        return candidate.episode_seed % 3 != 0

    pool = Pool(groups, is_fit)
    for count, candidate in enumerate(candidates, start=1):
        pool.add([candidate])
        assert pool.is_full == bool(groups.select(candidates[:count], is_fit))


def test_two_actions_are_each_the_answer_to_half_and_no_episode_comes_twice():
    candidates = [Candidate(i // 2, AnswerKey((int(i > 40),)), i) for i in range(60)]
    groups = Groups({"training": 4, "testing": 10}, 5, 2).select(candidates)
    assert Counter(one.key.actions for one in groups["testing"]) == {(0,): 5, (1,): 5}
    assert len({one.episode_seed for chosen in groups.values() for one in chosen}) == 14


def drawn_failures(count, actions, fixes_of):
    """Candidates with random pages, whose fixes `fixes_of(page, rng)` gives."""
    rng, candidates = Random(0), []
    for seed in range(count):
        page = tuple((rng.randrange(actions), "") for _ in range(5))
        (step, action), *others = fixes_of(page, rng)
        key = AnswerKey((action,), step, tuple(others))
        candidates.append(Candidate(seed, key, rng.random(), page=page))
    return candidates


def test_a_rule_that_gives_most_failures_away_is_no_help_in_the_chosen_test():
    def by_rule(page):
        step = page[0][0]
        return step, (page[step][0] + 1) % 5

    def fixes_of(page, rng):
        step = rng.randrange(5)
        other = step, (page[step][0] + rng.randint(1, 4)) % 5
        return [by_rule(page) if rng.random() < 0.7 else other]

    groups, candidates = Groups(SIZES, 5, 5), drawn_failures(100, 5, fixes_of)
    chosen = groups.select(candidates, lambda one: one.episode_seed % 9 != 0)
    assert groups.audit(chosen) == []
    assert all(one.episode_seed % 9 for own in chosen.values() for one in own)
    assert max(Counter(one.key.step for one in chosen["testing"]).values()) <= 3


def test_keys_with_several_fixes_are_balanced_as_far_as_they_can_be():
    def early_fixes(page, rng):
        return [(step, 1 - page[step][0]) for step in {0, rng.randrange(1, 5)}]

    def any_fixes(page, rng):
        return [(step, 1 - page[step][0]) for step in rng.sample(range(5), 2)]

    pool = Pool(groups := Groups(SIZES, 5, 2), bool)
    pool.add(drawn_failures(20, 2, early_fixes))
    assert (pool.is_full, pool.is_sound) == (True, False)
    assert "one and the same answer is right in 10 of 10" in groups.audit(pool.select())[0]
    pool.add(drawn_failures(50, 2, any_fixes)[20:])
    assert pool.is_sound
    tests = pool.select()["testing"]
    assert max(Counter(step for one in tests for step, _ in one.key.answers).values()) <= 5


def test_a_methods_own_guesses_are_defeated_but_not_always_wrong():
    def scenario(seed):
        action = seed % 4
        guess = {"step": None, "action": "abcd"[action if seed < 30 else action - 1]}
        own = {"key": AnswerKey((action,)), "details": {"guesses": {"a rival": guess}}}
        return Scenario(
            episode_seed=seed, prefix=[], branches={"factual": [action]}, decision=0, **own
        )

    def choose(count):
        scenarios, warnings = [*map(scenario, range(count))], []
        names = dict(zip("abcd", range(4), strict=True))
        chosen = choose_for_study(scenarios, {"testing": 10}, 4, names, warnings)
        return sum(one.episode_seed < 30 for one in chosen), warnings

    right, warnings = choose(60)
    assert (2 <= right <= 5, warnings) == (True, [])
    assert "a rival scores 10 of 10" in choose(30)[1][0]


def test_a_run_plays_until_it_has_enough_and_resumes_without_playing_again(tmp_path, monkeypatch):
    def interrupted(items, description, total):
        yield from items
        raise KeyboardInterrupt

    runner = set_up(acter, None, "highway-dqn", {"seed": 4600, "testing": 1}, renders=False)
    with pytest.raises(KeyboardInterrupt):
        runner.write(tmp_path, 1, interrupted)
    monkeypatch.setattr(finding, "find_failure", None)
    outcome = runner.write(tmp_path, 1)
    assert any(note.startswith("200 episodes, 1 failures chosen") for note in outcome.notes)
    assert [(one.id, one.episode_seed) for one in outcome.scenarios] == [("testing-01", 4769)]

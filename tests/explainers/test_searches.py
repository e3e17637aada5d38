"""The exact search against brute force, and what both searches promise."""

import itertools
from functools import reduce

import gymnasium
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from explainers import ExplainerError, explain
from explainers.methods.acter import search as acter
from explainers.methods.acter.failures import find_failure
from explainers.methods.acter.properties import effort
from explainers.methods.acter.search import explain_failure
from explainers.methods.acter.settings import ActerSettings


def play(task, moment, actions):
    for action in actions:
        if not (moment.is_lost or moment.ended):
            moment = task.after(moment, action)
    return moment


def brute_force(task, failure, options):
    """The front, and the last avoidable step, with no tree, no pruning and no shared work."""
    start, factual, every = failure.start(task), failure.factual, task.actions.all
    rng = np.random.default_rng(failure.episode_seed).spawn(3)[1]
    worlds = [task.resampled(start, rng) for _ in range(options.worlds)]
    forbidden = [a for a in every if task.actions.key(a) in options.forbid]
    allowed = [
        [taken]
        if step + 1 in options.lock
        else [a for a in every if a == taken or a not in forbidden]
        for step, taken in enumerate(factual)
    ]

    def outcome(actions):
        """The whole state of every step, not the task's own fingerprint."""
        moments = [play(task, start, actions[:n]) for n in range(1, len(actions) + 1)]
        if task.name == "highway":
            return tuple(moment.state[0].tobytes() for moment in moments)
        return tuple(moment.state[1:] for moment in moments)

    def plainness(actions):
        return [(a != f, a != task.actions.idle, a) for a, f in zip(actions, factual, strict=True)]

    outcomes = {}
    for actions in sorted(itertools.product(*allowed), key=plainness):
        end = play(task, start, actions)
        tails = itertools.product(every, repeat=options.lookahead)
        if any(not play(task, end, tail).is_lost for tail in tails):
            outcomes.setdefault(outcome(actions), actions)
    scores = {
        actions: (
            *effort(task.actions, factual, actions),
            sum(play(task, world, actions).is_lost for world in worlds),
        )
        for actions in outcomes.values()
    }
    front = {
        actions
        for actions, own in scores.items()
        if not any(
            other != own and all(np.less_equal(other, own)) for other in set(scores.values())
        )
    }
    firsts = [next(i for i, a in enumerate(s, 1) if a != factual[i - 1]) for s in scores]
    return front, max(firsts, default=None)


def limits(horizons, actions):
    return st.builds(
        dict,
        horizon=st.sampled_from(horizons),
        lookahead=st.integers(0, 2),
        worlds=st.integers(1, 6),
        lock=st.lists(st.integers(1, 2), max_size=1),
        forbid=st.lists(st.sampled_from(actions), max_size=2),
    ).map(lambda given: ActerSettings(search="exact", **given))


def assert_exact(task, agent, seed, options):
    failure = find_failure(task, agent, seed, options.horizon)
    assume(failure)
    front, last_step = brute_force(task, failure, options)
    found = explain_failure(task, agent, failure, options)
    assert {fix.actions for fix in found.counterfactuals} == front
    assert (found.search, found.front_size) == ("exact", len(front))
    assert (found.unavoidable, found.last_avoidable_step) == (not front, last_step)


@settings(max_examples=40)
@given(st.integers(0, 10**6), limits([2, 3, 4], ["left", "idle", "slower"]))
def test_the_exact_front_is_brute_forces_on_the_highway(highway, seed, options):
    rng = np.random.default_rng(seed)
    assert_exact(highway[0], lambda observation: rng.integers(5), seed, options)


@settings(max_examples=20)
@given(st.data(), limits([2, 3], ["harvest", "water_1"]))
def test_the_exact_front_is_brute_forces_where_amounts_are_ordered(
    farm, dead_plants, data, options
):
    assert_exact(*farm, data.draw(st.sampled_from(dead_plants)).episode_seed, options)


def test_the_exact_front_is_brute_forces_at_the_papers_horizon(highway, crashes):
    for failure in crashes[:2]:
        options = ActerSettings(search="exact", worlds=4)
        front, _ = brute_force(highway[0], failure, options)
        found = explain_failure(*highway, failure, options)
        assert {fix.actions for fix in found.counterfactuals} == front != set()


def test_the_properties_are_the_worked_example(highway):
    one = effort(highway[0].actions, (1, 1, 3, 1, 1), (1, 4, 3, 1, 1))
    assert one == (0.2, 1, pytest.approx(8 / 30))
    assert effort(highway[0].actions, (1,) * 5, (0,) * 5) == (1, 5, 1)


@pytest.mark.parametrize("search", ["exact", "nsga2"])
def test_every_line_holds_in_highway_env_without_our_code(highway, crashes, search):
    for failure in crashes[:2]:
        line = explain_failure(*highway, failure, ActerSettings(search=search)).to_json()
        assert line["search"] == search

        def crashes_at(actions, line=line):
            env = gymnasium.make(f"highway_env:{line['env_id']}", config=line["env_config"])
            env.reset(seed=line["episode_seed"])
            return [env.step(a)[4]["crashed"] for a in line["prefix"] + actions]

        assert crashes_at(line["factual"])[-2:] == [False, True]
        assert line["counterfactuals"]
        for fix in line["counterfactuals"][:2]:
            assert not any(crashes_at(fix["actions"]))


@pytest.mark.parametrize("search", ["exact", "nsga2"])
def test_no_fix_merely_postpones_the_crash_unless_the_lookahead_is_off(highway, crashes, search):
    task, agent = highway

    def postponed(lookahead):
        options = ActerSettings(search=search, lookahead=lookahead, worlds=2)
        ends = [
            play(task, failure.start(task), fix.actions)
            for failure in crashes
            for fix in explain_failure(task, agent, failure, options).counterfactuals
        ]
        tails = list(itertools.product(range(5), repeat=2))
        return sum(all(play(task, end, tail).failed for tail in tails) for end in ends)

    assert postponed(0) > 0
    assert postponed(2) == 0


def test_certainty_comes_from_traffic_that_really_differs(highway, crashes):
    fixes = [
        c for f in crashes for c in explain_failure(*highway, f, ActerSettings()).counterfactuals
    ]
    assert min(fix.certainty for fix in fixes) < 0.7
    assert max(fix.certainty for fix in fixes) == 1


@pytest.mark.parametrize("search", ["exact", "nsga2"])
def test_locked_steps_and_forbidden_actions_are_respected(highway, crashes, search):
    def changes(**limits):
        options = ActerSettings(search=search, options=4, worlds=3, **limits)
        return {
            (step + 1, action)
            for failure in crashes[:8]
            for fix in explain_failure(*highway, failure, options).counterfactuals
            for step, action in enumerate(fix.actions)
            if action != failure.factual[step]
        }

    def breaks(found):
        return {(step, action) for step, action in found if step in (4, 5) or action == 4}

    limited = changes(lock=[4, 5], forbid=["Slow down"])
    assert breaks(changes())
    assert limited
    assert not breaks(limited)


@pytest.mark.parametrize("search", ["exact", "nsga2"])
def test_options_top_the_front_up_with_distinct_outcomes_marked_as_off_it(highway, crashes, search):
    task, agent = highway
    topped_up = 0
    for failure in crashes[:10]:
        options = ActerSettings(search=search)
        front = {
            fix.actions for fix in explain_failure(task, agent, failure, options).counterfactuals
        }
        four = explain_failure(task, agent, failure, options.model_copy(update={"options": 4}))
        fixes = four.counterfactuals
        assert len(fixes) <= 4
        assert [fix.on_front for fix in fixes] == [fix.actions in front for fix in fixes]
        assert sum(fix.on_front for fix in fixes) == min(len(front), 4)
        ends = {play(task, failure.start(task), fix.actions).state[0].tobytes() for fix in fixes}
        assert len(ends) == len(fixes)
        topped_up += len(fixes) > len(front)
    assert topped_up >= 3


def test_nsga2_gives_every_farm_failure_its_one_action_fix(farm, dead_plants):
    task, agent = farm
    options = ActerSettings(search="nsga2", horizon=10, population=100, generations=2, worlds=2)
    has_one = []
    for failure in dead_plants[:6]:
        start, factual = failure.start(task), failure.factual
        edits = [
            (*factual[:i], a, *factual[i + 1 :]) for i in range(len(factual)) for a in range(11)
        ]
        tails = list(itertools.product(range(11), repeat=2))
        ends = [play(task, start, edit) for edit in edits]
        has_one.append(any(not play(task, end, tail).is_lost for end in ends for tail in tails))
        fixes = explain_failure(task, agent, failure, options).counterfactuals
        assert any(fix.sparsity == 1 for fix in fixes) == has_one[-1]
    assert any(has_one)


def test_edits_after_a_harvest_are_not_edits():
    [never_harvests] = explain(
        "farm", lambda seen: [0, 1, 3, 5, 6, 5][round(seen[5] * 5)], episodes=1, seed=2,
        search="nsga2", generations=3, worlds=2, options=6,
    )  # fmt: skip
    harvests = [fix.actions for fix in never_harvests.counterfactuals if 10 in fix.actions]
    assert harvests
    for actions in harvests:
        after = len(actions) - actions[::-1].index(10)
        assert actions[after:] == never_harvests.factual[after:]


def test_auto_hands_a_problem_that_is_too_large_to_nsga2_and_exact_refuses_it(
    highway, crashes, monkeypatch
):
    monkeypatch.setattr(acter, "EXACT_BUDGET", 20)
    auto = explain_failure(*highway, crashes[0], ActerSettings())
    assert auto == explain_failure(*highway, crashes[0], ActerSettings(search="nsga2"))
    with pytest.raises(ExplainerError, match="too large for the exact search"):
        explain_failure(*highway, crashes[0], ActerSettings(search="exact"))


@pytest.mark.parametrize(("search", "verdict"), [("exact", True), ("nsga2", None)])
def test_only_the_exact_search_calls_a_failure_unavoidable(search, verdict):
    [doomed] = explain(
        "highway", lambda seen: 1, failure=lambda step: step.number == 3, episodes=1, search=search
    )
    assert (doomed.counterfactuals, doomed.unavoidable) == ((), verdict)
    assert (len(doomed.factual), doomed.last_avoidable_step) == (3, None)


def test_a_crash_is_no_way_of_avoiding_another_failure(highway):
    task = highway[0]
    found = explain(
        "highway", lambda seen: 3, failure="tailgating:seconds=0.5", episodes=6, options=4
    )
    fixes = [(one, fix) for one in found for fix in one.counterfactuals]
    assert fixes
    for one, fix in fixes:
        end = reduce(task.after, one.prefix + fix.actions, task.start(one.episode_seed))
        assert not end.info["crashed"]
        assert end.info["time_gap_s"] >= 0.5


def test_an_early_failures_steps_are_locked_by_the_numbers_that_the_output_uses():
    lake = {"task": "FrozenLake-v1", "env_config": {"is_slippery": False}, "episodes": 1}
    [free], [locked], [stuck] = (
        explain(agent=lambda seen: 1 if seen == 0 else 2, search="exact", lock=lock, **lake)
        for lock in ([], [2], [1, 2])
    )
    assert {fix.summary[:13] for fix in free.counterfactuals} == {"at decision 2"}
    assert {fix.summary[:13] for fix in locked.counterfactuals} == {"at decision 1"}
    assert "No allowed change" in str(stuck)


def test_a_hole_is_no_way_of_avoiding_another_failure():
    found = explain(
        "FrozenLake-v1",
        lambda seen: 2,
        failure=lambda s: s.observation == 3,
        episodes=20,
        worlds=3,
        options=4,
    )
    fixes = [(one, fix) for one in found for fix in one.counterfactuals]
    assert fixes
    for one, fix in fixes:
        env = gymnasium.make("FrozenLake-v1")
        env.reset(seed=one.episode_seed)
        assert not any(env.step(action)[2] for action in one.prefix + fix.actions)


def test_a_harvest_with_nothing_ripe_is_never_offered_as_a_fix():
    [flooded] = explain("farm", lambda seen: 9, episodes=1, horizon=6, options=10, worlds=2)
    replacements = {action for fix in flooded.counterfactuals for action in fix.actions}
    assert 0 in replacements
    assert 10 not in replacements

"""highway-env is the judge of the compiled roundabout."""

import json

import gymnasium
import numpy as np
import pytest
from highway_env.envs import RoundaboutEnv
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers import ExplainerError, explain
from explainers.rendering.footage import film
from explainers.tasks import make_task
from explainers.tasks.roundabout.config import WITHOUT_EFFECT, RoundaboutSettings
from explainers.tasks.roundabout.simulator import CompiledRoundaboutEnv

NO_OBSERVATION = {"observation": {"type": "AttributesObservation", "attributes": ["time"]}}


def play_both(config, seed):
    """Drive at random, and assert that every step agrees. Returns highway-env as it ends."""
    judge, own = RoundaboutEnv(config | NO_OBSERVATION), CompiledRoundaboutEnv(config)
    judge.reset(seed=seed)
    own.reset(seed=seed)
    rng, ending, numbers = np.random.default_rng(seed), [False], [*judge.road.network.lanes_dict()]
    while not any(ending):
        action = int(rng.choice(5, p=[0.2, 0.1, 0.2, 0.35, 0.15]))
        _, reward, *ending, info = judge.step(action)
        _, own_reward, *own_ending, own_info = own.step(action)
        cars = judge.road.vehicles
        state = np.stack([own.cars[name] for name in ("x", "y", "heading", "speed")], axis=1)
        expected = [(*car.position, car.heading, car.speed) for car in cars]
        np.testing.assert_allclose(state, expected, rtol=0, atol=1e-9)
        assert [numbers[n] for n in own.cars["lane"]] == [car.lane_index for car in cars]
        assert own_reward == pytest.approx(reward, abs=1e-9)
        assert own_info["rewards"] == info["rewards"]
        assert (own_ending, own_info["crashed"]) == (ending, info["crashed"])
    return judge


def test_random_driving_agrees_whether_it_crashes_or_not():
    ends = [play_both({"simulation_frequency": 5}, seed).vehicle for seed in range(10)]
    assert {ego.crashed for ego in ends} == {False, True}
    assert ("nxs", "nxr", 0) in [ego.lane_index for ego in ends]


roads = st.fixed_dictionaries(
    {"duration": st.integers(2, 5)},
    optional={
        "simulation_frequency": st.sampled_from([5, 8]),
        "policy_frequency": st.sampled_from([1, 2]),
        "incoming_vehicle_destination": st.integers(0, 2),
        "normalize_reward": st.booleans(),
        "collision_reward": st.sampled_from([-5, 0]),
        "lane_change_reward": st.just(-0.3),
        "action": st.sampled_from(
            [{}, {"target_speeds": [0, 5, 10, 15, 20]}, {"target_speeds": [4, 12]}]
        ).map(lambda speeds: {"type": "DiscreteMetaAction", **speeds}),
    },
)


@settings(max_examples=15)
@given(roads, st.integers(0, 2**32))
def test_every_covered_configuration_agrees(config, seed):
    play_both(config, seed)


def test_every_setting_of_highway_env_is_known_with_its_default():
    theirs = RoundaboutEnv.default_config()
    assert set(theirs) - WITHOUT_EFFECT == set(RoundaboutSettings.model_fields)
    in_full = RoundaboutSettings(**{name: theirs[name] for name in RoundaboutSettings.model_fields})
    assert in_full == RoundaboutSettings()


def test_what_is_not_covered_runs_on_highway_env_and_says_so():
    task = make_task("roundabout", {"neighbour_vehicles_connected_lanes": True})
    assert task.engine != make_task("roundabout").engine == "compiled"
    assert "connected_lanes = True, so this runs on highway-env itself" in task.notice
    with pytest.raises(ExplainerError, match="needs all five"):
        make_task("roundabout", {"action": {"type": "DiscreteMetaAction", "lateral": False}})


def test_frames_resampled_traffic_and_driving_facts_are_the_same_on_both_engines():
    compiled = make_task("roundabout")
    tasks = [compiled, compiled.filmed]
    seed = int(np.random.default_rng(5).integers(2**63))
    rngs = [np.random.default_rng(seed), np.random.default_rng(5)]
    moments = [task.resampled(task.start(1), rng) for task, rng in zip(tasks, rngs, strict=True)]
    for action in (4, 3, 3, 3, 0, 1, 2):
        own, judged = moments = [t.after(m, action) for t, m in zip(tasks, moments, strict=True)]
        np.testing.assert_array_equal(own.observation, judged.observation)
        for fact in ("time_gap_s", "lanes_to_the_right", "speed"):
            assert own.info[fact] == pytest.approx(judged.info[fact], abs=1e-9)


@pytest.mark.filterwarnings("ignore:.*out of date")
def test_acters_fix_for_the_shipped_agent_holds_and_is_filmed_in_highway_env(tmp_path):
    explain("roundabout", "roundabout-pixels", seed=149, episodes=1, out=tmp_path, render=False)
    assert json.loads((tmp_path / "explanations.jsonl").read_bytes())["search"] == "exact"
    scenario = json.loads((tmp_path / "scenarios.jsonl").read_bytes())
    env, crashes = gymnasium.make(scenario["env_id"], **scenario["env_kwargs"]), {}
    for name, actions in scenario["branches"].items():
        env.reset(seed=scenario["episode_seed"])
        crashes[name] = [env.step(action)[2] for action in scenario["prefix"] + actions][-1]
    assert crashes == {"factual": True, "counterfactual": False}

    *before, last = scenario["prefix"] + scenario["branches"]["factual"]
    [footage] = film(make_task("roundabout"), 149, tuple(before), [(last,)])
    assert footage.describe(1) == "The car has crashed."

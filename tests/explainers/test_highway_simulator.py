"""highway-env is the judge of the compiled simulator."""

import gymnasium
import highway_env  # noqa: F401
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers import CompiledHighwayEnv, ExplainerError
from explainers.agents.training.network_recipes import DEFAULT_ENV_CONFIGS
from explainers.tasks import make_task
from explainers.tasks.highway.config import WITHOUT_EFFECT, HighwaySettings
from explainers.tasks.highway.kinematics import FEATURES

AUTHORS = DEFAULT_ENV_CONFIGS["highway"]


def play_both(config, seed, policy):
    """Assert that every step agrees. Returns the number of steps, and whether it crashed."""
    judge, own = gymnasium.make("highway-fast-v0", config=config), CompiledHighwayEnv(config)
    seen, _ = judge.reset(seed=seed)
    np.testing.assert_allclose(own.reset(seed=seed)[0], seen, rtol=1e-6, atol=1e-6)
    assert own.observation_space == judge.observation_space
    for step in range(1, 1000):
        action = policy(seen)
        seen, reward, *ending, info = judge.step(action)
        own_seen, own_reward, *own_ending, own_info = own.step(action)
        cars = judge.unwrapped.road.vehicles
        state = np.stack([own.cars[name] for name in ("x", "y", "heading", "speed")], axis=1)
        expected = [(*car.position, car.heading, car.speed) for car in cars]
        np.testing.assert_allclose(state, expected, rtol=0, atol=1e-9)
        np.testing.assert_allclose(own_seen, seen, rtol=1e-6, atol=1e-6)
        assert own_seen.dtype == seen.dtype
        assert own_reward == pytest.approx(reward, abs=1e-9)
        assert own_info["rewards"] == pytest.approx(info["rewards"], abs=1e-9)
        assert (own_ending, own_info["crashed"]) == (ending, info["crashed"])
        if any(ending):
            return step, info["crashed"]
    raise AssertionError("The episode never ended.")


def at_random(seed):
    rng = np.random.default_rng(seed)
    return lambda observation: int(rng.choice(5, p=[0.2, 0.15, 0.2, 0.15, 0.3]))


def test_the_shipped_agents_episodes_agree_whether_they_crash_or_not(highway):
    outcomes = [play_both(AUTHORS, seed, highway[1]) for seed in (0, 1, 25, 26)]
    assert [crashed for _, crashed in outcomes] == [False, False, True, True]
    assert outcomes[0][0] == 30


def test_random_driving_agrees_through_many_crashes():
    outcomes = [play_both({}, seed, at_random(seed)) for seed in range(16)]
    assert sum(crashed for _, crashed in outcomes) == 9


ranges = st.tuples(st.integers(-120, -1), st.integers(1, 120)).map(list)
observations = st.fixed_dictionaries(
    {"type": st.just("Kinematics")},
    optional={
        "features": st.lists(st.sampled_from(FEATURES), min_size=1, unique=True),
        "features_range": st.dictionaries(st.sampled_from(FEATURES), ranges),
        "vehicles_count": st.integers(1, 15),
        **dict.fromkeys(("absolute", "normalize", "clip", "see_behind"), st.booleans()),
        "observe_intentions": st.booleans(),
    },
)
roads = st.fixed_dictionaries(
    {
        "duration": st.integers(2, 6),
        "vehicles_count": st.integers(0, 10),
        "observation": observations,
    },
    optional={
        "lanes_count": st.integers(1, 5),
        "initial_lane_id": st.just(0),
        "vehicles_density": st.sampled_from([0.7, 1.5, 2.5]),
        "ego_spacing": st.sampled_from([1, 2]),
        "simulation_frequency": st.sampled_from([5, 8, 15]),
        "policy_frequency": st.sampled_from([1, 2]),
        "normalize_reward": st.booleans(),
        "offroad_terminal": st.booleans(),
        "collision_reward": st.sampled_from([-5, 0]),
        "reward_speed_range": st.just([15, 28]),
        "action": st.sampled_from([[10, 20, 30], [18, 22, 26, 30, 34], [15, 45]]).map(
            lambda speeds: {"type": "DiscreteMetaAction", "target_speeds": speeds}
        ),
    },
)


@settings(max_examples=50)
@given(roads, st.integers(0, 2**32))
def test_every_covered_configuration_agrees(config, seed):
    play_both(config, seed, at_random(seed))


def test_episodes_after_the_first_follow_the_same_seed_too():
    judge, own = gymnasium.make("highway-fast-v0"), CompiledHighwayEnv()
    judge.reset(seed=3)
    own.reset(seed=3)
    np.testing.assert_allclose(own.reset()[0], judge.reset()[0], atol=1e-6)


def test_every_setting_of_highway_env_is_known_with_its_default():
    theirs = gymnasium.make("highway-fast-v0").unwrapped.default_config()
    assert set(theirs) - WITHOUT_EFFECT == set(HighwaySettings.model_fields)
    given_in_full = HighwaySettings(**{name: theirs[name] for name in HighwaySettings.model_fields})
    assert given_in_full.model_dump() == HighwaySettings().model_dump()


@pytest.mark.filterwarnings("ignore:.*(infinity|spec)")
def test_it_is_a_proper_gymnasium_environment():
    check_env(CompiledHighwayEnv(AUTHORS))
    env = CompiledHighwayEnv()
    env.reset(seed=0)
    with pytest.raises(ExplainerError, match="Actions are 0 to 4"):
        env.step(5)


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"observation": {"type": "TimeToCollision"}}, "observation.type"),
        ({"observation": {"type": "Kinematics", "order": "shuffled"}}, "observation.order"),
        ({"other_vehicles_type": "highway_env.vehicle.behavior.LinearVehicle"}, "other_vehicles"),
        ({"action": {"type": "DiscreteMetaAction", "lateral": False}}, "action.lateral"),
        ({"observation": {"type": "Kinematics", "normalize": "false"}}, "normalize = 'false'"),
        ({"duration": 400}, "end of the road"),
    ],
)
def test_what_is_not_covered_runs_on_highway_env_and_says_so(config, named):
    task = make_task("highway", {"vehicles_count": 3, **config})
    assert task.engine == "highway-env"
    assert named in task.notice
    assert "highway-env itself" in task.notice
    with pytest.raises(ExplainerError, match=named):
        CompiledHighwayEnv(config)


def test_arrays_and_tuples_in_a_configuration_are_lists():
    action = {"type": "DiscreteMetaAction", "target_speeds": np.linspace(20, 30, 3)}
    task = make_task("highway", {"action": action, "reward_speed_range": (20, 30)})
    assert (task.engine, task.env_config["action"]["target_speeds"]) == ("compiled", [20, 25, 30])


def test_a_configuration_that_nothing_can_run_is_refused():
    with pytest.raises(ExplainerError, match="cannot be built"):
        make_task("highway", {"lanes_count": "three"})


def test_resampled_traffic_and_driving_facts_are_the_same_on_both_engines():
    tasks = [make_task("highway"), make_task("highway-fast-v0")]
    seed = int(np.random.default_rng(5).integers(2**63))
    rngs = [np.random.default_rng(seed), np.random.default_rng(5)]
    moments = [task.resampled(task.start(1), rng) for task, rng in zip(tasks, rngs, strict=True)]
    for action in (4, 0, 4, 2, 1):
        own, judged = moments = [t.after(m, action) for t, m in zip(tasks, moments, strict=True)]
        np.testing.assert_allclose(own.observation, judged.observation, atol=1e-6)
        for fact in ("time_gap_s", "lanes_to_the_right", "speed"):
            assert own.info[fact] == pytest.approx(judged.info[fact], abs=1e-9)

"""What every task must do, and the general route's ways of restoring an environment."""

import itertools
import random
import threading
from dataclasses import replace
from functools import reduce

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils import EzPickle
from gymnasium.utils.env_checker import check_env

from explainers import ExplainerError, check_task, explain
from explainers.tasks import TASKS, make_task
from explainers.tasks.failure_rules import read_rule
from explainers.tasks.farm import plant
from explainers.tasks.farm.env import FarmEnv
from explainers.tasks.farm.task import Farm

pytestmark = pytest.mark.filterwarnings("ignore:Any termination counts")

CASES = {
    **{name: (name, {}) for name in TASKS},
    "continuous farm": ("farm", {"watering": "continuous"}),
    "cart pole": ("CartPole-v1", {}),
    "slippery lake": ("FrozenLake-v1", {"map_name": "8x8"}),
    "pendulum": ("Pendulum-v1", {}),
    "merge": ("merge-v1", {}),
}


class Ledge(gymnasium.Env):
    """Walk along a ledge in the wind, and fall at 3 either side. The actions push left or right."""

    observation_space = spaces.Box(-10, 10, (1,))
    action_space = spaces.Discrete(3, start=-1)

    def __init__(self, wind=0.3):
        self.wind, self.place = wind, np.zeros(1, np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place[:], self.steps = 0, 0
        return self.place, {}

    def step(self, action):
        self.place += self.push(action) + self.wind * self.gust()  # In place, as many envs do.
        self.steps += 1
        return self.place, 1.0, bool(abs(self.place[0]) >= 3), self.steps >= 20, {}

    def push(self, action):
        return action

    def gust(self):
        return self.np_random.normal()


class Locked(Ledge):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()


class Forgetful(Ledge, EzPickle):
    """Like Box2D's and MuJoCo's environments, a copy of it silently starts afresh."""

    def __init__(self):
        Ledge.__init__(self)
        EzPickle.__init__(self)
        self.steps = 0


class Unseeded(Ledge):
    def gust(self):
        return random.gauss(0, 1)


class UnseededLater(Ledge):
    calls = itertools.count()

    def gust(self):
        return 1e-3 * (1 + next(self.calls)) if self.steps > 13 else 0.0


class OwnGenerator(Ledge):
    def reset(self, *, seed=None, options=None):
        self.parts = {"weather": np.random.default_rng(seed)}
        return super().reset(seed=seed)

    def gust(self):
        return self.parts["weather"].normal()


class SharedGenerator(Ledge):
    def reset(self, *, seed=None, options=None):
        np.random.seed(seed)
        return super().reset(seed=seed)

    def gust(self):
        return np.random.normal()


class TwoLevers(Ledge):
    action_space = spaces.MultiDiscrete([3, 2])

    def push(self, action):
        return action[0] - 1 + 0.5 * action[1]


class ManyLevers(Ledge):
    action_space = spaces.MultiDiscrete([3] * 8)

    def push(self, action):
        return (action.sum() - 8) / 8


@pytest.fixture(params=CASES, scope="module")
def task(request):
    return make_task(*CASES[request.param])


def some_actions(task, count=4):
    env = task.make_env()
    env.action_space.seed(1)
    return [task.actions.coerce(env.action_space.sample()) for _ in range(count)]


def test_a_task_plays_what_its_public_environment_plays(task):
    env = (
        gymnasium.make(task.env_id, **task.env_kwargs)
        if task.name != "highway"
        else task.make_env()
    )
    env = task.make_env() if task.name == "roundabout" else env  # It is seen through our camera.
    seen, _ = env.reset(seed=7)
    moment = task.start(7)
    for action in some_actions(task):
        np.testing.assert_array_equal(moment.observation, seen)
        if not moment.ended:
            seen, reward, terminated, truncated, _ = env.step(task.actions.to_env(action))
            moment = task.after(moment, action)
            assert (moment.reward, moment.ended) == (reward, terminated or truncated)


def test_a_task_passes_the_public_check(task):
    check_task(task)


class InPlace(Farm):
    def after(self, moment, action):
        later = super().after(moment, action)
        moment.observation[:] = later.observation
        return later


class Drifting(Farm):
    starts = itertools.count()

    def start(self, seed):
        return super().start(seed + next(self.starts))


class Generous(Farm):
    def after(self, moment, action):
        return replace(super().after(moment, action), reward=100.0)


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda: InPlace({}), "changes an earlier moment"),
        (lambda: Drifting({}), "One seed gives different episodes"),
        (lambda: Generous({}), "goes otherwise in .*Tomato-v0, from step 1"),
        (Ledge, "Others could not replay it"),
    ],
)
def test_the_check_names_a_tasks_fault(make, fault):
    with pytest.raises(ExplainerError, match=fault):
        check_task(make())


def test_variation_stays_inside_the_action_space(task):
    space, rng, env = task.actions, np.random.default_rng(0), task.make_env()
    first, second, *_ = some_actions(task)
    varied = [space.mutate(first, rng) for _ in range(20)] + [*space.around(first)]
    for action in [*varied, *(space.cross(first, second, rng) for _ in range(20))]:
        assert env.action_space.contains(space.to_env(action))
        assert space.coerce(action) == action
        assert (space.distance(first, action) > 0) == (action != first)
        assert space.distance(first, action) <= 1


@pytest.mark.parametrize(
    ("kind", "way"), [(Ledge, "copy"), (Locked, "replay"), (Forgetful, "replay")]
)
@pytest.mark.parametrize("as_instance", [False, True])
def test_copying_and_replaying_give_the_same_explanations(kind, way, as_instance):
    source = kind() if as_instance else kind
    assert make_task(source).engine == f"gymnasium, restored by {way}"
    found, copied = (explain(s, lambda seen: 1, episodes=3, worlds=5) for s in (source, Ledge))
    assert [one.counterfactuals for one in found] == [one.counterfactuals for one in copied]
    assert all(isinstance(one.counterfactuals[0].certainty, float) for one in found)


@pytest.mark.parametrize("kind", [OwnGenerator, SharedGenerator])
def test_randomness_is_resampled_wherever_the_environment_keeps_it(kind):
    found = explain(lambda: kind(wind=0.8), lambda seen: 1, episodes=3)
    assert min(fix.certainty for one in found for fix in one.counterfactuals) < 0.9


def test_a_folder_is_not_resumed_for_another_instance(tmp_path):
    explain(Ledge(0.4), lambda seen: 1, episodes=1, out=tmp_path, render=False)
    with pytest.raises(ExplainerError, match=r"other .*environment"):
        explain(Ledge(0.2), lambda seen: 1, episodes=1, out=tmp_path, render=False)


def test_a_road_given_as_an_instance_is_recorded_with_its_configuration():
    task = make_task(gymnasium.make("highway_env:highway-fast-v0", config={"vehicles_count": 2}))
    assert task.env_config["vehicles_count"] == task.env_kwargs["config"]["vehicles_count"] == 2


def test_the_library_says_when_it_has_guessed_what_a_failure_is():
    with pytest.warns(UserWarning, match="Any termination counts"):
        explain(Ledge, lambda seen: 1, episodes=1, worlds=1)


def test_an_environment_that_cannot_be_restored_is_refused():
    with pytest.raises(ExplainerError, match="neither a copy nor a replay"):
        make_task(Unseeded)


def test_randomness_that_shows_only_late_is_caught_before_anything_is_reported():
    steps = iter([0] * 14 + [1] * 100)
    with pytest.raises(ExplainerError, match="goes differently when it is played again"):
        explain(UnseededLater, lambda seen: next(steps, 1), episodes=1, worlds=1)


def test_certainty_is_called_deterministic_only_where_resampling_changes_nothing():
    def certainties(wind):
        [one] = explain(lambda: Ledge(wind), lambda seen: 1, episodes=1, worlds=1)
        return {fix.certainty for fix in one.counterfactuals}

    assert certainties(0) == {"deterministic"}
    assert certainties(1e-3) == {1.0}


@pytest.mark.parametrize(
    ("kind", "search", "ran"),
    [(TwoLevers, "auto", "exact"), (TwoLevers, "nsga2", "nsga2"), (ManyLevers, "auto", "nsga2")],
)
def test_multi_discrete_failures_are_fixed(kind, search, ran):
    top = kind.action_space.nvec - 1
    [one] = explain(kind, lambda seen: top, episodes=1, search=search, worlds=3, lookahead=1)
    assert (one.search, one.counterfactuals[0].sparsity) == (ran, 1)
    for fix in one.counterfactuals:
        env = kind()
        env.reset(seed=0)
        assert not any(env.step(np.array(action))[2] for action in one.prefix + fix.actions)


def test_continuous_watering_is_searched_by_amount():
    config = {"watering": "continuous"}
    [one] = explain(
        "farm", lambda seen: [9.5], env_config=config, episodes=1, generations=3, worlds=3
    )
    assert one.search == "nsga2"
    assert any(
        not amount.is_integer() and amount != 9.5
        for fix in one.counterfactuals
        for [amount] in fix.actions
    )
    for fix in one.counterfactuals:
        env = gymnasium.make(one.env_id, **one.env_kwargs)
        env.reset(seed=0)
        assert not any(
            env.step(np.float32(action))[4]["died"] for action in one.prefix + fix.actions
        )


def test_what_needs_listed_actions_refuses_continuous_ones():
    with pytest.raises(ExplainerError, match="exact search needs actions that can be listed"):
        explain("Pendulum-v1", lambda seen: [0], search="exact")


@pytest.mark.filterwarnings("ignore:.*(infinity|spec|symmetric)")
@pytest.mark.parametrize("watering", ["discrete", "continuous"])
def test_the_farm_is_a_proper_gymnasium_environment(watering):
    check_env(FarmEnv({"watering": watering}))


def test_no_action_changes_the_weather_and_resampling_changes_only_its_future(farm):
    task = farm[0]
    dry, wet = (reduce(task.after, [litres] * 6, task.start(4)) for litres in (0, 9))
    assert dry.state.season == wet.state.season
    assert wet.state.soil_l > dry.state.soil_l + 40
    season = task.resampled(dry, np.random.default_rng(0)).state.season
    assert season[:7] == dry.state.season[:7]
    assert all(new != old for new, old in zip(season[7:], dry.state.season[7:], strict=True))


@pytest.mark.parametrize(
    ("litres", "cause"),
    [
        (lambda plot: 1, "too dry"),
        (lambda plot: 10, "too wet"),
        (lambda plot: 1 if plot.soil_l > 60 else 10, "rotted"),
    ],
)
def test_the_plant_dies_in_each_of_three_ways(litres, cause):
    plot = plant.sow(np.random.default_rng(0))
    while not plot.cause_of_death:
        plot, _ = plant.tend(plot, litres(plot))
    assert plot.cause_of_death == cause


def test_watering_distance_is_over_the_range_and_a_harvest_is_furthest(farm):
    distance = farm[0].actions.distance
    assert (distance(0, 3), distance(0, 9), distance(9, 10), distance(10, 10)) == (1 / 3, 1, 1, 0)


@pytest.mark.parametrize(
    ("failure", "action", "fact", "holds"),
    [
        ("speeding:limit=29", 3, "speed", lambda speed: speed > 29),
        ("tailgating", 3, "time_gap_s", lambda gap: gap < 0.3),
        ("leaving-right-lane", 0, "lanes_to_the_right", lambda lanes: lanes == 1),
    ],
)
def test_named_driving_failures_happen_when_they_should(failure, action, fact, holds):
    task = make_task("highway", {"initial_lane_id": 2}, failure)
    moment = task.start(0)
    while not moment.failed:
        assert not holds(moment.info[fact])
        moment = task.after(moment, action)
    assert holds(moment.info[fact])


def test_reaching_the_lakes_goal_is_not_a_failure():
    task = make_task("FrozenLake-v1", {"is_slippery": False})
    goal, hole = (reduce(task.after, way, task.start(0)) for way in ([1, 1, 2, 2, 1, 2], [1, 2]))
    assert (goal.ended, goal.failed, hole.failed) == (True, False, True)


def test_a_failure_is_read_however_it_is_typed():
    assert read_rule(" Low reward: below = -2.0, after=50 ").name == "low_reward:after=50,below=-2"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("CartPol-v1",), "no task 'CartPol-v1'.*CartPole"),
        (("CartPole-v1", {"gravity": 3}), "cannot be built.*gravity"),
        (("farm", {"water": "continuous"}), "one setting"),
        (("farm", {}, "collision"), "means nothing in farm.*plant_death"),
        (("CartPole-v1", {}, "speeding"), "means nothing in CartPole"),
        (("highway", {}, "boredom"), "no failure 'boredom'"),
        (("highway", {}, "speeding:limit=fast"), "takes limit=NUMBER"),
        (("highway", {"lane_count": 4}), "Did you mean 'lanes_count'"),
        (("highway", {"lanes_count": "4"}), "cannot be built"),
        ((42,), "A task is a name"),
    ],
)
def test_bad_tasks_are_refused_by_name(arguments, message):
    with pytest.raises(ExplainerError, match=message):
        make_task(*arguments)

"""Decisions of several steps, and the search that changes one and hands back to the agent."""

import json
import os
import random
from importlib.util import find_spec
from pathlib import Path

import gymnasium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers import ExplainerError, explain, make_task, rollout
from explainers.agents.interface import as_agent
from explainers.agents.pacing import Held, PacedTask, flat, steps_of
from tests.programs import need

LEFT, DOWN, RIGHT, UP = range(4)
BEST_ON_ICE = [
    LEFT,
    UP,
    UP,
    UP,
    LEFT,
    LEFT,
    LEFT,
    LEFT,
    UP,
    DOWN,
    LEFT,
    LEFT,
    LEFT,
    RIGHT,
    DOWN,
    LEFT,
]
POLE = make_task("CartPole-v1")


def swinging(seen):
    return int(seen[2] + 0.02 * seen[3] + 0.01 * seen[1] > 0)


def careless(square):
    return {13: DOWN}.get(square, BEST_ON_ICE[square])


def lines_of(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def fails_at(env_id, seed, actions, agent=None, steps=0):
    """In Gymnasium alone, the step at which it ends badly. The agent takes over up to `steps`."""
    env = gymnasium.make(env_id)
    seen, _ = env.reset(seed=seed)
    for number in range(max(len(actions), steps)):
        action = actions[number] if number < len(actions) else agent(seen)
        seen, reward, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            return number + 1 if terminated and reward < 100 else None
    return None


@settings(max_examples=10)
@given(st.integers(0, 1000), st.integers(2, 30))
def test_pacing_does_not_change_how_the_agent_acts(seed, steps):
    agent = as_agent(swinging)
    paced = PacedTask(POLE, agent, steps)
    decisions = tuple(rollout(paced, agent, seed).actions)
    parts = steps_of(paced, seed, decisions)
    assert flat(parts) == tuple(rollout(POLE, agent, seed).actions)
    assert all(
        2 * part.count(name) >= len(part) for name, part in zip(decisions, parts, strict=True)
    )


def test_a_change_is_held_for_its_burst_and_then_the_agent_acts():
    paced = PacedTask(POLE, as_agent(lambda _: 0), 8)
    assert steps_of(paced, 0, (1,)) == [(1, 1, 1, 1, 1, 0, 0, 0)]
    assert steps_of(paced, 0, (Held(0),)) == [(0,) * 8]


def test_the_output_is_in_steps_and_every_fix_lasts_in_gymnasium_alone(tmp_path):
    found = explain(
        "CartPole-v1", swinging, search="hand-back", episodes=5, out=tmp_path, render=False
    )
    lines = lines_of(tmp_path / "scenarios.jsonl")
    assert (
        2
        <= len(lines)
        == sum(one.counterfactuals[0].agent_survives for one in found if one.counterfactuals)
    )
    for line in lines:
        seed, prefix, branches = line["episode_seed"], line["prefix"], line["branches"]
        end = len(prefix + branches["factual"])
        assert (line["decision_steps"], line["decision"] % 20) == (20, 0)
        assert fails_at("CartPole-v1", seed, prefix + branches["factual"]) == end
        fix = prefix + branches["counterfactual"] + line["aftermaths"].get("counterfactual", [])
        assert fails_at("CartPole-v1", seed, fix, swinging, end + 50) is None


def test_the_valid_changes_are_all_those_that_last():
    for why in explain("CartPole-v1", swinging, search="hand-back", episodes=4):
        played = [*why.prefix, *why.factual]
        starts = range(len(why.prefix), len(played), 20)
        lasting = {
            (number, push)
            for number, start in enumerate(starts, start=1)
            for push in (0, 1)
            if not fails_at(
                "CartPole-v1",
                why.episode_seed,
                played[:start] + [push] * 5,
                swinging,
                len(played) + 50,
            )
        }
        assert set(why.valid_changes) == lasting


def test_a_fix_that_does_not_last_is_shown_as_a_delay_and_has_no_key(tmp_path):
    with pytest.warns(UserWarning, match="No fix lasts"):
        explain("CartPole-v1", lambda seen: 0, episodes=1, horizon=8, out=tmp_path)
    [scenario] = json.loads((tmp_path / "stimuli/manifest.json").read_bytes())["scenarios"]
    texts = " ".join(media["text"] for media in scenario["media"].values())
    assert (scenario["key"], "avoided" in texts, "No fall" in texts) == (None, False, False)
    assert "would only have delayed the fall" in texts


def test_bad_luck_under_the_best_policy_is_no_mistake(tmp_path):
    found = explain(
        "FrozenLake-v1", BEST_ON_ICE.__getitem__, episodes=32, scenarios=1, out=tmp_path
    )
    assert [(why.bad_luck, why.valid_changes) for why in found] == [(True, ())] * 7
    [scenario] = json.loads((tmp_path / "stimuli/manifest.json").read_bytes())["scenarios"]
    texts = " ".join(media["text"] for media in scenario["media"].values())
    assert (scenario["key"], "mistake" in texts.lower(), "bad luck" in texts) == (None, False, True)


def test_a_real_mistake_on_the_ice_is_found_and_a_lucky_fix_says_how_likely_it_is(tmp_path):
    [why] = explain("FrozenLake-v1", careless, episodes=1, seed=1, out=tmp_path)
    [scenario] = json.loads((tmp_path / "stimuli/manifest.json").read_bytes())["scenarios"]
    key, certainty = scenario["key"], why.counterfactuals[0].certainty
    answers = [(key["step"], one) for one in key["actions"]]
    answers += [(other["step"], other["action"]) for other in key.get("others", [])]
    assert (why.bad_luck, (5, "right") in answers) == (False, True)
    assert len(answers) == len(why.valid_changes)
    assert f"it works in {certainty:.0%} of tries" in scenario["media"]["counterfactual"]["text"]


def test_a_run_that_cannot_fill_a_study_says_why_its_failures_were_not_used():
    with pytest.raises(ExplainerError, match=r"In 20 episodes, 0 .* not used: 5 were bad luck"):
        explain("FrozenLake-v1", BEST_ON_ICE.__getitem__, episodes=20, testing=2)


@pytest.mark.parametrize(
    ("task", "agent", "options", "message"),
    [
        ("highway", "highway-dqn", {"decision_steps": 3}, "a decision is a single step"),
        ("CartPole-v1", swinging, {"decision_steps": 3, "search": "exact"}, "Only hand-back"),
        ("CartPole-v1", swinging, {"decision_steps": 0}, "decision_steps = 0"),
    ],
)
def test_a_pace_that_cannot_be_kept_is_refused(task, agent, options, message):
    with pytest.raises(ExplainerError, match=message):
        explain(task, agent, **options)


def test_an_agent_that_acts_at_random_makes_no_study():
    rng = random.Random(0)
    with pytest.raises(ExplainerError, match="different actions on the same observation"):
        explain("FrozenLake-v1", lambda _: int(rng.random() < 0.05), testing=2)


def test_a_setting_of_the_papers_search_counts_in_steps():
    [why] = explain("MountainCar-v0", lambda _: 1, episodes=1, horizon=3, worlds=1)
    assert (why.search, why.decision_steps, len(why.factual)) == ("exact", 1, 3)


def test_the_zoos_lander_gets_a_fix_that_lasts_to_the_end():
    need(find_spec("Box2D"), "Box2D")
    if not (data := os.environ.get("STUDYPLATFORM_REFERENCE_DATA")):
        pytest.skip("STUDYPLATFORM_REFERENCE_DATA is not set")
    from explainers import load_agent

    run = Path(data, "zoo/dqn/LunarLander-v2_1")
    [why] = explain("LunarLander-v3", run, seed=35, episodes=1, worlds=2)
    assert fails_at("LunarLander-v3", 35, why.prefix + why.factual) == 124
    fix = why.prefix + why.counterfactuals[0].actions
    assert fails_at("LunarLander-v3", 35, fix, load_agent(run), 1000) is None

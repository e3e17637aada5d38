"""Imitation, the hand-over to each algorithm, and resuming."""

import json

import numpy as np
import pytest
import torch
from django.core.management import CommandError, call_command

from explainers.agents import teachers
from explainers.agents.convolutional import Architecture, PixelAgent
from explainers.agents.pairing import prepare_pixels
from explainers.agents.pixel_evaluation import Player
from explainers.agents.training import (
    pixel_checkpoints,
    pixel_imitation,
    pixel_recipes,
    pixel_reinforcement,
)
from explainers.agents.training.pixel_lessons import Lesson, Lessons
from explainers.agents.training.pixel_recipes import ImitationRecipe, PixelTrainingSettings
from explainers.agents.training.pixel_reinforcement import Reinforcement
from explainers.agents.training.pixel_student import Student
from explainers.agents.training.pixels import train_pixel_agent
from explainers.app.trainers import pixel_agent
from explainers.core.budget import Budget
from explainers.core.errors import ExplainerError
from explainers.tasks.pixels import make_pixel_task

ROAD = {"observation": {"observation_shape": [32, 32], "scaling": 1.2}, "duration": 6}
LEFT, RIGHT = 0, 2


class Weaver:
    """Goes left from the right half of the road, and right from the left half."""

    reads = "the lane"

    def __init__(self, task):
        pass

    def scores(self, env):
        return 6.0 * np.eye(5)[LEFT if env.unwrapped.cars["y"][0] > 4 else RIGHT]


@pytest.fixture
def road(monkeypatch):
    """A small highway, with a teacher that is soon learnt and lessons of 64 steps."""
    monkeypatch.setitem(teachers.TEACHERS, "highway", f"{__name__}:Weaver")
    monkeypatch.setitem(pixel_recipes.IMITATION, "highway", ImitationRecipe(reuse=4, batch_size=32))
    monkeypatch.setitem(pixel_recipes.RECIPES["dqn"], "learning_starts", 16)
    monkeypatch.setitem(pixel_recipes.RECIPES["ppo"], "n_steps", 8)
    monkeypatch.setitem(pixel_recipes.RECIPES["a2c"], "n_steps", 2)
    monkeypatch.setattr(pixel_imitation, "LESSON_STEPS", 8)
    return make_pixel_task("highway", ROAD)


def brief(**given):
    return PixelTrainingSettings(validation_episodes=2, test_episodes=1, device="cpu", **given)


def test_an_agent_learns_from_its_frames_what_its_teacher_reads_from_the_state(road):
    agent = train_pixel_agent(road, brief(imitation_steps=384, steps=64), "weaver")
    player, seeds = Player(road), range(4)
    taught = player.play_teacher(Weaver(road), seeds).buttons
    assert set(taught) == {LEFT, RIGHT}
    assert player.play_agent(agent, seeds).buttons == taught


@pytest.mark.parametrize("algorithm", ["dqn", "ppo", "a2c"])
def test_each_algorithm_starts_from_the_students_estimates_and_is_held_to_its_choices(
    road, algorithm
):
    torch.manual_seed(0)
    shape = Architecture(size=road.size, outputs=5, **pixel_recipes.NETWORKS["small"])
    student = Student(shape, 0.1 if algorithm == "dqn" else None)
    with torch.no_grad():
        student.head[-1].weight *= 100
        student.value_scale.fill_(30)
    frames = torch.from_numpy(np.stack([road.make_env().reset(seed=s)[0] for s in range(4)]))
    logits, returns = (own.detach() for own in student(frames))

    def drift(anchor_weight):
        settings = brief(algorithm=algorithm, imitate=True, learning_rate=2e-4)
        arguments = pixel_recipes.arguments_for("highway", True, settings)
        phase = Reinforcement(road, settings, shape, arguments, Budget(136, None), "cpu")
        phase.start_from(student, anchor_weight)
        policy = phase.model.policy.eval()
        expected = policy.q_net(frames) if algorithm == "dqn" else policy.predict_values(frames)
        torch.testing.assert_close(expected.expand(-1, 5), returns, atol=1e-4, rtol=0)
        phase.run(lambda: None)
        scores = PixelAgent("after", shape, phase.agent_weights()).scores(frames.numpy())
        now = (torch.from_numpy(scores) / (student.q_per_logit or 1)).softmax(dim=1)
        return (now - logits.softmax(dim=1)).abs().max()

    assert 0 < drift(100.0) < drift(0.0)


@pytest.mark.parametrize("algorithm", ["ppo", "a2c"])
def test_ppo_and_a2c_go_on_from_a_student_in_a_game(short_task, monkeypatch, algorithm):
    monkeypatch.setattr(pixel_reinforcement, "ENVIRONMENTS", 1)
    task, settings = short_task("pong"), brief(algorithm=algorithm, imitate=True)
    shape = Architecture(size=task.size, outputs=6, **pixel_recipes.NETWORKS["small"])
    arguments = pixel_recipes.arguments_for("pong", False, settings) | {"n_steps": 64}
    student = Student(shape, None)
    phase = Reinforcement(task, settings, shape, arguments, Budget(65, None), "cpu")
    phase.start_from(student, 1.0)
    phase.run(lambda: None)
    change = phase.agent_weights()["head.2.weight"] - student.agent_weights()["head.2.weight"]
    assert 0 < change.abs().max() < 1e-3


def test_a_lesson_gives_back_the_stacks_that_were_seen_and_nothing_of_an_earlier_episode():
    frames = np.arange(1, 8, dtype=np.uint8).reshape(1, 7, 1, 1)
    steps, lessons = np.arange(4)[None], Lessons()
    lessons.add(Lesson(frames, np.array([[2, 3, 0, 1]]), np.zeros((1, 4, 2)), steps, steps))
    stacks, _, step, _ = lessons.sample(40, np.random.default_rng(0))
    seen = dict(zip(step.tolist(), stacks[..., 0, 0].tolist(), strict=True))
    assert seen == {0: [0, 2, 3, 4], 1: [2, 3, 4, 5], 2: [0, 0, 0, 6], 3: [0, 0, 6, 7]}


def test_training_that_is_stopped_in_either_phase_goes_on_from_there(road, tmp_path, monkeypatch):
    monkeypatch.setattr(pixel_checkpoints, "INTERVAL_S", 0)
    (tmp_path / "road.json").write_text(json.dumps(ROAD))
    out, steps = tmp_path / "weaver", []
    options = "--imitation-steps 192 --steps 40 --validation-episodes 1 --test-episodes 1"

    def stop_twice(budget):
        steps.append(budget.steps)
        if budget.steps in (128, 24):
            raise KeyboardInterrupt

    def train(*more):
        paths = f"--env-config={tmp_path / 'road.json'}", f"--out={out}"
        return call_command("train", "pixel-agent", *options.split(), *paths, *more)

    def saved():
        return torch.load(out / "unfinished" / "state.pt")

    monkeypatch.setattr(pixel_agent, "_bar_for_each_phase", lambda bar: stop_twice)
    with pytest.raises(KeyboardInterrupt):
        train()
    with pytest.raises(CommandError, match="unfinished training with seed 0"):
        train("--seed=1")
    with pytest.raises(KeyboardInterrupt):
        train()
    assert saved()["imitation"]["optimizers"][1]["state"][0]["step"] == 3 * 8
    train()
    assert steps == [64, 128, 192, 8, 16, 24, 32, 40]
    assert sorted(path.name for path in out.iterdir()) == ["agent.json", "weights.safetensors"]
    record = prepare_pixels(None, out)[1].about["training"]
    assert (record["imitation"]["teacher"], record["imitation"]["steps_done"]) == ("Weaver", 192)
    assert [(own["phase"], own["step"]) for own in record["validation"]] == [
        ("imitation", 192),
        ("reinforcement", 24),
        ("reinforcement", 40),
    ]
    assert record["command"] == (
        f"studyplatform train pixel-agent --task highway --env-config road.json {options} "
        "--out weaver"
    )


def test_a_resumed_algorithm_has_its_weights_and_its_optimizer_back(road):
    settings = brief(algorithm="a2c")
    shape = Architecture(size=road.size, outputs=5, **pixel_recipes.NETWORKS["small"])
    given = road, settings, shape, pixel_recipes.arguments_for("highway", True, settings)
    first, second = (Reinforcement(*given, Budget(72, None), "cpu") for _ in range(2))
    first.run(lambda: None)
    second.restore(first.state())
    torch.testing.assert_close(second.agent_weights(), first.agent_weights())
    assert second.model.policy.optimizer.state_dict()["state"][0]["step"] == 4


def test_an_agent_that_the_algorithm_spoils_is_kept_as_imitated_and_says_so(road, monkeypatch):
    recipe = ImitationRecipe(reuse=4, batch_size=32, anchor_weight=0)
    monkeypatch.setitem(pixel_recipes.IMITATION, "highway", recipe)
    kept = []
    settings = brief(imitation_steps=256, steps=96, learning_rate=1.0)
    agent = train_pixel_agent(road, settings, "spoilt", on_checkpoint=kept.append)
    record = agent.about["training"]
    assert (record["kept_phase"], record["kept_step"], record["steps_done"]) == (
        "imitation",
        256,
        96,
    )
    assert agent.digest() == kept[0].digest()


def test_a_task_without_a_teacher_is_refused(road, monkeypatch):
    monkeypatch.delitem(teachers.TEACHERS, "highway")
    with pytest.raises(ExplainerError, match="highway has no teacher"):
        train_pixel_agent(road, brief(imitate=True), "alone")


def test_episodes_played_side_by_side_score_as_each_does_alone(shipped):
    task, agent = shipped
    player, seeds = Player(task), range(18)
    alone = [player.play_agent(agent, [seed]).returns[0] for seed in seeds]
    assert len(set(alone)) > 10
    assert player.play_agent(agent, seeds).returns.tolist() == alone

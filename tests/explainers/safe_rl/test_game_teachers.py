"""The games' teachers, and the vector environment in which agents go on learning."""

import numpy as np
import pytest

from explainers.agents.pairing import prepare_pixels
from explainers.agents.teachers import make_teacher
from explainers.tasks.pixels import make_pixel_task


@pytest.mark.parametrize(
    ("name", "steps", "at_least"),
    [("pong", 300, 1), ("space-invaders", 220, 100), ("ms-pacman", 250, 500)],
)
def test_a_teacher_scores_early_and_loses_no_life(short_task, name, steps, at_least):
    short_task(name)
    task = make_pixel_task(name)
    env, teacher = task.make_env(), make_teacher(task)
    console, total = env.unwrapped.ale, 0
    env.reset(seed=0)
    lives = console.lives()
    for _ in range(steps):
        before = console.cloneState()
        scores = teacher.scores(env)
        assert console.cloneState() == before
        assert scores.shape == (len(task.action_of),)
        total += env.step(scores.argmax())[1]
    assert total >= at_least
    assert console.lives() == lives


def test_the_vector_environment_shows_the_same_frames_and_plays_on_after_a_lost_life(short_task):
    short_task("ms-pacman")
    from explainers.tasks.pixels.atari_vector import AtariGames

    task = make_pixel_task("ms-pacman")
    games, env = AtariGames(task, 1, noop_max=0), task.make_env(training=True)
    env.reset(seed=0)
    games.reset()
    env.unwrapped.ale.reset_game()  # Undoes the random wait at the start.
    for step in range(250):
        frames, rewards, ended, _ = games.step(np.array([0]))
        expected, reward, is_over, *_ = env.step(0)
        assert (rewards[0], ended[0]) == (reward, is_over)
        assert step < 3 or np.abs(frames[0] - expected.astype(int)).max() <= 1
        if is_over:
            break
    assert is_over
    assert frames[0, 0].any(), "A new game would start with black frames."


def test_the_shipped_pong_agent_moves_as_its_teacher_would(short_task):
    env = short_task("pong").make_env()
    task, agent = prepare_pixels(None, "pong", device="cpu")
    teacher, (frames, _) = make_teacher(task), env.reset(seed=0)
    taught, own = [], []
    for _ in range(110):
        taught.append(teacher.scores(env).argmax())
        own.append(agent.buttons(frames[None])[0])
        frames = env.step(own[-1])[0]
    for button in (0, 2, 3):
        assert np.mean(np.array(own)[np.equal(taught, button)] == button) > 0.6

from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from explainers.core.errors import ExplainerError
from explainers.core.units import Units
from explainers.methods.safe_rl.dataset import EXPLORATION, Dataset, collect
from explainers.methods.safe_rl.episodes import play_episode
from explainers.methods.safe_rl.saliency import eigen_cam
from explainers.methods.safe_rl.sampling import sample_states
from explainers.methods.safe_rl.wanted import draw_for_training, usual_actions, wanted_for


@pytest.fixture(scope="module")
def folder(shipped, tmp_path_factory):
    folder = tmp_path_factory.mktemp("states")
    collect(*shipped, 400, folder)
    return folder


def test_splits_share_no_episode_and_no_state_is_there_twice(folder):
    dataset = Dataset(folder)
    splits = [dataset[dataset.rows(split)] for split in ("training", "validation", "test")]
    episodes = [set(states.episode_seeds) for states in splits]
    assert all(episodes)
    assert sum(map(len, episodes)) == len(set.union(*episodes))
    assert len(episodes[0]) > 3 * len(episodes[1])
    stacks = [stack.tobytes() for states in splits for stack in states.frames]
    assert len(set(stacks)) == len(stacks) >= 400


def test_what_is_stored_is_what_the_agent_saw_and_would_do(shipped, folder):
    (task, agent), states = shipped, Dataset(folder).sample("validation", 12)
    for i, (seed, step) in enumerate(zip(states.episode_seeds, states.steps, strict=True)):
        episode = play_episode(task.make_env(), agent, int(seed), EXPLORATION)
        assert np.array_equal(states.frames[i], episode.frames[step - 3 : step + 1])
        assert np.array_equal(states.poses[i], episode.poses[step - 3 : step + 1])
    assert states.actions.tolist() == agent.actions(states.frames).tolist()
    cam = eigen_cam(agent.trunk.last_map(torch.from_numpy(states.frames) / 255))
    np.testing.assert_allclose(states.saliency, cam, atol=1e-3)


def test_a_dataset_serves_only_its_own_agent_and_says_when_it_is_damaged(
    shipped, folder, restless_agent, tmp_path
):
    with pytest.raises(ExplainerError, match="has another agent"):
        collect(shipped[0], restless_agent(shipped[0]), 400, folder)
    for file in folder.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes()[:100_000])
    with pytest.raises(ExplainerError, match="is damaged"):
        Dataset(tmp_path)


@given(st.integers(0, 10**6))
def test_eigen_cam_is_the_first_singular_projection_turned_towards_the_activations(seed):
    last_map = torch.from_numpy(np.random.default_rng(seed).gamma(2, size=(1, 6, 4, 5)))
    last_map[0, :, 2, 3] += 30
    positions = last_map[0].flatten(1).T.numpy()
    centred = positions - positions.mean(axis=0)
    projected = centred @ np.linalg.svd(centred)[2][0]
    expected = np.maximum(projected * np.sign(projected[2 * 5 + 3]), 0)
    np.testing.assert_allclose(eigen_cam(last_map).flatten(), expected / expected.max(), atol=1e-4)


def test_eigen_cam_tells_two_nearly_equal_directions_apart():
    positions = torch.tensor([[1.0, 1.0], [-1.0, -1.0], [0.99, -0.99], [-0.99, 0.99]])
    cam = eigen_cam(positions.T.reshape(1, 2, 2, 2))
    np.testing.assert_allclose(cam.flatten(), [1, 0, 0, 0], atol=1e-4)


def test_a_flat_map_has_no_saliency():
    assert eigen_cam(torch.ones(2, 3, 4, 4)).abs().max() == 0


def test_a_states_wanted_action_is_another_and_does_not_depend_on_the_run(
    shipped, sample, wanted, tmp_path
):
    assert (wanted != sample.states.actions).all()
    assert len(set(wanted)) == 5
    fewer = sample_states(*shipped, 6, 500, Units(tmp_path, 1)).states
    assert wanted_for(usual_actions(*shipped), fewer).tolist() == wanted[:6].tolist()


def test_only_usual_actions_are_wanted_and_all_equally(shipped):
    task, agent = shipped[0], shipped[1].for_task(shipped[0])
    agent.about["test"] = {
        "action_shares": {"left": 0.019, "idle": 0.02, "right": 0.5, "faster": 0.461}
    }
    assert usual_actions(task, agent) == [1, 2, 3]
    drawn = Counter(draw_for_training([1, 2, 3], np.full(4000, 2), np.random.default_rng(0)))
    assert drawn.keys() == {1, 3}
    assert abs(drawn[1] - 2000) < 120
    agent.about["test"] = {"action_shares": {"left": 0.01, "idle": 0.99}}
    with pytest.raises(ExplainerError, match="one action in over 98%"):
        usual_actions(task, agent)

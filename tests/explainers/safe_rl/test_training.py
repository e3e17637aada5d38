import copy
import json
import math
import shutil
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from django.core.management import CommandError, call_command
from safetensors.torch import load_file, save_file
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from explainers.agents.pixel_storage import save_pixel_agent
from explainers.core.errors import ExplainerError
from explainers.methods.safe_rl import generators, training
from explainers.methods.safe_rl.dataset import collect
from explainers.methods.safe_rl.gans.batches import Batches
from explainers.methods.safe_rl.gans.networks import Critic
from explainers.methods.safe_rl.gans.safe_rl import AttentionGenerator
from explainers.methods.safe_rl.generators import class_for, load_generator
from explainers.methods.safe_rl.loss_log import LossLog
from explainers.methods.safe_rl.settings import GeneratorSettings
from explainers.methods.safe_rl.training import train_generator
from explainers.tasks.pixels import make_pixel_task

KINDS = {
    "default": {},
    "paper-small": {"preset": "paper-small"},
    "huber": {"method": "huber"},
    "olson": {"method": "olson"},
}
STATES = 100


@pytest.fixture(scope="module")
def states_folder(shipped, tmp_path_factory):
    folder = tmp_path_factory.mktemp("states")
    collect(*shipped, STATES, folder)
    return folder


@pytest.fixture(autouse=True)
def _few_validation_states(monkeypatch):
    monkeypatch.setattr(training, "VALIDATION_STATES", 2)


def learner_for(shipped, folder, **given):
    settings = GeneratorSettings(**{"batch_size": 4, **given})
    return class_for(settings, learner=True)(
        *shipped, collect(*shipped, STATES, folder), [0, 1, 2, 3, 4], settings
    )


@pytest.mark.parametrize("kind", KINDS)
def test_an_interrupted_run_ends_with_the_same_weights(
    shipped, states_folder, tmp_path, monkeypatch, kind
):
    settings = GeneratorSettings(steps=3, states=STATES, batch_size=3, **KINDS[kind])
    train_generator(*shipped, settings, tmp_path / "whole", states_folder)
    monkeypatch.setattr(training, "CHECKPOINT_MINUTES", 0)

    def interrupt(budget, figures):
        if budget.steps == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_generator(*shipped, settings, tmp_path / "broken", states_folder, interrupt)
    steps = []
    train_generator(
        *shipped, settings, tmp_path / "broken", states_folder, lambda b, _: steps.append(b.steps)
    )
    assert steps == [3]
    whole, broken = (
        load_file(tmp_path / name / "weights.safetensors") for name in ("whole", "broken")
    )
    torch.testing.assert_close(whole, broken, rtol=0, atol=0, equal_nan=True)
    assert len(list((tmp_path / "broken" / "sheets").iterdir())) == 3
    stored = load_generator(tmp_path / "broken", settings.method, *shipped)
    assert stored.about["training"]["finished"]
    assert [entry["step"] for entry in stored.about["history"]] == [1, 2, 3]
    with pytest.raises(ExplainerError, match="other settings"):
        train_generator(*shipped, settings.model_copy(update={"seed": 1}), tmp_path / "broken")


@pytest.mark.parametrize(
    ("kind", "loss"),
    [
        ("default", "effect"),
        ("paper-small", "class"),
        ("huber", "classifier"),
        ("olson", "reconstruction"),
    ],
)
def test_each_method_learns(shipped, states_folder, kind, loss):
    rate = 2e-3 if kind == "default" else None
    learner, losses = learner_for(shipped, states_folder, **KINDS[kind], learning_rate=rate), []
    for _ in range(15):
        torch.manual_seed(0)
        losses.append(learner.step(np.random.default_rng(0), 0)[loss])
    assert losses[-1] < 0.8 * losses[0]


@pytest.mark.parametrize("preset", ["default", "paper-small"])
@pytest.mark.parametrize("weight", ["fuse_weight", "prediction_weight"])
def test_an_ablated_loss_changes_the_update(shipped, states_folder, preset, weight):
    slopes = []
    for value in (0, 1):
        learner = learner_for(shipped, states_folder, preset=preset, **{weight: value})
        learner.step(np.random.default_rng(0), 0)
        slopes.append(torch.cat([part.grad.flatten() for part in learner.generator.parameters()]))
    assert not torch.equal(*slopes)


@pytest.mark.parametrize("kind", KINDS)
def test_a_step_works_in_mixed_precision(shipped, states_folder, monkeypatch, kind):
    """As on a GPU, with the CPU's bfloat16 standing in."""
    learner = learner_for(shipped, states_folder, batch_size=2, **KINDS[kind])
    monkeypatch.setattr(learner, "precision", lambda: torch.autocast("cpu", torch.bfloat16))
    assert all(map(math.isfinite, learner.step(np.random.default_rng(0), 0).values()))
    assert [name for name, part in learner.named_parameters() if part.grad is None] == []


@pytest.mark.parametrize("kind", ["paper-small", "huber", "olson"])
def test_a_step_passes_nothing_between_device_and_host(shipped, states_folder, monkeypatch, kind):
    """Tensors on `meta` have no values to read back or branch on, and none comes from the host."""
    task, agent = shipped[0], copy.deepcopy(shipped[1])
    learner = learner_for((task, agent), states_folder, batch_size=2, **KINDS[kind])
    learner.to("meta"), agent.to("meta")
    learner.optimisers = [  # Fused Adam has no kernel for `meta`.
        torch.optim.SGD(own.param_groups[0]["params"]) for own in learner.optimisers
    ]
    monkeypatch.setattr(learner, "precision", nullcontext)
    monkeypatch.setattr("explainers.methods.safe_rl.gans.learning.SMALL_CRITIC_STEPS", 2)
    log = LossLog()
    with OnlyOnMeta():
        log.add(learner.step(np.random.default_rng(0), 0))
    with pytest.raises(RuntimeError, match="meta"):
        log.read(1)


class OnlyOnMeta(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        given = tree_leaves((args, kwargs))
        assert all(own.is_meta for own in given if torch.is_tensor(own)), operation
        return operation(*args, **(kwargs or {}))


@pytest.mark.parametrize("kind", ["paper-small", "huber"])
def test_five_critic_steps_take_one_batch_of_fakes(shipped, states_folder, monkeypatch, kind):
    monkeypatch.setattr("explainers.methods.safe_rl.gans.learning.SMALL_CRITIC_STEPS", 5)
    learner, batches = learner_for(shipped, states_folder, batch_size=2, **KINDS[kind]), []
    learner.generator.register_forward_pre_hook(lambda _, given: batches.append(len(given[0])))
    learner.step(np.random.default_rng(0), 0)
    assert batches == [8, 2, 2]
    assert {int(own["step"]) for own in learner.optimisers[1].state.values()} == {5}


@pytest.mark.parametrize("balanced", [False, True])
def test_batches_are_training_states_with_another_usual_action(shipped, states_folder, balanced):
    dataset = collect(*shipped, STATES, states_folder)
    states = dataset[dataset.rows("training")]
    counts = np.bincount(states.actions)
    usual = [int(counts.argmax()), int(np.where(counts, counts, np.inf).argmin())]
    torch.manual_seed(0)
    batch = Batches(dataset, usual, balanced).draw(300)
    row_of = {frames.tobytes(): row for row, frames in enumerate(states.frames)}
    rows = [row_of[frames.tobytes()] for frames in (255 * batch.frames).round().byte().numpy()]
    assert np.array_equal(batch.action, states.actions[rows])
    assert np.array_equal(batch.saliency, states.saliency[rows])
    assert set(batch.wanted.tolist()) == set(usual)
    assert (batch.wanted != batch.action).all()
    rare_share = 0.5 if balanced else counts[usual[1]] / counts.sum()
    assert (batch.action == usual[1]).float().mean() == pytest.approx(rare_share, abs=0.08)


def test_a_loss_that_is_briefly_not_a_number_stops_training_before_it_is_saved(
    shipped, states_folder, tmp_path, monkeypatch
):
    losses = iter(torch.tensor([1.0, torch.nan, 1.0]))
    settings = GeneratorSettings(method="huber", steps=3, states=STATES)
    monkeypatch.setattr(class_for(settings, True), "update", lambda _: {"cycle": next(losses)})
    with pytest.raises(ExplainerError, match="by step 3: the cycle loss is not a number"):
        train_generator(*shipped, settings, tmp_path, states_folder)
    assert not (tmp_path / "weights.safetensors").exists()


@pytest.mark.parametrize("method", ["safe-rl", "huber", "olson"])
def test_the_paper_preset_takes_a_step(restless_agent, tmp_path, method):
    task = make_pixel_task(
        "highway", {"observation": {"observation_shape": [34, 18], "scaling": 1}}
    )
    settings = GeneratorSettings(method=method, preset="paper", steps=1, states=10, batch_size=2)
    about = train_generator(task, restless_agent(task), settings, tmp_path)
    assert about["training"]["steps_done"] == 1
    assert about["validation"]["proximity"] > 0


def test_the_paper_preset_has_the_papers_size(shipped, short_task):
    task = short_task("space-invaders")
    colour_planes = (3 + 4) * 64 * 7 * 7  # Three in, and three and a mask out.
    with torch.device("meta"):
        generator = AttentionGenerator(task, shipped[1], "paper")
        widths = [layer.out_channels for layer in Critic((128, 512)).layers[::2]]
    assert sum(part.numel() for part in generator.parameters()) == 8_480_704 - colour_planes
    assert widths == [64, 128, 256, 512, 1024, 2048]


@pytest.mark.parametrize("name", ["roundabout", "pong", "space-invaders", "ms-pacman"])
def test_every_task_goes_from_a_generator_to_its_explanations(
    short_task, restless_agent, tmp_path, monkeypatch, name
):
    monkeypatch.setattr("explainers.methods.safe_rl.sampling.MIN_REAL_STATES", 10)
    save_pixel_agent(restless_agent(short_task(name)), tmp_path / "agent")
    agent, generator = f"--agent={tmp_path / 'agent'}", tmp_path / "generator"
    # Short games of Ms Pac-Man repeat each other, and the first two are not trained on.
    states = 300 if name == "ms-pacman" else 40
    call_command(
        "train",
        "generator",
        agent,
        "--steps=2",
        f"--states={states}",
        "--batch-size=2",
        f"--out={generator}",
    )
    options = "--states=4", "--scenarios=1", f"--out={tmp_path / 'out'}"
    call_command("explain", "safe-rl", agent, f"--generator={generator}", *options)
    summary = json.loads((tmp_path / "out" / "summary.json").read_bytes())
    assert (summary["task"], summary["states"]) == (name, 4)
    assert 0 < summary["sparsity"] < 0.1
    scene = "explain", "scene", agent, "--states=2", "--scenarios=1", f"--out={tmp_path / 'scene'}"
    if name == "roundabout":
        call_command(*scene)
        assert json.loads((tmp_path / "scene" / "summary.json").read_bytes())["ego_intact"] == 1
    else:
        with pytest.raises(CommandError, match="Scenes can be edited on highway and roundabout"):
            call_command(*scene)


def test_a_generator_serves_only_its_own_agent_view_and_method(shipped, restless_agent):
    (task, agent), folder = shipped, generators.SHIPPED / "highway-pixels-dqn"
    wider = make_pixel_task("highway", task.env_config | {"lanes_count": 4})
    for arguments, message in (
        (("safe-rl", task, restless_agent(task)), "other weights"),
        (("safe-rl", wider, agent), "another task, view or road"),
        (("huber", task, agent), "for safe-rl, not huber"),
    ):
        with pytest.raises(ExplainerError, match=message):
            load_generator(folder, *arguments)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("library.starts", lambda part: part * 2),
        ("library.pixels", lambda part: part + 9),
        ("library.pixels", lambda part: part.float()),
        ("library.starts", lambda part: part[0]),
        ("library.boxes", lambda part: part.bfloat16()),
        ("library.boxes", lambda part: part[1:]),
        ("attention.edit.bias", lambda part: part * torch.nan),
        ("attention.edit.bias", lambda part: part[1:]),
    ],
)
def test_damaged_weights_are_refused(shipped, tmp_path, name, damage):
    folder = shutil.copytree(generators.SHIPPED / "highway-pixels-dqn", tmp_path / "generator")
    weights = load_file(folder / "weights.safetensors")
    save_file(weights | {name: damage(weights[name]).clone()}, tmp_path / "damaged")
    (tmp_path / "damaged").replace(folder / "weights.safetensors")
    with pytest.raises(ExplainerError, match="is damaged"):
        load_generator(folder, "safe-rl", *shipped)

import numpy as np
import pytest
import scipy.linalg
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from explainers.core.errors import ExplainerError
from explainers.core.units import unsaved
from explainers.methods.safe_rl.attempts import attempt
from explainers.methods.safe_rl.controls import CONTROLS, control
from explainers.methods.safe_rl.metrics import Ruler
from explainers.methods.safe_rl.perceptual import Backbone, frechet
from explainers.methods.safe_rl.realism import Realism


@pytest.fixture(scope="module")
def ruler(shipped, sample):
    return Ruler(*shipped, Realism(sample.real_frames()))


@pytest.fixture(scope="module")
def by_control(shipped, sample, wanted):
    made = {name: control(name, shipped[1], lambda: sample.others) for name in CONTROLS}
    return {name: make(sample.states, wanted, unsaved()) for name, make in made.items()}


def test_doing_nothing_scores_nothing(ruler, by_control):
    means = ruler.means(by_control["nothing"])
    for name in ("validity", "validity_visible", "proximity", "sparsity", "realism", "kept"):
        assert means[name] == 0


def test_an_attack_is_valid_but_is_caught(ruler, by_control):
    means = ruler.means(by_control["attack"])
    assert means["validity"] >= 0.95
    assert means["validity_visible"] <= 0.1
    assert means["validity_shifted"] < 0.6
    assert means["kept"] == 0


def test_the_nearest_real_state_is_the_nearest_with_the_wanted_action(sample, wanted, by_control):
    others = type(sample.states).joined(sample.others)
    for i in range(8):
        fits = (others.actions == wanted[i]) & (
            others.episode_seeds != sample.states.episode_seeds[i]
        )
        distances = ((others.frames[fits] - sample.states.frames[i].astype(float)) ** 2).sum(
            axis=(1, 2, 3)
        )
        assert np.array_equal(
            by_control["nearest"].frames[i], others.frames[fits][distances.argmin()]
        )


def test_known_changes_give_known_figures(shipped, sample, wanted, ruler):
    states = sample.states[[0, 1, 2]]
    frames = states.frames.copy()
    frames[0, :, :, 64:] -= 3  # Faint, and darker: unsigned arithmetic must not wrap.
    frames[1, 0, 10:20, 60:70] = np.indices((10, 10)).sum(axis=0) % 2 * 200
    frames[2, 3, 20, 25] = 0  # On the ego car.
    each = ruler.each(attempt(shipped[1], states, wanted[:3], frames))
    assert (each["proximity"][0], each["sparsity"][0]) == (1.5, 0.5)
    assert each["realism"].tolist() == [0, 0, 0]
    assert each["ego_intact"].tolist() == [True, True, False]
    assert not each["validity_visible"][0]
    assert not each["kept"].any()


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_realism_is_that_of_comparing_every_patch_with_every_other(seed):
    rng = np.random.default_rng(seed)
    real = (rng.random((3, 4, 9, 11)) < 0.06).astype(np.uint8) * 40 + 100
    changed = real[1:] + (rng.random((2, 4, 9, 11)) < 0.05).astype(np.uint8) * np.uint8(
        rng.integers(10, 50)
    )

    def patches(frames):
        padded = np.pad(frames, [(0, 0), (0, 0), (2, 2), (2, 2)], "edge").astype(float)
        return sliding_window_view(padded, (5, 5), axis=(2, 3)).reshape(*frames.shape, 25)

    bank, expected = patches(real).reshape(-1, 25), []
    for before, after, own in zip(real[:2], changed, patches(changed), strict=True):
        judged = own[abs(after.astype(int) - before) >= 16]
        nearest = np.sqrt(((judged[:, None] - bank) ** 2).mean(axis=2)).min(axis=1)
        expected.append((nearest <= 8).mean() if len(judged) else 0)
    assert Realism(real)(real[:2], changed).tolist() == pytest.approx(expected)


@pytest.mark.parametrize("count", [40, 200])
def test_the_frechet_distance_is_the_usual_formula(count):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(count, 8)) @ rng.normal(size=(8, 8)), rng.normal(1, 2, (count, 8))
    first, second = np.cov(a.T), np.cov(b.T)
    spread = np.trace(first + second - 2 * scipy.linalg.sqrtm(first @ second).real)
    expected = ((a.mean(axis=0) - b.mean(axis=0)) ** 2).sum() + spread
    assert frechet(torch.from_numpy(a), torch.from_numpy(b)) == pytest.approx(expected)


def test_a_pretrained_backbone_finds_noise_further_off_than_a_dot(sample, tmp_path):
    with pytest.raises(ExplainerError, match="missing or damaged"):
        Backbone(str(tmp_path), torch.device("cpu"))
    try:
        backbone = Backbone("timm/resnet18.a1_in1k", torch.device("cpu"))
    except ExplainerError as error:
        if "could not be fetched" not in str(error):
            raise
        pytest.skip("Hugging Face cannot be reached")
    frames = sample.states.frames[:12]
    dotted, noisy = (
        frames.copy(),
        np.random.default_rng(0).integers(256, size=frames.shape, dtype=np.uint8),
    )
    dotted[:, :, 10:13, 60:63] = 0
    same, near, far = (backbone.distances(frames, other) for other in (frames, dotted, noisy))
    for name in ("fid", "lpips"):
        assert same[name] == pytest.approx(0, abs=1e-6)
        assert 0 < 5 * near[name] < far[name]

"""Train the object generator with SAFE-RL's losses.

A choice of object has no gradient. So a few edits are drawn by their attention, each is made and
given its class, fuse and critic's loss, and the attention is trained to rank them by the sum.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, interpolate, l1_loss, smooth_l1_loss, softplus

from explainers.agents.convolutional import PixelAgent, as_tensor, shifted
from explainers.methods.safe_rl.judging import SHIFTS, margins
from explainers.methods.safe_rl.learning import Learner, adam
from explainers.methods.safe_rl.objects.critic import PatchCritic
from explainers.methods.safe_rl.objects.edits import edited
from explainers.methods.safe_rl.objects.generator import ObjectGenerator
from explainers.methods.safe_rl.objects.library import build_library
from explainers.methods.safe_rl.objects.views import Views, views_of
from explainers.methods.safe_rl.saliency import eigen_cam
from explainers.methods.safe_rl.wanted import draw_for_training
from explainers.tasks.pixels.task import STACK, Frames

LIBRARY_PIXELS, LIBRARY_OBJECTS = 2**26, 320
PASSES, DRAWS, LIKELY_DRAWS = 2, 12, 4
CLASS_WEIGHT, CRITIC_WEIGHT, EFFECT_WEIGHT, GAP_WEIGHT = 3.0, 14.0, 20.0, 10.0
CRITIC_EVERY = 4  # Of the library's states.
DONE_LEAD = 2.0
FINAL_RATE_SHARE = 0.02


class ObjectLearner(Learner):
    BATCH, RATE = 16, 3e-3
    generator: ObjectGenerator

    def build(self) -> None:
        task, agent = self.task, self.agent
        states = self.dataset.sample("training", LIBRARY_PIXELS // (STACK * math.prod(task.size)))
        library = build_library(task, states, LIBRARY_OBJECTS)
        self.generator = ObjectGenerator(task, agent, library)
        self.critic = PatchCritic(states.frames[::CRITIC_EVERY])
        self.to(agent.device)
        attention, frames = self.generator.attention, states.frames[:: len(states) // 256 + 1]
        features = agent.trunk.before_relu(agent.trunk.last_map(as_tensor(frames, agent.device)))
        attention.effect_size.copy_(features.std(dim=0, correction=0).mean() / 2 + 1e-6)
        attention.lead.fill_(_safe_lead(agent, frames))
        self.optimisers = [adam(self.generator, self.rate)]

    def step(self, rng: np.random.Generator, share: float) -> dict[str, float]:
        """Fresh states go through a few passes, as they will when the generator is used."""
        self.optimisers[0].param_groups[0]["lr"] = self.rate * max(1 - share, FINAL_RATE_SHARE)
        states = self.draw_states(rng)
        views = views_of(self.task, states)
        wanted, passes = draw_for_training(self.usual, states.actions, rng), list[Any]()
        while len(views) and len(passes) < PASSES:
            losses, results, is_done = self._pass(views, wanted, rng)
            passes.append((len(views), losses))
            views, wanted = views.showing(results)[~is_done], wanted[~is_done]
        count = sum(size for size, _ in passes)
        mean: Any = {name: sum(n * own[name] for n, own in passes) / count for name in losses}
        guesses = self.settings.prediction_weight * mean["prediction"] + mean["effect"]
        self.descend(0, mean["ranking"] + guesses)
        return {name: loss.item() for name, loss in mean.items()}

    def _pass(
        self, views: Views, wanted: Any, rng: np.random.Generator
    ) -> tuple[dict[str, Tensor], Frames, Any]:
        generator, agent, attention = self.generator, self.agent, self.generator.attention
        look = generator.look(agent, views, wanted)
        with self.precision():
            cells = attention.encode(look.sight)
            drawn = _draw(generator.attend(agent, look, cells, look.options.allowed), rng)
            edits = generator.edits(
                look, np.arange(len(views)).repeat(drawn.shape[1]), drawn.ravel()
            )
            weight, expected, expected_lead = attention(agent, look.sight, cells, edits)
            next_saliency = attention.next_saliency(cells).float().sigmoid()
        results = edited(generator.library, views, look.found, drawn)
        with torch.no_grad():
            frames = as_tensor(results.reshape(-1, *results.shape[2:]), agent.device)
            last_maps = agent.trunk.last_map(frames)
            features = agent.trunk.before_relu(last_maps)
            lead = attention.lead_of(agent, features, look.sight.is_wanted[edits.states])
        losses = {
            # It stops pushing once the lead is safe, and is not swayed by the hopeless.
            "class": softplus(1.5 - lead.asinh()),
            "fuse": torch.from_numpy(edits.sizes[:, 1]).to(agent.device),
            "critic": torch.from_numpy(self.critic(views.frames, results)).to(agent.device),
        }
        cost = CLASS_WEIGHT * losses["class"] + CRITIC_WEIGHT * losses["critic"]
        cost = cost + self.settings.fuse_weight * losses["fuse"]
        barred = 1e4 * torch.from_numpy(~look.options.allowed[edits.states, edits.numbers]).to(cost)
        best = (-cost - barred).view(drawn.shape).softmax(dim=1)
        saliency = eigen_cam(last_maps[:: drawn.shape[1]])
        miss = (expected.relu() - features.relu()) + 0.3 * (expected - features)
        report = {name: loss[:: drawn.shape[1]].mean() for name, loss in losses.items()} | {
            "ranking": cross_entropy((weight - barred).view(drawn.shape), best),
            "effect": EFFECT_WEIGHT * (miss / attention.effect_size).square().mean()
            + smooth_l1_loss(expected_lead.asinh(), lead.asinh())
            + GAP_WEIGHT * smooth_l1_loss(self._gaps(expected), self._gaps(features)),
            "prediction": l1_loss(
                interpolate(next_saliency, saliency.shape[2:], mode="bilinear"), saliency
            ),
        }
        return report, results[:, 0], (lead[:: drawn.shape[1]] >= DONE_LEAD).cpu().numpy()

    def _gaps(self, features: Tensor) -> Tensor:
        """The differences between every two usual actions' scores, with large ones compressed."""
        scores = self.agent.scores_from(features.relu())[:, self.usual]
        return ((scores[:, None] - scores[..., None]) / self.generator.attention.lead).asinh()


def _draw(attention: Any, rng: np.random.Generator) -> Any:
    """(states, draws), without repeats: first by their attention, then evenly among the rest."""
    noise = rng.gumbel(size=attention.shape)
    likely = np.argsort(-(attention + noise), axis=1)[:, :LIKELY_DRAWS]
    keys = np.where(np.isfinite(attention), rng.random(attention.shape), -1.0)
    np.put_along_axis(keys, likely, -2.0, axis=1)
    return np.concatenate([likely, np.argsort(-keys, axis=1)[:, : DRAWS - LIKELY_DRAWS]], axis=1)


def _safe_lead(agent: PixelAgent, frames: Frames) -> float:
    """What a one-pixel shift does to a close decision, nine times in ten at most."""
    scores = agent.scores(frames)
    actions = scores.argmax(axis=1)
    before = margins(scores, actions)
    moved = (shifted(torch.from_numpy(frames), *way).numpy() for way in SHIFTS)
    change = np.array([abs(margins(agent.scores(own), actions) - before) for own in moved])
    return max(float(np.quantile(change[:, before <= np.median(before)], 0.9)), 1e-6)

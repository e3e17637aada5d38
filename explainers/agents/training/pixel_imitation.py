"""Imitate a teacher with DAgger (Ross, Gordon and Bagnell, 2011).

The agent plays more and more by itself, and the teacher says what it should have done. So it also
learns to recover from its own mistakes, which the teacher alone would never show it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy, smooth_l1_loss

from explainers.agents.convolutional import shifted_at_random
from explainers.agents.teachers import Teacher
from explainers.agents.training.muon import Muon
from explainers.agents.training.pixel_lessons import Lesson, Lessons
from explainers.agents.training.pixel_recipes import ENVIRONMENTS, FINAL_RATE_SHARE, ImitationRecipe
from explainers.agents.training.pixel_student import Student
from explainers.core.budget import Budget
from explainers.tasks.pixels.task import STACK, Frames, PixelTask

LESSON_STEPS = 128
"""Of each environment, between two spells of learning."""
RETURN_LAMBDA = 0.95
SWAYS_PER_BATCH = 16


class Imitation:
    def __init__(
        self,
        task: PixelTask,
        teacher: Teacher,
        student: Student,
        recipe: ImitationRecipe,
        gamma: float,
        folder: Path | None,
    ) -> None:
        """Lessons are written to `folder`, so that a run that resumes has them all."""
        self.task, self.teacher, self.student, self.recipe = task, teacher, student, recipe
        self.gamma, self.folder, self.device = gamma, folder, student.value_scale.device
        inner = [
            own
            for own in (*student.trunk.parameters(), *student.head[:-1].parameters())
            if own.ndim > 1
        ]
        rest = [own for own in student.parameters() if not any(own is other for other in inner)]
        self.optimizers = (
            Muon(inner, recipe.muon_rate),
            torch.optim.AdamW(
                rest,
                recipe.learning_rate,
                (0.9, 0.99),
                weight_decay=recipe.weight_decay,
                fused=True,
            ),
        )
        self.lessons, self.lessons_done = Lessons(), 0

    def state(self) -> dict[str, Any]:
        own = {"student": self.student.state_dict(), "lessons": self.lessons_done}
        return own | {"optimizers": [optimizer.state_dict() for optimizer in self.optimizers]}

    def restore(self, state: dict[str, Any]) -> None:
        self.student.load_state_dict(state["student"])
        for optimizer, own in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(own)
        self.lessons_done = state["lessons"]
        for number in range(self.lessons_done):
            self.lessons.add(Lesson.load(self._path(number)))

    def run(self, budget: Budget, seed: int) -> Iterator[None]:
        """Play a lesson and learn, until the budget is spent. It yields after each."""
        rng = np.random.default_rng([seed, budget.steps])
        self._envs = [self.task.make_env(training=True) for _ in range(ENVIRONMENTS)]
        # Far above the seeds of the episodes that validate and test.
        starts = [env.reset(seed=int(rng.integers(2**30, 2**31)))[0] for env in self._envs]
        self._stacks, self._ages = np.stack(starts), np.zeros(ENVIRONMENTS, int)
        steps = min(LESSON_STEPS, -(-(budget.max_steps or 2**31) // ENVIRONMENTS))
        while budget.share < 1:
            lesson = self._play(steps, 1 - budget.share / self.recipe.teacher_share, rng)
            if self.folder:
                lesson.save(self._path(self.lessons_done))
            if not self.lessons_done:
                self.student.value_scale.fill_(max(float(np.abs(lesson.returns).mean()), 1.0))
            self.lessons.add(lesson)
            self.lessons_done += 1
            rate_share = min(max(2 - 2 * budget.share, FINAL_RATE_SHARE), 1)
            for optimizer in self.optimizers:
                optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * rate_share
            for _ in range(-(-lesson.ages.size * self.recipe.reuse // self.recipe.batch_size)):
                self._learn(*self.lessons.sample(self.recipe.batch_size, rng))
            budget.spend(lesson.ages.size)
            yield

    def _play(self, steps: int, teacher_chance: float, rng: np.random.Generator) -> Lesson:
        shape = len(self._envs), steps
        frames = np.empty((shape[0], STACK - 1 + steps, *self.task.size), np.uint8)
        frames[:, : STACK - 1] = self._stacks[:, :-1]
        scores = np.empty((*shape, len(self.task.action_of)), np.float32)
        ages, actions = np.empty(shape, int), np.empty(shape, int)
        rewards, values, discounts = np.zeros((3, shape[0], steps + 1), np.float32)
        for step in range(steps):
            frames[:, STACK - 1 + step], ages[:, step] = self._stacks[:, -1], self._ages
            scores[:, step] = [self.teacher.scores(env) for env in self._envs]
            own, values[:, step] = self._choose(self._stacks)
            taught, at_random = (
                scores[:, step].argmax(1),
                rng.integers(scores.shape[2], size=shape[0]),
            )
            own = np.where(rng.random(shape[0]) < teacher_chance, taught, own)
            actions[:, step] = np.where(rng.random(shape[0]) < self.recipe.noise, at_random, own)
            for i, action in enumerate(actions[:, step].tolist()):
                rewards[i, step], discounts[i, step] = self._step(i, action)
        values[:, -1] = self._choose(self._stacks)[1]
        returns = values.copy()
        for step in reversed(range(steps)):
            later = RETURN_LAMBDA * returns[:, step + 1] + (1 - RETURN_LAMBDA) * values[:, step + 1]
            returns[:, step] = rewards[:, step] + discounts[:, step] * later
        return Lesson(frames, ages, scores, actions, returns[:, :-1])

    def _step(self, index: int, action: int) -> tuple[float, float]:
        """The reward, and the discount of what follows in the lesson."""
        env = self._envs[index]
        self._stacks[index], reward, terminated, truncated, _ = env.step(action)
        self._ages[index] += 1
        if not (terminated or truncated):
            return reward, self.gamma
        if not terminated:  # The frames do not show that time is up.
            reward += self.gamma * self._choose(self._stacks[index : index + 1])[1][0]
        self._stacks[index], self._ages[index] = env.reset()[0], 0
        return reward, 0.0

    @torch.no_grad()
    def _choose(self, stacks: Frames) -> tuple[Any, Any]:
        """The student's actions, and the returns that it expects."""
        logits, returns = self.student(torch.from_numpy(stacks).to(self.device))
        return logits.argmax(dim=1).cpu().numpy(), returns.amax(dim=1).cpu().numpy()

    def _learn(self, *batch: Any) -> None:
        stacks, scores, actions, returns = (torch.from_numpy(own).to(self.device) for own in batch)
        if sway := self.recipe.sway:
            by = torch.randint(-sway, sway + 1, (SWAYS_PER_BATCH,)).tolist()
            parts = zip(stacks.tensor_split(SWAYS_PER_BATCH), by, strict=True)
            stacks = torch.cat([part.roll(pixels, dims=-1) for part, pixels in parts])
        logits, expected = self.student(shifted_at_random(stacks))
        expected, scale = expected.gather(1, actions[:, None])[:, 0], self.student.value_scale
        loss = cross_entropy(logits, scores.softmax(dim=1))
        loss += self.recipe.value_weight * smooth_l1_loss(expected / scale, returns / scale)
        self.student.zero_grad()
        loss.backward()
        for optimizer in self.optimizers:
            optimizer.step()

    def _path(self, number: int) -> Path:
        assert self.folder
        return self.folder / f"lesson-{number}.npz"

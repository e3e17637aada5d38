"""A policy from any framework, as an ONNX file."""

import copy
import hashlib
import math
import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.agents.abilities import abilities_of_head
from explainers.agents.interface import Agent, Scores, softmax
from explainers.core.errors import ExplainerError
from explainers.core.files import read_small_file

MAX_ONNX_BYTES = 500_000_000
TRIAL_OBSERVATIONS = 32
NUMPY_TYPES = {"float": "float32", "double": "float64"}


class OnnxAgent(Agent):
    """Its one input is a batch of observations. Its first output is the scores or the actions."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name, self.content = name, content
        self.head: str | None = None
        """What its scores are, once it has met its task: "values" or "policy"."""
        self._actions: Any = None
        self._has_logits = True
        if len(inputs := self._session.get_inputs()) != 1:
            names = ", ".join(one.name for one in inputs) or "none"
            raise ExplainerError(f"{name} must have one input, the observations. It has: {names}.")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def act(self, observations: Sequence[Any]) -> Any:
        output, space = self._output(observations), self._actions
        if space is None:  # Only the task tells a row of scores from a continuous action.
            is_scores = output.dtype.kind == "f" and output.shape[1] > 1
            if is_scores:
                advice = "If it is a continuous action, give `load_agent` the task."
                warnings.warn(
                    f"The output of {self.name} is taken as scores. {advice}", stacklevel=2
                )
            return output.argmax(axis=1) if is_scores else output
        if self.head:
            return output.argmax(axis=1) + space.start
        actions = output.reshape(len(output), *space.shape)
        return np.clip(actions, space.low, space.high) if hasattr(space, "low") else actions

    def values(self, observations: Sequence[Any]) -> Scores:
        return self._output(observations) if self.head == "values" else super().values(observations)

    def probabilities(self, observations: Sequence[Any]) -> Scores:
        if self.head != "policy":
            return super().probabilities(observations)
        output = self._output(observations)
        return softmax(output) if self._has_logits else output

    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def for_spaces(self, observations: Any, actions: Any, task_name: str) -> Agent:
        space = copy.deepcopy(observations)
        space.seed(0)
        trial: Any = [space.sample() for _ in range(TRIAL_OBSERVATIONS)]
        if is_float := space.dtype is not None and space.dtype.kind == "f":
            trial = np.random.default_rng(0).normal(size=np.shape(trial))
        output, agent = self._output(trial), copy.copy(self)
        if not np.array_equal(output, self._output(trial), equal_nan=True):
            raise ExplainerError(f"{self.name} acts at random. Export it with deterministic=True.")
        count = 0 if actions.shape else int(actions.n)
        if output.shape[1] not in (count, math.prod(actions.shape)):
            raise ExplainerError(
                f"{self.name} gives {output.shape[1]} number(s) for an observation, but the "
                f"actions of {task_name} are {actions}. Its first output must be an action, or a "
                "score for each discrete action."
            )
        if output.shape[1] == count:
            agent._has_logits = not (output.min() >= 0 and np.allclose(output.sum(1), 1, atol=1e-3))
            is_named = any(word in self._output_name.lower() for word in ("logit", "log_prob"))
            agent.head = "values" if agent._has_logits and not is_named else "policy"
        elif is_float and hasattr(actions, "low"):
            self._check_scaled(1000 * trial, actions, task_name)
        agent._actions, agent.abilities = actions, abilities_of_head(agent.head)
        return agent

    def _check_scaled(self, extremes: Any, actions: Any, task_name: str) -> None:
        """Stable-Baselines3's export of SAC and TD3 leaves out the step from tanh to the bounds."""
        output = self._output(extremes).reshape(-1, *actions.shape)
        is_tanh = np.isclose(np.abs(output).max(axis=0), 1, atol=1e-4).all()
        is_within = (output >= actions.low).all() and (output <= actions.high).all()
        if is_tanh and not (is_within and np.allclose(np.maximum(-actions.low, actions.high), 1)):
            raise ExplainerError(
                f"The actions of {self.name} run from -1 to 1, but those of {task_name} are "
                f"{actions}. Export it with the step that scales them to those bounds."
            )

    def _output(self, observations: Any) -> NDArray[Any]:
        """(observations, numbers)"""
        [given] = self._session.get_inputs()
        kind = given.type.removeprefix("tensor(").removesuffix(")")
        try:
            batch = np.asarray(observations).astype(NUMPY_TYPES.get(kind, kind))
            if len(given.shape) == 2:  # A flattened grid, or a discrete state in a column.
                batch = batch.reshape(len(batch), -1)
            parts = np.split(batch, len(batch)) if given.shape[:1] == [1] else [batch]
            rows = [self._session.run([self._output_name], {given.name: one})[0] for one in parts]
            return np.concatenate([np.reshape(one, (len(parts[0]), -1)) for one in rows])
        except Exception as error:  # onnxruntime has a class for each kind of failure.
            raise ExplainerError(
                f"{self.name} takes {kind} in the shape {given.shape}, and cannot run on "
                f"observations of shape {np.shape(observations[0])}. Its first axis must be the "
                f"batch, of size 1 or of any size. ({' '.join(str(error).split())[:300]})"
            ) from error

    @cached_property
    def _output_name(self) -> str:
        return self._session.get_outputs()[0].name

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # Its errors are raised, and need not be printed too.
        with TemporaryDirectory() as empty:  # Here there is no other file that it could read.
            (path := Path(empty, "policy.onnx")).write_bytes(self.content)
            try:
                return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            except Exception as error:
                fault = (
                    f"is damaged, or is not an ONNX model ({str(error).replace(empty, '')[:300]})"
                )
                if "external data" in str(error).lower():
                    fault = "keeps its weights in another file. Export it with external_data=False"
                raise ExplainerError(f"{self.name} {fault}.") from error


def read_onnx(path: Path, name: str) -> OnnxAgent:
    return OnnxAgent(name, read_small_file(path, MAX_ONNX_BYTES))

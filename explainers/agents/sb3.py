"""Read a Stable-Baselines3 agent without unpickling anything.

A zip's `data` is JSON in which each Python object is a pickle beside a readable summary. Only the
summaries are read, so files from older versions of SB3, Gym and Python open too. The weights are
loaded with torch's `weights_only`, which runs no code.
"""

import io
import json
import re
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explainers.agents.interface import Agent
from explainers.agents.network import Head, Layer, NetworkAgent
from explainers.agents.spaces import Space, space_of
from explainers.core.errors import ExplainerError

if TYPE_CHECKING:
    from explainers.agents.convolutional import PixelAgent

MAX_MEMBER_BYTES = 500_000_000
NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
AS_A_FUNCTION = "Load it yourself, and pass it to the library as a function."

# For each kind of policy: the weight that tells it, its layers in order, its head and activation.
POLICIES: list[tuple[str, tuple[str, ...], Head, str]] = [
    ("q_net.q_net.0.weight", ("q_net.q_net",), "values", "ReLU"),  # DQN
    ("actor.latent_pi.0.weight", ("actor.latent_pi", "actor.mu"), "squashed", "ReLU"),  # SAC
    ("actor_target.mu.0.weight", ("actor.mu",), "squashed", "ReLU"),  # TD3, DDPG
    (  # PPO, A2C. Before SB3 1.8, actor and critic could share their first layers.
        "action_net.weight",
        ("mlp_extractor.shared_net", "mlp_extractor.policy_net", "action_net"),
        "policy",
        "Tanh",
    ),
]


def read_sb3_zip(path: Path) -> "NetworkAgent | PixelAgent":
    try:
        with zipfile.ZipFile(path) as archive:
            data = json.loads(_member(archive, "data"))
            weights = _load_weights(_member(archive, "policy.pth"))
        observations, actions = (
            _space(data["observation_space"]),
            _space(data["action_space"], True),
        )
        options = dict(data.get("policy_kwargs") or {})
    except ExplainerError:
        raise
    except Exception as error:  # zipfile, json and torch each fail in their own ways.
        reason = str(error).strip().partition("\n")[0][:200]
        raise ExplainerError(
            f"{path} is damaged, or is not a Stable-Baselines3 agent "
            f"({type(error).__name__}: {reason})."
        ) from error
    if len(observations.shape) == 3 and actions.kind == "discrete":
        from explainers.agents.pixel_storage import from_cnn_policy

        return from_cnn_policy(path.stem, weights, observations.shape, options)
    return agent_from_weights(path.stem, weights, observations, actions, options)


def from_model(model: Any) -> Agent:
    """A model in memory. One that is not a plain network is asked through its own `predict`."""
    normalizer = model.get_vec_normalize_env()
    if normalizer is None:
        with suppress(ExplainerError):
            spaces = (
                space_of(model.observation_space),
                space_of(model.action_space, with_bounds=True),
            )
            weights, name = model.policy.state_dict(), type(model).__name__
            return agent_from_weights(name, weights, *spaces, model.policy_kwargs)

    def predict(observation: Any) -> Any:
        seen = normalizer.normalize_obs(observation) if normalizer else observation
        try:
            return model.predict(seen, deterministic=True)[0]
        except ValueError as error:
            raise ExplainerError(f"The model does not fit this environment: {error}") from error

    return predict


def agent_from_weights(
    name: str,
    weights: Mapping[str, Any],
    observations: Space,
    actions: Space,
    policy_kwargs: Mapping[str, Any],
) -> NetworkAgent:
    """`weights` is a policy's `state_dict`."""
    policy = next((policy for policy in POLICIES if policy[0] in weights), None)
    is_plain = not any("features_extractor" in key or "lstm" in key for key in weights)
    extractor = str(policy_kwargs.get("features_extractor_class", "FlattenExtractor"))
    if (
        policy is None
        or not is_plain
        or "FlattenExtractor" not in extractor
        or len(observations.shape) > 2
    ):
        raise ExplainerError(
            f"{name} is not a plain MlpPolicy of DQN, PPO, A2C, SAC, TD3 or DDPG. {AS_A_FUNCTION}"
        )
    _, modules, head, activation = policy
    if "activation_fn" in policy_kwargs:
        activation = re.findall(r"\w+", str(policy_kwargs["activation_fn"]))[-1]
    if str(policy_kwargs.get("squash_output")) == "True":
        head = "squashed"
    layers = [layer for module in modules for layer in _layers(weights, module)]
    clips_mean = "actor.log_std" in weights  # Only SAC with state-dependent exploration has it.
    limit = float(policy_kwargs.get("clip_mean", 2.0)) if clips_mean else None
    return NetworkAgent(name, observations, actions, layers, activation, head, limit)


def layer_names(weights: Mapping[str, Any], module: str) -> list[str]:
    """Those of a module that have weights, in order."""
    found = (re.fullmatch(rf"({re.escape(module)}(?:\.(\d+))?)\.weight", key) for key in weights)
    return [name for _, name in sorted((int(match[2] or 0), match[1]) for match in found if match)]


def _layers(weights: Mapping[str, Any], module: str) -> list[Layer]:
    return [
        (weights[f"{name}.weight"].cpu().numpy(), weights[f"{name}.bias"].cpu().numpy())
        for name in layer_names(weights, module)
    ]


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > MAX_MEMBER_BYTES:
        raise ExplainerError(f"The agent's {name} is over {MAX_MEMBER_BYTES // 10**6} MB.")
    return archive.read(name)


def _load_weights(content: bytes) -> dict[str, Any]:
    import torch

    return dict(torch.load(io.BytesIO(content), map_location="cpu", weights_only=True))


def _space(summary: dict[str, Any], with_bounds: bool = False) -> Space:
    def numbers(*names: str) -> list[float]:
        value = next(summary[name] for name in names if name in summary)
        return [float(number) for number in NUMBER.findall(re.sub(r"np\.\w+", "", str(value)))]

    def whole(*names: str) -> tuple[int, ...]:
        return tuple(map(int, numbers(*names)))

    match re.findall(r"\w+", summary[":type:"])[-1]:
        case "Discrete":
            return Space(kind="discrete", counts=whole("n"))
        case "MultiDiscrete":
            return Space(kind="multi_discrete", counts=whole("nvec"))
        case "MultiBinary":
            return Space(kind="multi_binary", shape=whole("_shape", "shape"))
        case "Box" if with_bounds:
            low, high = tuple(numbers("low")), tuple(numbers("high"))
            return Space(kind="box", shape=whole("_shape", "shape"), low=low, high=high)
        case "Box":
            return Space(kind="box", shape=whole("_shape", "shape"))
        case other:
            raise ExplainerError(f"The agent works with a {other} space. {AS_A_FUNCTION}")

"""Turn the weights of a Stable-Baselines3 or sb3-contrib policy into a network of ours."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from explainers.agents.network import Head, Layer, NetworkAgent
from explainers.agents.spaces import AS_CODE, Space
from explainers.core.errors import ExplainerError

STOCK_MODULES = ("stable_baselines3.", "sb3_contrib.")
NOT_FEED_FORWARD = {
    "sb3_contrib.common.recurrent.": "is recurrent, so its action depends on earlier observations",
    "sb3_contrib.common.maskable.": "is maskable, so its action depends on the environment's masks",
}


class PolicyKind(NamedTuple):
    telltale: str
    """A pattern for a weight that no earlier kind has."""
    modules: tuple[str, ...]
    """Those with the layers that lead from the features to the action."""
    head: Head
    activation: str
    is_off_policy: bool


POLICY_KINDS = [
    PolicyKind(r"q_net\.", ("q_net.q_net",), "values", "ReLU", True),  # DQN
    PolicyKind(r"quantile_net\.", ("quantile_net.quantile_net",), "values", "ReLU", True),  # QR-DQN
    # SAC, TQC, CrossQ, TD3 and DDPG.
    PolicyKind(r"actor\.mu\.", ("actor.latent_pi", "actor.mu"), "squashed", "ReLU", True),
    PolicyKind(r"action_net\.0\.", ("action_net",), "squashed", "ReLU", False),  # ARS
    PolicyKind(  # PPO, A2C and TRPO. Before SB3 1.8, actor and critic could share layers.
        r"action_net\.",
        ("mlp_extractor.shared_net", "mlp_extractor.policy_net", "action_net"),
        "policy",
        "Tanh",
        False,
    ),
]


def kind_of(name: str, weights: Mapping[str, Any]) -> PolicyKind:
    for kind in POLICY_KINDS:
        if any(re.match(kind.telltale, key) for key in weights):
            return kind
    raise ExplainerError(f"The policy of {name} is of no algorithm that can be read. {AS_CODE}")


def check_feed_forward(name: str, policy_module: str) -> None:
    for start, fault in NOT_FEED_FORWARD.items():
        if policy_module.startswith(start):
            raise ExplainerError(
                f"The policy of {name} {fault}. An agent must decide from one observation. Write "
                "a function that does, in a module of yours, and give it as package.module:name."
            )


def agent_from_weights(
    name: str,
    weights: Mapping[str, Any],
    observations: Space,
    actions: Space,
    options: Mapping[str, Any],
    white: float = 1.0,
) -> NetworkAgent:
    """From an MlpPolicy's `state_dict` and `policy_kwargs`. Its input is divided by `white`."""
    kind = kind_of(name, weights)
    check_extractor(name, options, "FlattenExtractor")
    if any("features_extractor" in key for key in weights):
        raise ExplainerError(f"The policy of {name} is not a plain MlpPolicy. {AS_CODE}")
    head = kind.head
    if "squash_output" in options and actions.kind == "box":
        head = "squashed" if options["squash_output"] else "policy"
    (weight, bias), *rest = dense_layers(kind, weights, actions.width, options)
    clips_mean = "actor.log_std" in weights  # Only with state-dependent exploration.
    limit = float(options.get("clip_mean", 2.0)) if clips_mean else None
    layers, activation = [(weight / white, bias), *rest], activation_of(kind, options)
    return NetworkAgent(name, observations, actions, layers, activation, head, limit)


def check_extractor(name: str, options: Mapping[str, Any], wanted: str) -> None:
    stock = f"<class 'stable_baselines3.common.torch_layers.{wanted}'>"
    if (own := str(options.get("features_extractor_class", stock))) != stock:
        raise ExplainerError(f"{name} has its own feature extractor, {own}. {AS_CODE}")


def activation_of(kind: PolicyKind, options: Mapping[str, Any]) -> str:
    """The bare name of one of torch's own; of any other, all that is known."""
    given = str(options.get("activation_fn", kind.activation))
    return re.sub(r"^<class 'torch\.nn\.modules\.activation\.(\w+)'>$", r"\1", given)


def dense_layers(
    kind: PolicyKind, weights: Mapping[str, Any], outputs: int, options: Mapping[str, Any]
) -> list[Layer]:
    """CrossQ's normalising layers and QR-DQN's mean of quantiles are linear, so they merge in."""
    layers: list[Layer] = []
    scale, shift = None, None
    for own in (layer for module in kind.modules for layer in layers_in(weights, module)):
        if "ra_var" in own:
            scale = own["scale"] / np.sqrt(own["ra_var"] + options.get("batch_norm_eps", 0.001))
            shift = own["bias"] - own["ra_mean"] * scale
            continue
        weight, bias = own["weight"], own.get("bias", np.zeros(len(own["weight"]), np.float32))
        layers.append((weight, bias) if scale is None else (weight * scale, bias + weight @ shift))
        scale = None
    if kind.head == "values" and len(layers[-1][1]) != outputs:
        weight, bias = (part.reshape(-1, outputs, *part.shape[1:]).mean(0) for part in layers[-1])
        layers[-1] = weight, bias
    return layers


def layers_in(weights: Mapping[str, Any], module: str) -> list[dict[str, Any]]:
    """The arrays of each of a module's layers, by name, in the order of the layers."""
    found: dict[int, dict[str, Any]] = {}
    for key, tensor in weights.items():
        if match := re.fullmatch(rf"{re.escape(module)}(?:\.(\d+))?\.(\w+)", key):
            found.setdefault(int(match[1] or 0), {})[match[2]] = tensor.cpu().numpy()
    return [found[number] for number in sorted(found)]

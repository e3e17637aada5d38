"""Counterfactual states: what a pixel agent would have had to see to act otherwise.

SAFE-RL, its two baselines and scene edits differ only in what draws them: see `explaining.py`.
"""

from functools import partial
from typing import Any

from explainers.core.method import Lazy, Method
from explainers.methods.safe_rl.settings import (
    FILES,
    GeneratedStatesSettings,
    SafeRlSettings,
    StatesSettings,
)

SETTINGS = {"scene": StatesSettings, "safe-rl": SafeRlSettings}


def _method(name: str, title: str, help: str, **first: Any) -> Method:
    return Method(
        title=title,
        name=name,
        help=help,
        settings=SETTINGS.get(name, GeneratedStatesSettings),
        needs=["pixels", "torch module"],
        explain=partial(Lazy(f"{__name__}.explaining:explain"), name),
        check=partial(Lazy(f"{__name__}.explaining:check"), name),
        rehearse=Lazy(f"{__name__}.explaining:rehearse_words"),
        role=name.replace("-", "_"),
        first={"training": 10, "testing": 10, "states": 400, **first},
        files=FILES,
        set_title="Counterfactual states",
        chooses_groups=True,
    )


safe_rl = _method(
    "safe-rl",
    "SAFE-RL",
    "What the agent would have had to see to act otherwise.",
    generator=None,
    with_scene=True,  # The SAFE-RL study's template has a condition for scene edits.
)
scene = _method(
    "scene", "Scene edits", "Which cars to add, move or remove for the agent to act otherwise."
)
huber = _method(
    "huber", "Huber et al.", "SAFE-RL's baseline by Huber et al., GANterfactual-RL.", generator=None
)
olson = _method("olson", "Olson et al.", "SAFE-RL's baseline by Olson et al.", generator=None)

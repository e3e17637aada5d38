"""Which cells of SAFE-RL's tables are asked for. Nothing heavy is imported here."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, product, takewhile
from pathlib import Path
from typing import Any

ALGORITHMS = ("dqn", "ppo", "a2c")
BACKBONE = "timm/resnet18.a1_in1k"
CONTROLS = ("nothing", "attack", "nearest")
# In the order of Table I, with the generator's settings for those that learn.
METHODS: dict[str, dict[str, Any] | None] = {
    "olson": {"method": "olson"},
    "huber": {"method": "huber"},
    "safe-rl-paper": {"preset": "paper-small"},
    "safe-rl": {},
    "scene": None,
}
# In the order of Table II: a suffix for the method's name, the fuse and the prediction weight.
ABLATIONS = {"-neither": (0, 0), "-no-fuse": (0, 1), "-no-prediction": (1, 0), "": (1, 1)}
ABLATED = ("safe-rl", "safe-rl-paper")
CELLS = METHODS | {
    name + suffix: {**(METHODS[name] or {}), "fuse_weight": fuse, "prediction_weight": prediction}
    for name in ABLATED
    for suffix, (fuse, prediction) in ABLATIONS.items()
}


def repeated(cell: str, repeat: int) -> str:
    """The name of a cell whose generator is trained again, from a seed that is this much later."""
    return f"{cell}-repeat-{repeat}" if repeat else cell


@dataclass(frozen=True)
class Pair:
    task: str
    agent: str
    """One of `ALGORITHMS`, to be trained; or what `load_agent` takes."""
    out: Path

    @property
    def agent_name(self) -> str:
        path = Path(self.agent)
        is_inner = path.name in ("agent.json", "weights.safetensors")
        return path.resolve().parent.name if is_inner else path.name.removesuffix(".zip")

    @property
    def folder(self) -> Path:
        return self.out / self.task / self.agent_name

    def result(self, method: str) -> Path:
        return self.folder / "results" / f"{method}.json"

    def results_by_seed(self, method: str) -> list[Path]:
        """Those that have been measured."""
        names = (repeated(method, repeat) for repeat in count())
        return list(takewhile(Path.exists, map(self.result, names)))


@dataclass(frozen=True)
class Grid:
    tasks: list[str]
    agents: list[str]
    methods: list[str]
    ablation: str | None
    """One of `ABLATED`."""
    out: Path

    def pairs(self) -> Iterator[Pair]:
        return (Pair(task, agent, self.out) for task, agent in product(self.tasks, self.agents))

    @property
    def rows(self) -> list[str]:
        return [*(method for method in METHODS if method in self.methods), *CONTROLS]

    @property
    def cells(self) -> list[str]:
        ablated = [self.ablation + suffix for suffix in ABLATIONS] if self.ablation else []
        return [*dict.fromkeys([*CONTROLS, *self.rows, *ablated])]

"""How many of a lander's crashes get a fix, and whether each lasts in Gymnasium alone.

python benchmarks/lander_fixes.py AGENT [--episodes 200] [--seed 0]
"""

import argparse
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium

import explainers

ENV_ID = "LunarLander-v3"


def crashes(line: dict[str, Any], branch: str, agent: explainers.Agent) -> bool:
    """Play the branch, and then let the agent fly to the episode's end."""
    env = gymnasium.make(line["env_id"], **line["env_kwargs"])
    seen, _ = env.reset(seed=line["episode_seed"])
    planned = iter(line["prefix"] + line["branches"][branch])
    while True:
        action = next(planned, None)
        seen, reward, terminated, truncated, _ = env.step(agent(seen) if action is None else action)
        if terminated or truncated:
            return terminated and float(reward) < 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent")
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options, began = parser.parse_args(), time.perf_counter()
    with TemporaryDirectory() as out:
        given: Any = {"episodes": options.episodes, "out": out, "render": False, "workers": None}
        found = explainers.explain(ENV_ID, options.agent, seed=options.seed, **given)
        lines = [*map(json.loads, Path(out, "scenarios.jsonl").read_bytes().splitlines())]
    seconds, agent = time.perf_counter() - began, explainers.load_agent(options.agent)
    is_sound = [crashes(o, "factual", agent) > crashes(o, "counterfactual", agent) for o in lines]
    shown = [why for why in found if why.episode_seed in {line["episode_seed"] for line in lines}]
    print(f"{len(found)} crashes in {options.episodes} episodes, in {seconds:.0f} s")
    print(f"{len(lines)} are shown with a fix, and {sum(is_sound)} of those last")
    print(f"{sum(why.bad_luck for why in shown)} of them are called bad luck")
    print(f"{sum(why.counterfactuals[0].sparsity > 1 for why in shown)} change two decisions")
    print("No fix:", *(why for why in found if why not in shown), sep="\n  ")
    print("Certainties:", *sorted(why.counterfactuals[0].certainty for why in shown))


if __name__ == "__main__":
    main()

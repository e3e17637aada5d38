from argparse import ArgumentParser
from typing import Any

from explainers.app.flags import add_flags
from explainers.app.inputs import Inputs
from explainers.app.options import options_of
from explainers.app.progress import budget_bar
from explainers.benchmark.safe_rl_grid import ABLATED, ALGORITHMS, BACKBONE, METHODS, Grid
from explainers.benchmark.safe_rl_overview import overview
from explainers.benchmark.safe_rl_tables import read_results, tables
from explainers.core.errors import ExplainerError
from explainers.core.settings import DEVICE
from explainers.tasks.pixels import PIXEL_TASKS
from studyplatform.commands import between, progress

HELP = "Tables I and II, training whatever they need"
MINUTES = 15.0


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--task", nargs="+", choices=PIXEL_TASKS, default=["highway"])
    text = "dqn, ppo or a2c to train one, or a name or file"
    add("--agent", nargs="+", default=["dqn"], metavar="AGENT", help=text)
    add("--method", nargs="*", choices=METHODS, default=list(METHODS), help="default: all")
    text = "also train this one (safe-rl) without the fuse and prediction losses"
    add("--ablation", nargs="?", const="safe-rl", choices=ABLATED, help=text)
    budget = parser.add_mutually_exclusive_group().add_argument
    budget("--minutes", type=between(0.001, 10**6, float), help="for each agent and generator (15)")
    budget("--steps", type=between(1, 10**9), help="instead of minutes")
    budget("--default-steps", action="store_true", help="as many as `train` gives each")
    add("--states", type=between(10, 10**7), default=30_000, help="in each agent's dataset")
    add("--test-states", type=between(1, 5_000), default=300, help="of its test split")
    add("--seed", type=between(0, 2**32 - 1), default=0, help="for all training")
    add("--seeds", type=between(1, 100), default=1, help="train each generator this many times")
    add("--imitate", action="store_true", help="agents first imitate the task's teacher")
    add("--full-size", action="store_true", help="the papers' networks, which need a GPU")
    add("--backbone", default=BACKBONE, metavar="NAME_OR_DIR", help=f"{BACKBONE}, or none")
    add("--device", default="auto", help=DEVICE)
    add("--tables-only", action="store_true", help="print what has been measured so far")
    add_flags(parser, options_of(Inputs))


def run(options: dict[str, Any]) -> tuple[dict[str, Any], str]:
    tasks, agents = ([*dict.fromkeys(options[name])] for name in ("task", "agent"))
    grid = Grid(tasks, agents, options["method"], options["ablation"], options["out"])
    folders = [pair.folder for pair in grid.pairs()]
    if len(set(folders)) < len(folders):
        raise ExplainerError("Two of the agents have the same name. Rename one file or folder.")
    if not options["tables_only"]:
        _measure(grid, options)
    results = read_results(grid)
    return results, tables(grid, results) + "\n" + overview(grid.out)


def _measure(grid: Grid, options: dict[str, Any]) -> None:
    from explainers.agents.devices import choose_device
    from explainers.agents.pairing import prepare_pixels
    from explainers.benchmark.safe_rl import Bench, Conditions
    from explainers.methods.safe_rl.perceptual import Backbone
    from explainers.tasks.pixels import make_pixel_task

    by_steps = options["steps"] or options["default_steps"]
    conditions = Conditions(
        minutes=None if by_steps else options["minutes"] or MINUTES,
        backbone=None if options["backbone"] == "none" else options["backbone"],
        env_config=Inputs(env_config=options["env_config"]).config(),
        **{name: options[name] for name in ("steps", "states", "test_states", "seed", "full_size")},
    )
    # Whatever would be refused is refused now, not hours into the run.
    if conditions.backbone:
        Backbone(conditions.backbone, choose_device(options["device"]))
    for pair in grid.pairs():
        if pair.agent in ALGORITHMS:
            make_pixel_task(pair.task, conditions.env_config)
        else:
            prepare_pixels(pair.task, pair.agent, conditions.env_config, options["device"])
    for pair in grid.pairs():
        bench = Bench(pair, conditions, options["device"], progress, budget_bar, options["imitate"])
        bench.measure(grid.cells, options["seeds"])

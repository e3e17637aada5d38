"""The methods that make counterfactual states. They differ only in what makes them."""

from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explainers.app.commands import add_settings_arguments, env_config, given_settings
from explainers.app.options import OptionError
from explainers.app.progress import progress
from explainers.core.errors import ExplainerError
from explainers.core.settings import checked
from explainers.methods.safe_rl.settings import DEVICE, SceneSettings
from explainers.tasks.pixels import PIXEL_TASKS
from studyplatform.commands import between

if TYPE_CHECKING:
    from explainers.methods.safe_rl.counterfactuals import Explainer

GROUPS = ("training", "testing")
MIN_TESTS = 3


@dataclass(frozen=True)
class StatesMethod:
    name: str
    TITLE: str
    HELP: str
    SEES = "pixels"

    @property
    def FIRST_OPTIONS(self) -> dict[str, Any]:
        drawn_by = {} if self.name == "scene" else {"generator": None}
        # The SAFE-RL study's template has a condition for scene edits.
        roles = {"with_scene": True} if self.name == "safe-rl" else {}
        return {"agent": None, **drawn_by, "training": 10, "testing": 10, "states": 400, **roles}

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--task", choices=PIXEL_TASKS, help="default: the one that the agent was trained on")
        add(
            "--states",
            type=between(1, 10**6),
            default=200,
            metavar="N",
            help="to try (default: 200)",
        )
        if self.name != "scene":
            add("--generator", type=Path, metavar="DIR", help="default: the shipped agent's own")
            add("--with-scene", action="store_true", help="give each scenario a scene edit too")
        add_settings_arguments(parser, SceneSettings)
        add("--scenarios", type=between(1, 5000), default=20, metavar="N", help="render at most N")
        for group in GROUPS:
            text = f"instead, N {group} scenarios for a study, with the actions in balance"
            add(f"--{group}", type=between(1, 500), metavar="N", help=text)
        add("--backbone", metavar="NAME_OR_DIR", help="a ResNet, to measure FID and LPIPS too")
        add("--device", default="auto", help=DEVICE)

    def check(self, options: dict[str, Any]) -> None:
        if 0 < (options["testing"] or 0) < MIN_TESTS:
            raise OptionError("testing", f"Balanced answers need at least {MIN_TESTS} scenarios.")
        if options["states"] < (wanted := sum(options[group] or 0 for group in GROUPS)):
            raise OptionError("states", f"{wanted} scenarios need many more states than that.")
        has_scenes = self.name == "scene" or options["with_scene"]
        for name in () if has_scenes else given_settings(SceneSettings, options):
            raise OptionError(name, "This is for scene edits. Tick “With scene” to use it.")

    def run(self, options: dict[str, Any]) -> str:
        from explainers.agents.pairing import prepare_pixels
        from explainers.methods.safe_rl.perceptual import Backbone
        from explainers.methods.safe_rl.run import ARRAYS, SHEET, STIMULI, StatesRun
        from explainers.methods.safe_rl.tables import metrics_table
        from explainers.rendering.lettering import read_lettering

        select = {group: options[group] for group in GROUPS if options[group]}
        if select and options["no_render"]:
            raise ExplainerError(
                "--training and --testing choose what to render: drop --no-render."
            )
        lettering = read_lettering(options["words"], options["font"])
        source = options["task"], options["agent"], env_config(options), options["device"]
        task, agent = prepare_pixels(*source)
        out, backbone = options["out"], options["backbone"]
        summary = StatesRun(
            task,
            agent,
            self._explainers(task, agent, options),
            options["states"],
            options["seed"],
            0 if options["no_render"] else options["scenarios"],
            select,
            Backbone(backbone, agent.device) if backbone else None,
            lettering,
        ).write(out, progress)
        lines = [
            metrics_table({self.name: summary, **summary["controls"]}),
            f"\n{summary['kept']:.1%} of {summary['states']} are valid, realistic and fit to show.",
            f"Every attempt: {out / ARRAYS}. Look at {out / SHEET} before you trust the figures.",
        ]
        if backbone:
            lines.append(f"FID and LPIPS are on {backbone}.")
        if summary["scenarios"]:
            lines.append(f"A stimulus set of {summary['scenarios']} scenarios: {out / STIMULI}")
        elif not options["no_render"]:
            lines.append("So there is no stimulus set.")
        return "\n".join(lines)

    def _explainers(self, task: Any, agent: Any, options: dict[str, Any]) -> "dict[str, Explainer]":
        from explainers.methods.safe_rl.counterfactuals import by_generator, by_scene_edits

        explainers, given = {}, given_settings(SceneSettings, options)
        if self.name != "scene":
            explainers[self.name] = by_generator(self.name, options["generator"], task, agent)
        if self.name == "scene" or options["with_scene"]:
            explainers["scene"] = by_scene_edits(checked(SceneSettings, given), task, agent)
        elif given:
            raise ExplainerError("--max-edits and --beam are for scene edits: add --with-scene.")
        return explainers


safe_rl = StatesMethod(
    "safe-rl", "SAFE-RL", "What the agent would have had to see to act otherwise."
)
scene = StatesMethod(
    "scene", "Scene edits", "Which cars to add, move or remove for the agent to act otherwise."
)
huber = StatesMethod(
    "huber", "Huber et al.", "SAFE-RL's baseline by Huber et al., GANterfactual-RL."
)
olson = StatesMethod("olson", "Olson et al.", "SAFE-RL's baseline by Olson et al.")

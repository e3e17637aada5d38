from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from explainers.app.commands import ExplainerCommand
from explainers.app.flags import add_flags, given_flags
from explainers.app.recipes import TRAINING
from studyplatform.refusal import Refusal

KINDS = ("pixel-agent", "generator")


class Command(ExplainerCommand):
    help = "Train an agent. The best checkpoint so far is kept in --out as training goes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", type=Path, metavar="DIR", help="required")
        add_flags(parser, TRAINING["agent"].options)
        kinds = parser.add_subparsers(dest="kind", title="other things to train, named first")
        for recipe in (TRAINING[kind] for kind in KINDS):
            own = kinds.add_parser(recipe.name, help=recipe.help, description=recipe.help)
            own.add_argument("--out", type=Path, required=True, metavar="DIR")
            add_flags(own, recipe.options)

    def run_from_argv(self, argv: list[str]) -> None:
        # argparse would take options that stand before the kind, and then silently drop them.
        kind = next((i for i, word in enumerate(argv) if word in KINDS), 2)
        if kind > 2 and not argv[kind - 1].startswith("--"):
            argv = [*argv[:2], argv[kind], *argv[2:kind], *argv[kind + 1 :]]
        super().run_from_argv(argv)

    def handle(self, *, kind: str | None, out: Path | None, **options: Any) -> str:
        if out is None:
            raise Refusal("Say where the agent goes, with --out DIR.")
        recipe = TRAINING[kind or "agent"]
        return recipe.run(out, given_flags(recipe.options, options))

from argparse import REMAINDER, ArgumentParser
from pathlib import Path
from typing import Any

from explainers.app.commands import ExplainerCommand
from explainers.app.flags import add_flags, add_print_words_flag, given_flags
from explainers.app.methods import METHODS, add_module_flags
from explainers.app.models import Run
from explainers.app.recipes import explaining, recipes_for
from explainers.core.method import Method
from explainers.core.registry import broken_methods, find_method, plugin_problems


class Command(ExplainerCommand):
    help = "Generate explanations of an agent, and a stimulus set that shows them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_print_words_flag(parser)
        methods = parser.add_subparsers(dest="method", required=True)
        for name, recipe in recipes_for(Run).items():
            own = methods.add_parser(
                name, help=recipe.help.replace("%", "%%"), description=recipe.help
            )
            own.add_argument("--out", type=Path, required=True, metavar="DIR")
            if isinstance(METHODS[name], Method):
                add_flags(own, recipe.options)
            else:
                add_module_flags(own, METHODS[name])
            add_print_words_flag(own)
        for name, problem in broken_methods().items():
            # With no prefix for flags it takes any arguments, and so gets as far as its message.
            own = methods.add_parser(
                name, help=problem.replace("%", "%%"), prefix_chars="\0", add_help=False
            )
            own.add_argument("ignored", nargs=REMAINDER)

    def handle(self, *, method: str, **options: Any) -> str:
        chosen = METHODS.get(method) or find_method(method)
        for problem in plugin_problems():
            self.stderr.write(problem)
        if not isinstance(chosen, Method):
            return chosen.run(options)
        recipe = explaining(method, chosen)
        return recipe.run(options["out"], given_flags(recipe.options, options))

"""The options of `explain` that put the stimuli into another language."""

import sys
from argparse import Action, ArgumentParser
from pathlib import Path
from typing import Any

from explainers.core.words_file import default_file


class _PrintWords(Action):
    """Acts at once, like --help, so that no method or agent has to be named."""

    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        sys.stdout.buffer.write(default_file().encode())  # Redirected, Windows would not use UTF-8.
        parser.exit()


def add_print_words_argument(parser: ArgumentParser) -> None:
    text = "print the stimuli's words, as a file to translate for --words"
    parser.add_argument("--print-words", action=_PrintWords, nargs=0, help=text)


def add_words_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--words", type=Path, metavar="FILE", help="the stimuli's words, as YAML or JSON")
    add("--font", type=Path, metavar="FILE", help="a TrueType or OpenType font to draw them in")
    add_print_words_argument(parser)

"""The file in which a researcher replaces the words of the stimuli. Nothing heavy."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from explainers.core.errors import ExplainerError
from explainers.core.files import check_plain_yaml, read_small_file
from explainers.core.words import (
    DEFAULTS,
    NUMBERED_ACTION,
    OPTIONAL,
    PLACEHOLDER,
    SECTIONS,
    Words,
)

MAX_CHARACTERS = 500
INTRODUCTION = """\
# The words of the stimuli. Translate what is between the straight quotes, save as UTF-8, and give
# the file to `explain` with --words. Whatever you delete keeps its English.
# Keep each {placeholder}, in any order. Only {failure}, {Failure}, {ai} and {name} may be left out.
# A section ending in _text is the text alternative. The others are drawn, so keep them short.
"""
ABOUT = {
    "general": "Every method. ai is written on the agent's car: two or three letters.",
    "actions": 'Also the answers on offer. To name a numbered action, add: action_0: "Brake"',
    "failures": "ACTER: what fills {failure}, and with a capital {Failure}.",
    "acter": "ACTER, on any task.",
    "highway": "ACTER on the highway.",
    "farm": "ACTER on the farm.",
    "frames": "ACTER on any other environment.",
    "states": "SAFE-RL, its baselines and scene edits, on any task.",
    "road": "The same on the highway and the roundabout.",
    "highway_places": "What fills {place} on the highway, as seen from the agent's car.",
    "roundabout_places": "What fills {place} on the roundabout.",
    "game_text": "SAFE-RL and its baselines in a game.",
}

Pairs = list[tuple[str, Any]]
"""A mapping as it was written, so that a name given twice can be seen."""


def default_file() -> str:
    """Every word in English, as YAML to translate."""
    lines = [INTRODUCTION.rstrip()]
    for section, entries in SECTIONS.items():
        lines += ["", *([f"# {ABOUT[section]}"] if section in ABOUT else []), f"{section}:"]
        lines += [f'  {name}: "{text}"' for name, text in entries.items()]
    return "\n".join(lines) + "\n"


def read_words(source: str | Path | Mapping[str, Any] | None) -> Words:
    """From a YAML or JSON file, or from its content as a mapping. None gives English."""
    if isinstance(source, str | Path):
        return parse_words(read_small_file(Path(source)), str(source))
    return _checked(list((source or {}).items()), "The words")


def parse_words(content: bytes, name: str) -> Words:
    """`name` is the file's, for messages."""
    try:
        text = content.decode(json.detect_encoding(content))
        try:
            document = json.loads(text, object_pairs_hook=tuple)
        except ValueError:
            check_plain_yaml(text := text.replace("\t", "  "))
            document = _as_written(yaml.compose(text, yaml.BaseLoader), 3)
    except UnicodeError:
        raise ExplainerError(f"{name} is not Unicode text. Save it as UTF-8.") from None
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        where = f"{name}, near line {mark.line + 1}," if mark else name
        raise ExplainerError(
            f"{where} is neither YAML nor JSON ({getattr(error, 'problem', None) or error}). "
            'Put each text between straight quotes, and write one inside it as \\".'
        ) from None
    if not isinstance(document, tuple) or not document:
        raise ExplainerError(f"{name} holds no words. Start from `explain --print-words`.")
    return _checked(list(document), name)


def _as_written(node: yaml.Node | None, depth: int) -> Any:
    """Every scalar stays text, where YAML would read the Norwegian `no` as False."""
    if isinstance(node, yaml.MappingNode) and depth > 1:
        return tuple((str(key.value), _as_written(own, depth - 1)) for key, own in node.value)
    return node.value if isinstance(node, yaml.ScalarNode) else None


def _checked(sections: Pairs, name: str) -> Words:
    texts: dict[str, str] = {}
    try:
        for key, given in _entries(sections):
            text = _checked_text(key, given)
            if texts.setdefault(key, text) != text:
                raise ValueError(f"{key} is given twice, with different texts. Keep one.")
    except ValueError as problem:
        raise ExplainerError(f"{name}: {problem}") from None
    return Words({key: texts[key] for key in sorted(texts) if texts[key] != DEFAULTS.get(key)})


def _entries(sections: Pairs) -> Iterator[tuple[str, Any]]:
    for section, entries in sections:
        if isinstance(entries, tuple | Mapping):
            pairs = entries.items() if isinstance(entries, Mapping) else entries
            yield from ((_known(f"{section}.{name}"), text) for name, text in pairs)
        elif str(section).lower() not in SECTIONS:
            yield _known(str(section)), entries
        elif entries != "":
            raise ValueError(f"{section} is a section. Its words go below it, indented.")


def _known(given: str) -> str:
    key = re.sub(r"\s*\.\s*", ".", given.strip().lower())
    if key in DEFAULTS or NUMBERED_ACTION.fullmatch(key):
        return key
    name = key.rpartition(".")[2]
    namesakes = [known for known in DEFAULTS if known.partition(".")[2] == name]
    nearest = get_close_matches(key, namesakes or DEFAULTS, n=1, cutoff=0)
    raise ValueError(f"there is no word {given[:80]!r}. The nearest is {nearest[0]}.")


def _checked_text(key: str, given: Any) -> str:
    default = DEFAULTS.get(key, "")
    if not isinstance(given, str):
        raise ValueError(f'{key} must be a text between straight quotes, as in "{default}".')
    text = re.sub(r"[ \t\r\n]+", " ", unicodedata.normalize("NFC", given)).strip()
    if not 0 < len(text) <= MAX_CHARACTERS:
        raise ValueError(f"{key} must have 1 to {MAX_CHARACTERS} characters, not {len(text)}.")
    if strays := [c for c in text if unicodedata.category(c) in ("Cc", "Cs") or c == "\ufffd"]:
        raise ValueError(f"{key} holds U+{ord(strays[0]):04X}, which is no letter. Retype it.")
    if re.fullmatch("[“„”].*[”“]", text) and "“" not in default:
        raise ValueError(f"{key} is between curly quotes, which would be shown. Use straight ones.")
    if key == "general.decimal_mark" and (len(text) > 1 or text.isalnum()):
        raise ValueError(f"{key} must be one mark, such as a comma.")
    _check_placeholders(key, text, default)
    return text


def _check_placeholders(key: str, text: str, default: str) -> None:
    used, offered = set(PLACEHOLDER.findall(text)), set(PLACEHOLDER.findall(default))
    if offered & {"failure", "Failure"}:
        offered |= {"failure", "Failure"}
    english = f' The English is "{default}".' if default else ""
    if unknown := sorted(used - offered):
        raise ValueError(f"{key} has no placeholder {{{unknown[0]}}}.{english}")
    if re.search("[{}]", PLACEHOLDER.sub("", text)):
        raise ValueError(f"{key} has a brace that belongs to no placeholder.{english}")
    if missing := sorted(offered - used - OPTIONAL):
        raise ValueError(f"{key} needs the placeholder {{{missing[0]}}}.{english}")

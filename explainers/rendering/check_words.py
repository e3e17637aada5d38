"""Check a run's words against its task and its font, before the long work."""

import logging
from collections.abc import Iterable, Sequence

from explainers.core.errors import ExplainerError
from explainers.core.words import (
    NUMBERED_ACTION,
    PLACEHOLDER,
    Words,
    action_phrase,
)
from explainers.rendering.lettering import Lettering

MAX_NAMED = 8

log = logging.getLogger(__name__)


def keys_in_use(
    words: Words, sections: Iterable[str], labels: Sequence[str], *more: object
) -> list[str]:
    """Those of the sections and their `_text`, of the actions, and `more` keys or phrases."""
    wanted = {name + ending for name in ("general", *sections) for ending in ("", "_text")}
    own = [getattr(part, "key", part) for part in (*map(action_phrase, labels), *more)]
    return [key for key in words.english if key.partition(".")[0] in wanted or key in own]


def check_against_task(lettering: Lettering, keys: Iterable[str], labels: Sequence[str]) -> None:
    words = lettering.words
    _check_actions(words, labels)
    lettering.check_glyphs("0123456789", "numbers")
    for key in keys:
        if "_text." not in key and key != "actions.numbered":
            lettering.check_glyphs(PLACEHOLDER.sub("", words.text_of(key)), key)


def warn_of_english(words: Words, keys: Iterable[str], labels: Sequence[str]) -> None:
    """Rewording a few is fine, but a translation with a gap would spoil a study."""
    is_any_unnamed = any(words.action(name) == name for name in labels)
    kept = [
        key
        for key in keys
        if words.text_of(key) == words.english[key]
        and (key != "actions.numbered" or is_any_unnamed)
        and sum(map(str.isalpha, PLACEHOLDER.sub("", words.english[key]))) > 1  # Not "{metres} m".
    ]
    if words.replaced and kept:
        more = f" and {len(kept) - MAX_NAMED} more" if len(kept) > MAX_NAMED else ""
        log.warning("These words keep their English: %s%s.", ", ".join(kept[:MAX_NAMED]), more)


def _check_actions(words: Words, labels: Sequence[str]) -> None:
    for key in words.replaced:
        if NUMBERED_ACTION.fullmatch(key) and key not in words.numbered.values():
            raise ExplainerError(
                f"The words name {key}, but this task's actions are: {', '.join(labels[:20])}."
            )
    said: dict[str, str] = {}
    for label in labels:
        if (other := said.setdefault(words.action(label).casefold(), label)) != label:
            raise ExplainerError(
                f"The words call both “{other}” and “{label}” “{words.action(label)}”, so "
                "participants could not tell them apart."
            )

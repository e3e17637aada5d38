"""Draw every word of a task's clips once, so that one that cannot be shown is refused early."""

import numpy as np

from explainers.rendering import check_words
from explainers.rendering.lettering import Lettering
from explainers.rendering.observations.clip import Painter, Pane
from explainers.rendering.observations.media import choice_in_words
from explainers.rendering.observations.stage import shot_of
from explainers.tasks.pixels.task import STACK, PixelTask

UNDRAWN = "states.difference"


def rehearse(task: PixelTask, lettering: Lettering) -> None:
    words, labels = lettering.words, [action.label for action in task.actions]
    drawn = [key for key in check_words.keys_in_use(words, ["states"], labels) if key != UNDRAWN]
    check_words.check_against_task(lettering, drawn, labels)
    poses = np.zeros((1, 3)) if task.road else None
    shots = [shot_of(task, np.zeros(task.size, np.uint8), poses)] * STACK
    panes = [
        Pane(words("states.saw"), shots, words("states.question")),
        Pane(words("states.looked"), shots, legend=words("states.brighter")),
        *(
            Pane(words("states.instead"), shots, choice_in_words(words, key, label))
            for key in ("states.chose", "states.would_choose")
            for label in labels
        ),
    ]
    painter = Painter(task, lettering)
    for step in range(STACK):
        painter.picture(panes[:1], step)
    for pane in panes:
        painter.still(pane, STACK - 1)
    scene = ["road", f"{task.name}_places"] if task.road else ["game", task.name]
    in_use = check_words.keys_in_use(words, ["states", *scene], labels)
    check_words.warn_of_english(words, in_use, labels)

"""Draw every word of a task's clips once, so that one that cannot be shown is refused early."""

import numpy as np

from explainers.core.words import action_phrase, joined, phrase
from explainers.rendering import check_words
from explainers.rendering.lettering import Lettering
from explainers.rendering.observations.clip import Painter, Pane
from explainers.rendering.observations.pictures import Window
from explainers.tasks.pixels.task import STACK, PixelTask

# The longest kinds of place.
PLACES = {
    "highway": phrase("highway_places.behind", metres=10, lane=phrase("highway_places.lane_right")),
    "roundabout": phrase(
        "roundabout_places.place",
        metres=10,
        side=phrase("roundabout_places.behind_right"),
        part=phrase("roundabout_places.nearing"),
    ),
}


def rehearse(task: PixelTask, lettering: Lettering, has_edits: bool) -> None:
    words, labels = lettering.words, [action.label for action in task.actions]
    scene = ["road", f"{task.name}_places"] if task.road else ["game"]
    keys = check_words.keys_in_use(words, ["states", *scene], labels)
    check_words.check_against_task(lettering, keys, labels)
    texts = [(words("states.saw"), words("states.question"))]
    texts += [(words("states.looked"), words("states.brighter"))]
    texts += [
        (words("states.instead"), words(key, action=action_phrase(label)))
        for key in ("states.chose", "states.would_choose")
        for label in labels
    ]
    note = ""
    if has_edits and (place := PLACES.get(task.name)):
        move = phrase("road.car_instead", place=place, before=place)
        note = words("states.difference", change=joined("general.and", [move, move]))
    blank = [np.zeros((*task.size, 3), np.uint8)] * STACK
    for number, (title, decision) in enumerate(texts):
        pane = Pane(title, blank, [Window(0, task.size[0])] * STACK, decision)
        Painter(task, lettering).picture([pane, pane], number % STACK, note)
    check_words.warn_of_english(words, keys, labels)

"""What a browser finds in a page, and what a careful participant fills in.

Patterns do for the two sites' own markup. A parser would take a core that the server needs.
"""

import html
import re
from collections import defaultdict
from collections.abc import Collection
from random import Random

INPUT = re.compile(r"<input\s([^>]*)>(?:\s*<span>([^<]*)</span>)?")
ATTRIBUTE = re.compile(r'\b(type|name|value)="([^"]*)"')
ASSET = re.compile(r'<(?:link|script)\b[^>]*\b(?:href|src)="(/[^"]+)"')
IMPORT = re.compile(r'^import .* from "\./([^"]+)"', re.MULTILINE)
VIDEO = re.compile(r'<video src="([^"]+)" poster="([^"]+)"')
TAKEN = re.compile(r'data-taken="([^"]+)"')
EVENTS = re.compile(r'data-events="([^"]+)"')


def fill_in(page: str, right: Collection[str], rng: Random) -> dict[str, str]:
    """Any option, unless one's label is among the right ones."""
    form: dict[str, str] = {}
    options: dict[str, list[str]] = defaultdict(list)
    for attributes, label in INPUT.findall(page):
        given = dict(ATTRIBUTE.findall(attributes))
        if given.get("type") == "hidden" and "name" in given:
            form[given["name"]] = html.unescape(given.get("value", ""))
        elif given.get("type") == "radio":
            options[given["name"]].append(given["value"])
            if html.unescape(label) in right:
                form[given["name"]] = given["value"]
    form = {name: rng.choice(values) for name, values in options.items()} | form
    if "watched" in form:  # As the page's script reports a clip that was played to its end.
        form["watched"] = "1"
    if taken := TAKEN.search(page):  # An action cannot be replaced by itself.
        unchanged = taken[1].split(",")[int(form["step"]) - 1]
        form["action"] = rng.choice([one for one in options["action"] if one != unchanged])
    return form

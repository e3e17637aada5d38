"""What a program may rely on: Python's public names, the commands and the routes.

Each has a list of facts. One that begins with `needs` may go in a later release, and no such fact
may be added. Every other must stay.
"""

import dataclasses
import inspect
import json
import re
from argparse import SUPPRESS

from django.core.management import get_commands, load_command_class
from django.urls import get_resolver

import analysis
import explainers
from explainers.methods.acter.settings import ActerSettings
from studyplatform.api.schema import schema_as_json

OURS = ("analysis", "explainers", "studyplatform")
NEEDS = "needs "


def today():
    return dict(sorted([*_names(), *_commands(), *_pages(), *_api()]))


def broken_promises(stored, now):
    for name, facts in stored.items():
        if name not in now:
            yield f"{name} is gone"
            continue
        lost = (f for f in facts if f not in now[name] and not f.startswith(NEEDS))
        yield from (f"{name} has lost {fact}" for fact in lost)
        added = (f for f in now[name] if f not in facts and f.startswith(NEEDS))
        yield from (f"{name} now {fact}" for fact in added)


def _names():
    for package in (analysis, explainers):
        for name in package.__all__:
            yield from _described(f"{package.__name__}.{name}", getattr(package, name))
    yield "explainers.explain(**settings)", list(ActerSettings.model_fields)


def _described(name, thing):
    if inspect.isfunction(thing):
        yield name, list(_arguments(thing))
    elif inspect.isclass(thing) and not issubclass(thing, Exception):
        own = [vars(base) for base in thing.__mro__ if base.__module__.startswith(OURS)]
        members = {member for names in own for member in names}
        members |= set(getattr(thing, "model_fields", ()))
        if dataclasses.is_dataclass(thing):
            members |= {field.name for field in dataclasses.fields(thing)}
        public = sorted(member for member in members if not member.startswith(("_", "model_")))
        # A dataclass is what a function returns, so it may gain fields.
        made_with = [] if dataclasses.is_dataclass(thing) else _arguments(thing)
        yield name, [*made_with, *(f".{member}" for member in public)]
        for member in public:
            if inspect.isfunction(method := getattr(thing, member, None)):
                yield f"{name}.{member}", list(_arguments(method))
    else:
        yield name, []


def _arguments(function):
    for place, (name, one) in enumerate(inspect.signature(function).parameters.items(), 1):
        if name == "self" or one.kind in (one.VAR_KEYWORD, one.VAR_POSITIONAL):
            continue
        yield f"{name}="
        if one.kind != one.KEYWORD_ONLY:
            yield f"{name} in place {place}"
        if one.default is one.empty:
            yield NEEDS + name


def _commands():
    for name, app in get_commands().items():
        if app.startswith(OURS) and name != "run_job":  # That is between a worker and its child.
            parser = load_command_class(app, name).create_parser("studyplatform", name)
            yield from _command(f"studyplatform {name}", parser)


def _command(name, parser):
    facts = []
    for action in parser._actions:
        if isinstance(action.choices, dict) and not action.option_strings:
            for verb, own in action.choices.items():
                yield from _command(f"{name} {verb}", own)
        elif action.help != SUPPRESS and action.dest != "help":
            for flag in action.option_strings or [action.dest.upper()]:
                facts += [flag, *(f"{flag} {choice}" for choice in action.choices or ())]
                facts += [NEEDS + flag] * action.required
    yield name, facts


def _pages(patterns=None, above="/"):
    """Admin's own pages are for people, and may move."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = above + re.sub("<.*?>", "{}", str(pattern.pattern))
        if re.match("/admin/.|/api/v1/(?!schema).", route):
            continue
        if hasattr(pattern, "url_patterns"):
            yield from _pages(pattern.url_patterns, route)
        else:
            yield route, []


def _api():
    schema = json.loads(schema_as_json())
    for route, operations in schema["paths"].items():
        for method, operation in operations.items():
            asked = [one for one in operation.get("parameters", ()) if one["in"] == "query"]
            facts = [f"?{one['name']}" for one in asked]
            facts += [NEEDS + one["name"] for one in asked if one.get("required")]
            for body in operation.get("requestBody", {}).get("content", {}).values():
                fields = _resolved(schema, body["schema"])
                facts += [f"takes {name}" for name in fields.get("properties", ())]
                facts += [NEEDS + name for name in fields.get("required", ())]
            for status, answer in operation["responses"].items():
                for body in answer.get("content", {}).values() if status.startswith("2") else ():
                    facts += [f"gives {name}" for name in _fields(schema, body["schema"])]
            yield f"{method.upper()} {re.sub('{.*?}', '{}', route)}", sorted(set(facts))


def _fields(schema, part):
    """With those of the rows, for a page of a list."""
    fields = _resolved(schema, part).get("properties", {})
    yield from fields
    if "results" in fields:
        yield from (f"results.{name}" for name in _fields(schema, fields["results"]["items"]))


def _resolved(schema, part):
    return schema["components"]["schemas"].get(part.get("$ref", "").rpartition("/")[2], part)

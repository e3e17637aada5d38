"""The API's routes for explanation runs, which `settings.API_ROUTES` adds to the platform's."""

import json
from base64 import b64decode
from typing import Any

from django import forms
from django.core.files.base import ContentFile
from django.utils.datastructures import MultiValueDict
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from explainers.app.catalogue import usable_agents, usable_generators
from explainers.app.forms import RecipeForm
from explainers.app.methods import METHODS
from explainers.app.models import Agent, Run
from explainers.app.options import Option, Options
from explainers.app.recipes import recipes_for
from explainers.app.starting import start_recipe
from explainers.core.registry import broken_methods
from studyplatform.api.bodies import Asked, read_fields
from studyplatform.api.jobs import JobSerializer
from studyplatform.api.resource import Resource


class AgentSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(help_text="A shipped agent's name, or the number of your team's.")
    title = serializers.CharField()
    task = serializers.CharField()
    sees = serializers.ChoiceField(Agent.Sees.values)
    abilities = serializers.ListField(help_text="What it offers of the methods' `needs`.")


class GeneratorSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(help_text="A run's option `generator`.")
    title = serializers.CharField()
    method = serializers.CharField()
    agent = serializers.CharField(help_text="The `id` of the agent that it was made for.")


class OptionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    help = serializers.CharField()
    shape = serializers.SerializerMethodField(help_text="switch, choice, file, text or structure.")
    is_list = serializers.BooleanField()
    is_required = serializers.BooleanField()
    choices = serializers.SerializerMethodField()
    default = serializers.JSONField(help_text="Null if it has none.")

    def get_shape(self, option: Option) -> str:
        """Two of the command's files are not uploaded, but given as settings and as a number."""
        return {"config": "structure", "generator": "text"}.get(str(option.in_admin), option.shape)

    def get_choices(self, option: Option) -> list[Any]:
        return list(option.choices.values())


class MethodSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField(default="")
    help = serializers.CharField(default="")
    needs = serializers.ListField(default=list)
    options = OptionSerializer(many=True, default=list)
    problem = serializers.CharField(default="", help_text="Why a broken plug-in cannot be run.")


class RunRequestSerializer(Asked):
    title = serializers.CharField(default="", allow_blank=True, max_length=100)
    options = serializers.DictField(
        help_text="Those that `/methods/` lists. `agent` is required. "
        'A file is `{"name": ..., "base64": ...}`, and a folder is such a zip.'
    )

    def get_fields(self) -> Any:
        """Plug-ins are loaded now, not when the server starts."""
        method = serializers.ChoiceField([*METHODS, *broken_methods()])
        return {"method": method, **super().get_fields()}

    def validate_method(self, name: str) -> str:
        if name not in METHODS:
            raise serializers.ValidationError(broken_methods()[name])
        return name


class RunSerializer(serializers.ModelSerializer[Run]):
    method = serializers.CharField(source="recipe")
    options = serializers.DictField()
    owner: Any = serializers.StringRelatedField(allow_null=True)
    job = JobSerializer()

    class Meta:
        model = Run
        fields = ["id", "title", "method", "options", "owner", "job", "summary", "stimulus_set"]
        read_only_fields = fields


class Agents(Resource):
    @extend_schema(responses=AgentSerializer(many=True))
    def list(self, request: Request) -> Response:
        """The agents that you can explain: those shipped, and your team's finished ones."""
        agents = [
            vars(one) | {"id": key, "abilities": sorted(one.abilities)}
            for key, one in usable_agents(self.researcher).items()
        ]
        return self.answer_page(AgentSerializer, agents)


class Generators(Resource):
    @extend_schema(responses=GeneratorSerializer(many=True))
    def list(self, request: Request) -> Response:
        """Your team's finished generators, trained or uploaded, the latest first."""
        return self.answer_page(GeneratorSerializer, [*usable_generators(self.researcher).values()])


class Methods(Resource):
    @extend_schema(responses=MethodSerializer(many=True))
    def list(self, request: Request) -> Response:
        """The installed explanation methods, each with the options that a run takes."""
        methods = [
            vars(recipe) | {"options": [one for one in recipe.options.values() if one.in_admin]}
            for recipe in recipes_for(Run).values()
        ]
        broken = [{"name": name, "problem": why} for name, why in broken_methods().items()]
        return self.answer_page(MethodSerializer, methods + broken)


class Runs(Resource):
    queryset = Run.objects.select_related("job", "owner")

    @extend_schema(responses=RunSerializer(many=True))
    def list(self, request: Request) -> Response:
        """Your explanation runs, and those shared with you, the latest first."""
        return self.answer_page(RunSerializer, self.get_queryset())

    @extend_schema(request=RunRequestSerializer, responses={202: RunSerializer})
    def create(self, request: Request) -> Response:
        """Have a job explain an agent, and make a stimulus set of the explanations."""
        form = _checked_form(self.researcher, **read_fields(request, RunRequestSerializer))
        checked = form.title(), form.options(), form.uploads()
        return self.answer(RunSerializer, start_recipe(form.recipe, *checked, self.researcher), 202)

    @extend_schema(responses=RunSerializer)
    def retrieve(self, request: Request, id: int) -> Response:
        """A run, with its job and at last its stimulus set."""
        return self.answer(RunSerializer, self.get_object())


def _checked_form(researcher: Any, method: str, title: str, options: Options) -> RecipeForm:
    """Admin's own form, so that the same settings are offered and the same ones refused."""
    recipe = recipes_for(Run)[method]
    empty = RecipeForm(recipe, researcher)
    fields, offered = empty.fields, sorted(empty.fields.keys() - {"title"})
    if unknown := sorted(options.keys() - set(offered)):
        text = f"{method} has no such option, only {', '.join(offered)}."
        raise serializers.ValidationError({"options": dict.fromkeys(unknown, text)})
    if emptied := [k for k, v in options.items() if v in ("", []) and recipe.options[k].default]:
        text = "An empty value would be taken for the default. Leave it out, or give a value."
        raise serializers.ValidationError({"options": dict.fromkeys(emptied, text)})
    given = {name: one.default for name, one in recipe.options.items() if one.shape == "switch"}
    given |= {name: value for name, value in options.items() if value is not None}
    files = {
        name: _as_files(name, given.pop(name)) for name in empty.file_options() if name in given
    }
    typed = {
        name: _as_typed(recipe.options[name].as_chosen(given[name]), fields[name])
        for name in given.keys() & fields.keys()
    }
    form = RecipeForm(recipe, researcher, typed | {"title": title}, MultiValueDict(files))
    if not form.is_valid():
        errors: Any = {name: list(own) for name, own in form.errors.items()}
        raise serializers.ValidationError({"options": errors})
    return form


def _as_typed(value: Any, field: forms.Field) -> Any:
    if isinstance(field, forms.BooleanField) and not isinstance(value, bool):
        raise serializers.ValidationError({"options": f"{field.label} is true or false."})
    is_as_typed = isinstance(value, str) or isinstance(field, forms.MultipleChoiceField)
    return value if is_as_typed else json.dumps(value, ensure_ascii=False)


def _as_files(name: str, given: Any) -> Any:
    try:
        return [
            ContentFile(b64decode(file["base64"], validate=True), str(file["name"]))
            for file in (given if isinstance(given, list) else [given])
        ]
    except (KeyError, TypeError, ValueError) as error:
        text = 'Give a file as {"name": ..., "base64": ...}.'
        raise serializers.ValidationError({"options": {name: text}}) from error


router = SimpleRouter(use_regex_path=False)
router.register("agents", Agents, "agent")
router.register("generators", Generators, "generator")
router.register("methods", Methods, "method")
router.register("runs", Runs, "run")
urlpatterns = router.urls

"""What a researcher says of a new study, and what can be refused of it without a simulator."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from explainers.app.inputs import AgentInputs, DescribingInputs, FailureName, TaskName, described
from explainers.app.options import Option, Options, options_of
from explainers.core.errors import SettingError
from explainers.core.method import NEEDS, Method
from explainers.core.registry import find_method
from explainers.core.settings import SharedSettings, Situation, checked
from studyplatform.studies.definition import SLUG_PATTERN
from studyplatform.studies.models import Study

CONTROL, UNEXPLAINED = "control", "no_explanation"
"""The keys of the conditions that are no method's."""
MAX_SLUG_CHARACTERS, MAX_METHODS = 50, 10
SETTING = re.compile(r"(?:(?P<method>[\w-]+)\.)?(?P<name>[\w-]+)\s*=\s*(?P<value>.*)", re.DOTALL)


class StudyOptions(DescribingInputs, AgentInputs):
    """Each field is a flag of `study new`, and most are fields of its page in admin."""

    method: Annotated[
        list[str],
        Field(min_length=1, max_length=MAX_METHODS),
        described("each gets a condition; the first also gives the test and the control's scenes"),
    ]
    task: TaskName = None
    title: str = Field(
        "",
        max_length=200,
        pattern=r"^[^\x00-\x1f]*$",
        description="participants see it; by default it is made from the task's",
    )
    training: int = Field(
        10, ge=1, le=100, title="Training clips", description="clips that each condition watches"
    )
    testing: int = Field(
        10, ge=1, le=100, title="Test items", description="questions in the test that all share"
    )
    pre_test: bool = Field(
        False, title="Pre-test", description="give a test of other scenarios before the training"
    )
    unexplained_arm: bool = Field(
        False, description="add a condition that sees the control's scenes with no commentary"
    )
    quota: int = Field(50, ge=1, le=10**6, description="participants in each condition")
    seed: int = Field(0, ge=0, le=2**52, description="the first episode's seed")
    failure: FailureName = None
    other_agent: Annotated[str | None, described("for a method that compares two", "agent")] = None

    def methods(self) -> list[Method]:
        return [find_method(name) for name in self.method]


def check_slug(slug: str) -> None:
    if not re.fullmatch(SLUG_PATTERN, slug) or len(slug) > MAX_SLUG_CHARACTERS:
        raise SettingError(
            "slug",
            f"{slug!r} cannot be a link name. Use up to {MAX_SLUG_CHARACTERS} of a-z, digits "
            "and -, and do not start with -.",
        )
    if Study.objects.filter(slug=slug).exists():
        raise SettingError("slug", f"The link name {slug!r} is taken. Choose another.")


def check_methods(options: StudyOptions) -> None:
    """Refuse methods that are unknown, or that do not go with each other or with the options."""
    methods = options.methods()
    keys = [CONTROL, UNEXPLAINED, *(method.section for method in methods)]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise SettingError("method", f"Two conditions would be called {repeated[0]}.")
    needs = {need for method in methods for need in method.needs}
    if options.failure and "failure" not in needs:
        raise SettingError("failure", "None of these methods explains a failure, so leave it out.")
    if options.other_agent and "second agent" not in needs:
        raise SettingError("other_agent", "None of these methods takes a second agent.")
    if not options.other_agent and "second agent" in needs:
        raise SettingError("other_agent", f"One of these methods needs {NEEDS['second agent']}.")
    if options.unexplained_arm and "pixels" in methods[0].needs:
        raise SettingError(
            "unexplained_arm",
            f"With {methods[0].name} first, the control already sees the scenes with nothing "
            "added, so it is the arm without explanations.",
        )


def read_settings(lines: Sequence[str], methods: Sequence[Method]) -> dict[str, Options]:
    """Each method's own settings, from lines such as `acter.horizon=4`.

    A line that names no method is for all those that have such a setting.
    """
    given: dict[str, Options] = {method.name: {} for method in methods}
    for line in lines:
        if not (found := SETTING.fullmatch(line.strip())):
            raise SettingError("set", f"{line!r} is not NAME=VALUE or METHOD.NAME=VALUE.")
        name = found["name"].replace("-", "_")
        meant = [method for method in methods if found["method"] in (None, method.name)]
        if not meant:
            raise SettingError("set", f"{found['method']} is not among the study's methods.")
        if not (takers := [method for method in meant if name in own_options(method)]):
            known = "; ".join(f"{m.name} has {', '.join(own_options(m)) or 'none'}" for m in meant)
            raise SettingError("set", f"There is no setting {name!r} to give here: {known}.")
        for method in takers:
            given[method.name][name] = own_options(method)[name].parse(found["value"])
    return given


def own_options(method: Method) -> dict[str, Option]:
    """A method's settings apart from those that the study decides."""
    options = options_of(method.settings)
    return {name: one for name, one in options.items() if name not in SharedSettings.model_fields}


def settings_for(options: StudyOptions, method: Method, own: Mapping[str, Any]) -> Options:
    """The settings of a method's run, starting from those that its form in admin starts from.

    Only a test needs answer keys, so a later method that does not choose groups itself simply
    gives its best scenarios. A switch such as `with_scene` has a method show another's
    explanations of the same scenes, and is on just when that other is in the study.
    """
    offered = own_options(method)
    usual = {k: v for k, v in (method.first or {}).items() if k in offered and v is not None}
    if method.name == options.method[0]:
        counts = {"training": options.training, "testing": options.testing}
    else:
        counts = {"training" if method.chooses_groups else "scenarios": options.training}
    beside = {f"with_{other.section}" for other in options.methods()}
    usual |= {
        name: name in beside and method.name == options.method[0]
        for name, option in offered.items()
        if name.startswith("with_") and option.shape == "switch" and name in usual
    }
    return {**usual, **own, **counts, "seed": options.seed}


def check_settings(options: StudyOptions, given: Mapping[str, Options], task: str | None) -> None:
    for method in options.methods():
        settings = settings_for(options, method, given[method.name])
        try:
            checked(method.settings, settings, Situation(task, renders=True))
        except SettingError as error:
            field = error.setting if error.setting in SharedSettings.model_fields else "set"
            raise SettingError(field, f"{method.name}: {error}") from error

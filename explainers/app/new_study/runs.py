"""Run each method for a study, in episodes of its own, and say what each condition is shown."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from explainers.app.new_study.options import CONTROL, UNEXPLAINED, StudyOptions, settings_for
from explainers.app.new_study.staging import COMMENTARY, staged
from explainers.app.options import Options
from explainers.core.errors import ExplainerError, Interrupted
from explainers.core.method import Method
from explainers.core.outputs import MANIFEST, STIMULI
from explainers.core.scenario import PLAIN
from explainers.core.units import Progress
from explainers.running.runner import Runner, set_up
from explainers.tasks.description import description_of
from studyplatform.stimuli.models import Stimulus

Entry = dict[str, Any]
"""A scenario as a manifest has it."""
WHOLE = "action"
"""The role that shows the agent's decisions to the end, where `plain` stops to ask."""
SHARED_INPUTS = {"task", "agent", "normalizer", "description", "decision_steps", "words", "font"}


@dataclass(frozen=True)
class Arm:
    """A condition, with its training."""

    key: str
    label: str
    role: str
    scenarios: list[Entry]
    method: Method | None = None


@dataclass
class Material:
    """All that a study shows. The paths in its entries start at the study's working folder."""

    arms: list[Arm] = field(default_factory=list)
    tests: list[Entry] = field(default_factory=list)
    pre_tests: list[Entry] = field(default_factory=list)
    records: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The provenance of each run. The first is that of the test."""
    warnings: list[str] = field(default_factory=list)

    @property
    def entries(self) -> list[Entry]:
        training = {one["id"]: one for arm in self.arms for one in arm.scenarios}
        return [*training.values(), *self.pre_tests, *self.tests]


def set_up_runners(options: StudyOptions, given: Mapping[str, Options]) -> list[Runner]:
    """A runner for each method. Whatever does not fit is refused here, before any work."""
    return [
        set_up(
            staged(method) if method.name == options.method[0] else method,
            given=settings_for(options, method, given[method.name]),
            renders=True,
            env_config=options.config(),
            failure=options.failure if "failure" in method.needs else None,
            other_agent=options.other_agent if "second agent" in method.needs else None,
            **{name: getattr(options, name) for name in SHARED_INPUTS},
        )
        for method in options.methods()
    ]


def make_material(
    runners: list[Runner], options: StudyOptions, folder: Path, progress: Progress
) -> Material:
    """Do the runs in `folder`, where finished ones are kept and an interrupted one carries on."""
    lead, *others = runners
    maker = _Maker(options, folder, progress, Material())
    for runner in others:
        maker.check(runner)
    material, entries = maker.material, maker.run(lead, lead.method.name)
    scenes, material.tests = (_group(entries, name) for name in ("training", "testing"))
    _check_counts(lead, training=(scenes, options.training), test=(material.tests, options.testing))
    material.arms.append(_arm(lead.method, scenes))
    if options.pre_test:
        found = maker.run(maker.further_on(lead, training=None), "pre-test")
        material.pre_tests = _renamed(found, "pretest")
        _check_counts(lead, test=(material.pre_tests, options.testing))
    for runner in others:
        method, own = runner.method, scenes
        if not (method.role and all(method.role in one["media"] for one in scenes)):
            own = _renamed(maker.run(maker.further_on(runner), method.name), method.section)
            _check_counts(runner, training=(own, options.training))
            material.warnings.append(
                f"{method.title} chose scenes of its own, while the control's scenes and the test "
                f"are those of {lead.method.title}. A difference may be due to that choice too."
            )
        material.arms.append(_arm(method, own))
    material.arms += _controls(scenes, options, material.warnings)
    _check_tests(material)
    return material


@dataclass(frozen=True)
class _Maker:
    options: StudyOptions
    folder: Path
    progress: Progress
    material: Material

    def check(self, runner: Runner) -> None:
        """Have a later method refuse now, and not after the first has done its work."""
        runner.is_finished_in(self._out(runner, "check"))

    def further_on(self, runner: Runner, **changes: Any) -> Runner:
        """The runner, starting after the last episode that the study shows so far."""
        seed = max(map(_episode, self.material.entries)) + 1
        return replace(
            runner, settings=runner.settings.model_copy(update={**changes, "seed": seed})
        )

    def run(self, runner: Runner, name: str) -> list[Entry]:
        out = self._out(runner, name)
        path, said = out / STIMULI / MANIFEST, []
        if not (runner.is_finished_in(out) and path.exists()):
            try:
                outcome = runner.write(out, self.options.workers, self._labelled(name))
            except Interrupted:
                raise
            except ExplainerError as error:
                raise ExplainerError(f"{name}: {error}\n{_how_to_set(runner.method)}") from error
            said = [*outcome.warnings, *outcome.notes]
            self.material.warnings += outcome.warnings
        if not path.exists():
            raise ExplainerError("\n".join([f"{name} made no clips.", *said]))
        manifest = json.loads(path.read_bytes())
        self.material.records[name] = manifest["provenance"]
        return [_moved(entry, f"{out.name}/{STIMULI}") for entry in manifest["scenarios"]]

    def _out(self, runner: Runner, name: str) -> Path:
        """Other options get another folder, so a second try never meets the first one's work."""
        inputs = self.options.model_dump(include={*SHARED_INPUTS, "failure", "other_agent"})
        about = description_of(runner.task).model_dump()
        method = runner.method.name, runner.settings.model_dump()
        deciding = [inputs, about, self.options.config(), method, runner.agent.digest()]
        digest = hashlib.sha256(json.dumps(deciding, default=str).encode()).hexdigest()
        return self.folder / f"{name}-{digest[:12]}"

    def _labelled(self, name: str) -> Progress:
        return lambda items, step, total: self.progress(items, f"{name}: {step}", total)


def _arm(method: Method, scenarios: list[Entry]) -> Arm:
    own = (role for role in scenarios[0]["media"] if role not in (PLAIN, WHOLE, COMMENTARY))
    role = method.role or next(own, None)
    if role is None or not all(role in one["media"] for one in scenarios):
        raise ExplainerError(
            f"{method.name} does not explain each of its training scenarios in one and the same "
            "role, so it cannot be a condition."
        )
    return Arm(method.section, method.title, role, scenarios, method)


def _controls(scenes: list[Entry], options: StudyOptions, warnings: list[str]) -> list[Arm]:
    """Frame stacks have no commentary, so there the control sees them with nothing added."""
    roles = set.intersection(*(set(one["media"]) for one in scenes))
    bare = WHOLE if WHOLE in roles or COMMENTARY not in roles else PLAIN
    if COMMENTARY not in roles and bare not in roles:
        raise ExplainerError(f"{options.method[0]} gives no role {bare!r} for the control to see.")
    if COMMENTARY not in roles:
        warnings += ["The control is the arm without explanations."] * options.unexplained_arm
        return [Arm(CONTROL, "Control", bare, scenes)]
    unexplained = [Arm(UNEXPLAINED, "No explanation", bare, scenes)] * options.unexplained_arm
    return [Arm(CONTROL, "Control", COMMENTARY, scenes), *unexplained]


def _check_counts(runner: Runner, **groups: tuple[list[Entry], int]) -> None:
    for name, (found, wanted) in groups.items():
        if len(found) != wanted:
            raise ExplainerError(
                f"{runner.method.name} gave {len(found)} {name} scenarios, and the study needs "
                f"{wanted}. {_how_to_set(runner.method)}"
            )


def _check_tests(material: Material) -> None:
    tests = [*material.pre_tests, *material.tests]
    if {one["key"] and "step" in one["key"] for one in tests} not in ({True}, {False}):
        raise ExplainerError("The first method's tests need answer keys, and all of one kind.")
    tested = {*map(_episode, tests)}
    for arm in material.arms:
        if shared := tested & {*map(_episode, arm.scenarios)}:
            raise ExplainerError(
                f"{arm.label} would train on episode {min(shared)}, which is a test's. "
                "A method must start from its setting `seed`, and keep its groups apart."
            )


def _how_to_set(method: Method) -> str:
    sizes = [name for name in ("episodes", "states") if name in method.settings.model_fields]
    example = f"{method.name}.{next(iter(sizes), 'NAME')}=..."
    return f"A method's own setting is given as --set {example}, or in admin under Method settings."


def _group(entries: list[Entry], name: str) -> list[Entry]:
    return [one for one in entries if one["id"].startswith(name)]


def _renamed(entries: list[Entry], stem: str) -> list[Entry]:
    return [one | {"id": f"{stem[:40]}-{n:02}"} for n, one in enumerate(entries, start=1)]


def _episode(entry: Entry) -> int:
    return entry["provenance"]["episode_seed"]


def _moved(entry: Entry, folder: str) -> Entry:
    """The entry with `folder` before the name of each of its files."""

    def moved(media: dict[str, Any]) -> dict[str, Any]:
        return media | {kind: f"{folder}/{media[kind]}" for kind in Stimulus.FILES if kind in media}

    return entry | {"media": {role: moved(media) for role, media in entry["media"].items()}}

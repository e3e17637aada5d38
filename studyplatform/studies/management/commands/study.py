from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from studyplatform.commands import PlatformCommand
from studyplatform.refusal import Refusal
from studyplatform.stimuli.importing import import_stimulus_set
from studyplatform.studies.drafts import draft_definition, find_study, save_draft
from studyplatform.studies.publishing import close_study, open_study, publish
from studyplatform.studies.yaml_format import read_definition, to_yaml


class Command(PlatformCommand):
    help = "Import, export, publish, open or close a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        load = verbs.add_parser("import", help="make a draft from a YAML definition")
        load.add_argument("file", type=Path)
        load.add_argument("--stimuli", type=Path, help="a stimulus set: a folder or a zip")
        load.add_argument("--replace", action="store_true", help="overwrite the study's draft")
        dump = verbs.add_parser("export", help="write the draft, or a version, as YAML")
        dump.add_argument("slug")
        dump.add_argument("--out", type=Path, help="a file; by default, standard output")
        dump.add_argument("--version", dest="number", type=int, help="a published version")
        for verb, text in {
            "publish": "check the draft and freeze it as a version",
            "open": "let participants in",
            "close": "let nobody new in",
        }.items():
            verbs.add_parser(verb, help=text).add_argument("slug")

    def handle(self, *, verb: str, **options: Any) -> str:
        return getattr(self, f"_{verb}")(**options)

    def _import(self, *, file: Path, stimuli: Path | None, replace: bool, **_: Any) -> str:
        definition = read_definition(file)
        stimulus_set = import_stimulus_set(stimuli) if stimuli else None
        study = save_draft(definition, stimulus_set, replace=replace)
        return f"Imported the draft of {study.slug}. Publish it to use it."

    def _export(self, *, slug: str, out: Path | None, number: int | None, **_: Any) -> str:
        study = find_study(slug)
        if number is None:
            definition = draft_definition(study)
        elif version := study.versions.filter(number=number).first():
            definition = version.definition
        else:
            raise Refusal(f"The study {slug!r} has no version {number}.")
        if out is None:
            return to_yaml(definition)
        out.write_text(to_yaml(definition), encoding="utf-8")
        return f"Wrote {out}."

    def _publish(self, *, slug: str, **_: Any) -> str:
        return f"Version {publish(find_study(slug)).number} of {slug} is published."

    def _open(self, *, slug: str, **_: Any) -> str:
        open_study(find_study(slug))
        return f"{slug} is open at /s/{slug}/."

    def _close(self, *, slug: str, **_: Any) -> str:
        close_study(find_study(slug))
        return f"{slug} is closed. Participants who have begun can finish."

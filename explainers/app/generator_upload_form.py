"""The form for uploading a generator."""

from typing import Any

from django import forms

from explainers.app.catalogue import usable_agents
from explainers.app.option_fields import FilesField, title_field
from explainers.app.recipes import TRAINING
from studyplatform.stimuli.limits import MAX_FILE_BYTES, MB

MAX_FILES = 10


class GeneratorUploadForm(forms.Form):
    title = title_field()
    agent = forms.ChoiceField(help_text="The one that it was trained for. Add it first.")
    file = FilesField(
        label="Files",
        help_text="generator.json and weights.safetensors from the folder that training wrote, or "
        f"a zip of that folder. Up to {MAX_FILE_BYTES // MB} MB.",
    )

    def __init__(self, user: Any, *data: Any, **details: Any) -> None:
        super().__init__(*data, **details)
        agents, fits = usable_agents(user).items(), TRAINING["generator"].fits
        field: Any = self.fields["agent"]
        field.choices = [
            (k, f"{one.title} ({one.task})") for k, one in agents if fits(one.abilities)
        ]
        limits = {"data-max-bytes": MAX_FILE_BYTES, "data-max-files": MAX_FILES}
        self.fields["file"].widget.attrs |= limits

    def first_fields(self) -> list[forms.BoundField]:
        return list(self)

    def clean_file(self) -> Any:
        files = self.cleaned_data["file"]
        if len(files) > MAX_FILES or sum(file.size for file in files) > MAX_FILE_BYTES:
            raise forms.ValidationError(
                f"That is over the limit of {MAX_FILES} files and {MAX_FILE_BYTES // MB} MB. "
                "Only generator.json and weights.safetensors are needed."
            )
        return files

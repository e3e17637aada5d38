"""The form for uploading an agent."""

from typing import Any

from django import forms

from explainers.app.option_fields import ReadField, env_config_field, read_task, title_field
from studyplatform.stimuli.limits import MAX_FILE_BYTES, MB


def _check_size(file: Any) -> None:
    if file.size > MAX_FILE_BYTES:
        raise forms.ValidationError(f"{file.name} is over the limit of {MAX_FILE_BYTES // MB} MB.")


def _file_field(**details: Any) -> forms.FileField:
    widget = forms.FileInput({"data-max-bytes": MAX_FILE_BYTES})
    return forms.FileField(widget=widget, validators=[_check_size], **details)


class AgentUploadForm(forms.Form):
    title = title_field()
    file = _file_field(
        help_text="A Stable-Baselines3 zip, an .onnx policy, an .npy Q-table, or a zip of an "
        "RL Zoo run folder or of the folder that training wrote."
    )
    task = ReadField(
        read_task,
        required=False,
        help_text="highway, farm, a pixel task or a Gymnasium id. A folder knows its own.",
    )
    env_config = env_config_field(
        help_text="Those that it was trained with, as YAML or JSON, such as lanes_count: 4",
    )
    normalizer = _file_field(
        required=False, help_text="If it was trained under VecNormalize: the statistics' .pkl file."
    )
    not_normalized = forms.BooleanField(
        label="Not normalised",
        required=False,
        help_text="Tick if statistics are asked for, but it saw raw observations.",
    )

    def first_fields(self) -> list[forms.BoundField]:
        return list(self)

    def clean(self) -> None:
        if self.cleaned_data.get("normalizer") and self.cleaned_data.get("not_normalized"):
            self.add_error("not_normalized", "Give a normalizer or tick this, but not both.")

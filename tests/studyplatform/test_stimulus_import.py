import json
import shutil
from pathlib import Path

import pytest

from studyplatform.refusal import Refusal
from studyplatform.stimuli.exporting import export_stimulus_set
from studyplatform.stimuli.importing import import_stimulus_set
from studyplatform.stimuli.models import Media, StimulusSet
from tests.studyplatform import footage, sample

pytestmark = pytest.mark.django_db
CLIP = "secret-shown-plain.mp4"


@pytest.fixture
def folder(stimulus_folder, tmp_path):
    return shutil.copytree(stimulus_folder, tmp_path / "set")


def change_first_scenario(folder, change):
    manifest = sample.manifest()
    change(manifest["scenarios"][0])
    (folder / "manifest.json").write_text(json.dumps(manifest))


def zipped(folder):
    return Path(shutil.make_archive(str(folder), "zip", folder.parent, folder.name))


def refused(path):
    with pytest.raises(Refusal) as refusal:
        import_stimulus_set(path)
    assert not StimulusSet.objects.exists()
    return str(refusal.value)


def test_a_folder_becomes_scenarios_with_keys_and_stored_media(folder):
    scenario = import_stimulus_set(folder).scenarios.get(name="secret-shown")
    stimulus = scenario.stimuli.get(role="plain")
    assert scenario.answer_key == {"step": 2, "actions": ["secret_left", "secret_right"]}
    assert (stimulus.width, stimulus.height, stimulus.duration_ms) == (32, 16, 1000)
    assert stimulus.video.path.read_bytes() == (folder / CLIP).read_bytes()
    assert Media.objects.count() == 11  # Nine clips, and two stills that they all share.


def test_the_same_content_is_the_same_set_and_other_content_is_not(folder):
    first = import_stimulus_set(folder)
    assert import_stimulus_set(zipped(folder)) == first
    sample.write_clip(folder / CLIP, shade=255)
    assert import_stimulus_set(folder) != first


def test_a_set_that_was_converted_and_exported_comes_back_with_its_digest(folder, tmp_path):
    (folder / CLIP).write_bytes(footage.clip("webm", "libvpx", size=(65, 33)))
    (folder / "secret-still.png").write_bytes(footage.picture("BMP", size=(32, 16)))
    change_first_scenario(folder, lambda s: s.update(provenance={"far": 1e22, "nil": -0.0}))
    first = import_stimulus_set(folder)
    assert first.scenarios.first().stimuli.first().width == 66
    export_stimulus_set(StimulusSet.objects.get(), tmp_path / "exported")
    assert import_stimulus_set(tmp_path / "exported").digest == first.digest


def test_a_key_with_several_fixes_needs_version_2_and_comes_back_as_that(folder, tmp_path):
    def version_exported(stimulus_set, name):
        export_stimulus_set(stimulus_set, tmp_path / name)
        assert import_stimulus_set(tmp_path / name).digest == stimulus_set.digest
        return json.loads((tmp_path / name / "manifest.json").read_text())["format_version"]

    manifest = sample.manifest()
    manifest["scenarios"][0]["key"]["others"] = [{"step": 3, "action": "secret_stop"}]
    single = shutil.copytree(folder, tmp_path / "single")
    (folder / "manifest.json").write_text(json.dumps(manifest))
    assert "needs format_version 2" in refused(folder)
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format_version": 2}))
    several = import_stimulus_set(folder)
    fixes = [(2, "secret_left"), (2, "secret_right"), (3, "secret_stop")]
    assert several.scenarios.first().answers == fixes
    assert version_exported(several, "a") == 2
    assert version_exported(import_stimulus_set(single), "b") == 1


def test_exported_files_keep_apart_on_any_system(folder, tmp_path):
    manifest, names = sample.manifest(), ["a", "A", "a.", "con"]
    first = manifest["scenarios"][0]
    roles = dict.fromkeys(names, first["media"]["plain"])
    manifest["scenarios"] = [first | {"id": name, "media": roles} for name in names]
    (folder / "manifest.json").write_text(json.dumps(manifest))
    export_stimulus_set(import_stimulus_set(folder), tmp_path / "exported")
    clips = [path.parts[-2:] for path in (tmp_path / "exported").rglob("*.mp4")]
    assert len({"/".join(parts).lower() for parts in clips}) == len(names) ** 2
    parts = {part for pair in clips for part in pair}
    assert not [one for one in parts if one.endswith(".") or one.split(".")[0] == "con"]


def test_a_measurement_that_is_not_a_number_is_stored_as_unknown(folder):
    change_first_scenario(folder, lambda s: s.update(provenance={"certainty": float("nan")}))
    assert import_stimulus_set(folder).scenarios.first().provenance == {"certainty": None}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda clip: clip.unlink(), "is missing"),
        (lambda clip: clip.write_text("not a video"), "is not an MP4"),
        (lambda clip: clip.write_bytes(clip.read_bytes()[:-60]), "is cut short"),
    ],
)
def test_a_clip_that_browsers_could_not_play_is_named(folder, damage, message):
    damage(folder / CLIP)
    assert refused(folder).startswith(f"{CLIP} {message}")


def test_a_still_must_be_a_picture(folder):
    (folder / "secret-still.png").write_text("<svg></svg>")
    assert refused(folder).startswith("secret-still.png is not a PNG")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s["key"].update(step=4), "is step 4 of 3"),
        (lambda s: s["key"].update(step=0), "key > step"),
        (lambda s: s["key"].update(actions=["fly"]), "0: fly is not among the actions"),
        (lambda s: s["key"].update(actions=["secret_stop"]), "was taken anyway"),
        (lambda s: s["key"].update(others=[{"step": 4, "action": "secret_go"}]), "step 4 of 3"),
        (lambda s: s["key"].update(others=[{"step": 1, "action": "secret_go"}]), "taken anyway"),
        (lambda s: s["key"].update(others=[{"step": 1, "action": "fly"}]), "fly is not among"),
        (
            lambda s: s["key"].update(step=None, others=[{"step": 1, "action": "secret_left"}]),
            "has others, and so needs a step",
        ),
        (lambda s: s["actions"].append(s["actions"][0]), "have the same key"),
        (lambda s: s.update(id="secret-test-1"), "two scenarios have the same id"),
        (lambda s: s["media"]["plain"].update(text="a\0b"), "holds a NUL"),
        (lambda s: s["media"]["plain"].pop("text"), "plain > text"),
        (lambda s: s["media"]["plain"].update(marks_ms=[0, 1]), "one per step"),
        (lambda s: s["media"]["plain"].update(marks_ms=[0, 1, 2, 5000]), "before its last mark"),
    ],
)
def test_an_inconsistent_manifest_is_refused(folder, change, message):
    change_first_scenario(folder, change)
    assert message in refused(folder)


def test_a_manifest_that_is_not_json_is_refused_with_its_line(folder):
    (folder / "manifest.json").write_text('{\n"title": }')
    assert "not valid JSON: Expecting value: line 2" in refused(folder)


@pytest.mark.parametrize("name", ["../outside.mp4", "..\\outside.mp4", "{tmp}/outside.mp4", "link"])
def test_nothing_outside_the_folder_is_read(folder, tmp_path, name):
    shutil.copy(folder / CLIP, tmp_path / "outside.mp4")
    (folder / "link").symlink_to(tmp_path / "outside.mp4")
    video = name.format(tmp=tmp_path)
    change_first_scenario(folder, lambda s: s["media"]["plain"].update(video=video))
    assert "lies outside the stimulus set" in refused(folder)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[: len(content) // 2], "is a damaged zip"),
        (lambda content: content.replace(b"PK\x01\x02", b"PK??"), "is a damaged zip"),
        (lambda content: content.replace(b"PK\x03\x04", b"PK??"), "cannot be read"),
    ],
)
def test_a_damaged_zip_is_refused(folder, damage, message):
    archive = zipped(folder)
    archive.write_bytes(damage(archive.read_bytes()))
    assert message in refused(archive)

"""Every clip that we encode is BT.709 and says so, so that all browsers show the same colours."""

import io

import av
import numpy as np
import pytest
from PIL import Image

from explainers.rendering.video import write_video
from studyplatform.stimuli.clips import playable_clip

GREEN = (30, 200, 60)  # BT.601 taken for BT.709 would make it (17, 175, 56).
RED_SHARE, BLUE_SHARE = 0.2126, 0.0722
CARD = Image.new("RGB", (64, 32), GREEN)


def tags_and_colour(mp4):
    """The last frame's first pixel, by the standard's own formula and not by ffmpeg's."""
    with av.open(io.BytesIO(mp4)) as clip:
        *_, frame = clip.decode(video=0)
        codec = clip.streams.video[0].codec_context
        tags = codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range
    y, blue, red = (bytes(plane)[0] for plane in frame.planes)
    y = (y - 16) / 219
    red = y + 2 * (1 - RED_SHARE) * (red - 128) / 224
    blue = y + 2 * (1 - BLUE_SHARE) * (blue - 128) / 224
    green = (y - RED_SHARE * red - BLUE_SHARE * blue) / (1 - RED_SHARE - BLUE_SHARE)
    return tags, 255 * np.array([red, green, blue])


def assert_right(mp4):
    tags, colour = tags_and_colour(mp4)
    assert tags == (1, 1, 1, 1)
    assert colour == pytest.approx(GREEN, abs=4)


def test_a_generated_clip_keeps_its_colour_also_when_it_is_made_longer(tmp_path):
    write_video(first := tmp_path / "first.mp4", [(CARD, 3)], 5)
    with av.open(first) as clip:
        write_video(longer := tmp_path / "longer.mp4", [(f, 4) for f in clip.decode(video=0)], 20)
    for path, frames in ((first, 3), (longer, 12)):
        assert_right(content := path.read_bytes())
        assert playable_clip(path.name, content) is content
        with av.open(path) as clip:
            assert (clip.streams.video[0].frames, clip.duration) == (frames, 600_000)


@pytest.mark.parametrize(
    ("codec", "pixels", "matrix", "tags"),
    [
        ("libx264", "yuv420p", "ITU601", {}),
        ("libx264", "yuv420p", "ITU601", {"colorspace": 6}),
        ("libx264", "yuv420p", "ITU709", {"colorspace": 1}),
        ("libvpx-vp9", "yuv420p", "ITU709", {"colorspace": 1, "color_range": 2}),
        ("ffv1", "bgr0", None, {}),
    ],
)
def test_a_converted_upload_keeps_its_colour(codec, pixels, matrix, tags):
    frame = av.VideoFrame.from_image(CARD).reformat(
        format=pixels, dst_colorspace=matrix, dst_color_range=tags.get("color_range", 1)
    )
    with av.open(file := io.BytesIO(), "w", "matroska") as target:
        stream = target.add_stream(codec, 10)
        stream.width, stream.height, stream.pix_fmt = *CARD.size, pixels
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        target.mux([*stream.encode(frame), *stream.encode()])
    assert_right(playable_clip("clip", file.getvalue()))

"""Encode pictures as an MP4 that every browser plays."""

import gc
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import imageio.v3 as iio
import numpy as np
from imageio.plugins.pyav import PyAVPlugin
from PIL import Image

# The index comes first, so playback starts before the download ends.
CONTAINER_OPTIONS = {"movflags": "+faststart"}
ENCODER_OPTIONS = {
    # Flat drawings that move by whole pixels gain little from a slower search.
    "preset": "ultrafast",
    "x264-params": "cabac=1:deblock=1:8x8dct=1",
    "crf": "27",
    "threads": "1",  # Clips are encoded side by side.
}


def write_video(path: Path, pictures: Iterable[tuple[Image.Image, int]], fps: int) -> None:
    """`pictures` pairs each picture, of even width and height, with its number of frames."""
    gc.freeze()  # imageio collects garbage on closing, and would walk every loaded library.
    try:
        _encode(path, pictures, fps)
    finally:
        gc.unfreeze()


def _encode(path: Path, pictures: Iterable[tuple[Image.Image, int]], fps: int) -> None:
    with iio.imopen(path, "w", plugin=PyAVPlugin, container_options=CONTAINER_OPTIONS) as video:
        video.init_video_stream("libx264", fps=fps, pixel_format="yuv420p")
        stream: Any = video._video_stream  # imageio has no argument for the encoder's options.
        stream.options = dict(ENCODER_OPTIONS)
        for picture, repeats in pictures:
            pixels = np.asarray(picture)
            for _ in range(repeats):
                video.write_frame(pixels)

"""Where torch computes."""

import ctypes
import platform
from contextlib import AbstractContextManager
from typing import Any

import torch

from explainers.core.errors import ExplainerError


def choose_device(name: str) -> torch.device:
    """`auto` is the first of CUDA, MPS and the CPU that is present. A named one must be present."""
    present = ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()
    present += ["cpu", *(f"cuda:{i}" for i in range(torch.cuda.device_count()))]
    if name != "auto" and name not in present:
        raise ExplainerError(f"There is no device {name!r} here, only: {', '.join(present)}.")
    _keep_freed_memory()
    return torch.device(present[0] if name == "auto" else name)


def mixed_precision(device: torch.device) -> AbstractContextManager[Any]:
    """bfloat16 on a GPU that has it. Its range is float32's, so losses need no scaling."""
    match device.type:
        case "cuda":
            able = torch.cuda.is_bf16_supported(including_emulation=False)
        case "mps":
            able = torch.backends.mps.is_macos_or_newer(14, 0)
        case _:
            able = False
    # A cast that was cached under no_grad would pass no gradient to its weight later.
    return torch.autocast(device.type, torch.bfloat16, enabled=able, cache_enabled=False)


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system when it is freed, and the next one has to
    be faulted in page by page. For small networks that takes longer than the arithmetic."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)

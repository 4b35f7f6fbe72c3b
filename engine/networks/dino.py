"""A frozen DINOv2-small (Oquab et al., 2024), through the optional package timm."""

from functools import cache
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, normalize

from engine.errors import FewsightError
from engine.progress import Progress, silent

MODEL = "timm/vit_small_patch14_dinov2.lvd142m"
INSTALL = "pip install timm"  # works whether Fewsight came from a checkout or a wheel
SIDE = 168  # 12 patches each way: a tenth of the cost of its native 518
WIDTH = 384
BATCH = 16
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def installed() -> bool:
    """Tell whether timm is installed, without importing it."""
    return find_spec("timm") is not None


@cache
def _network() -> nn.Module:
    """Load DINOv2 once. The first use downloads 88 MB into Hugging Face's cache."""
    if not installed():
        raise FewsightError(f"DINOv2 needs an optional package: {INSTALL}")
    import timm

    try:
        network = timm.create_model(f"hf-hub:{MODEL}", pretrained=True, img_size=SIDE)
    except OSError as error:
        raise FewsightError(f"Could not download {MODEL}: {error}") from error
    return network.eval()


@torch.no_grad()
def embed(images: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """Return unit-length features [images, 384] of uint8 photos [images, height, width, 3]."""
    parts: list[Tensor] = []
    for first in range(0, len(images), BATCH):
        batch = torch.tensor(images[first : first + BATCH]) / 255
        batch = ((batch - torch.tensor(MEAN)) / torch.tensor(STD)).permute(0, 3, 1, 2)
        parts.append(normalize(_network()(interpolate(batch, SIDE, mode="bicubic")), dim=-1))
        progress(first + len(batch), len(images), "Reading with DINOv2")
    return torch.cat(parts).numpy()

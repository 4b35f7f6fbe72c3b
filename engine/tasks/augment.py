"""Data augmentation: an independent random distortion of each image, in a few batched operations.

Images go in and come out as uint8 [images, height, width, channels].
"""

import torch
from torch import Tensor
from torch.nn import functional

SLANT = 0.2  # the most that an entry of a drawing's linear map strays from the identity's
SHIFT = 0.15  # in half-widths of the image, like the wobble
WOBBLE = 0.1
SMALLEST_CROP = 0.6  # of a photo's side
COLOUR = 0.4  # the most that brightness, contrast and saturation change


def rewritten(images: Tensor, generator: torch.Generator) -> Tensor:
    """Distort drawings like another writer's hand, by a random affine map and a smooth warp."""
    count, side = images.shape[:2]
    linear = torch.eye(2, device=images.device) + _jitter(SLANT, (count, 2, 2), generator)
    knots = _jitter(WOBBLE, (count, 2, 4, 4), generator)
    wobble = functional.interpolate(knots, side, mode="bilinear").permute(0, 2, 3, 1)
    grid = _grid(side, linear, _jitter(SHIFT, (count, 2), generator)) + wobble
    # Bilinear sampling would blur thin strokes, which test drawings never are.
    ink = functional.grid_sample(_planes(images), grid, "bicubic", align_corners=False)
    return _pixels(ink * (255 / ink.amax((1, 2, 3), keepdim=True).clamp_min(1)))


def reshot(images: Tensor, generator: torch.Generator) -> Tensor:
    """Augment photos with a random crop, a mirror flip half of the time, and colour jitter."""
    count, side = images.shape[:2]
    size, mirror = torch.rand(2, count, 1, generator=generator, device=images.device)
    crop = (SMALLEST_CROP + (1.1 - SMALLEST_CROP) * size) * (
        1 + _jitter(0.1, (count, 2), generator)
    )
    shift = ((1 - crop).abs() + 0.1) * _jitter(1, (count, 2), generator)
    crop[:, :1] *= 1 - 2 * mirror.round()
    grid = _grid(side, crop.diag_embed(), shift)
    photo = functional.grid_sample(_planes(images), grid, "bilinear", "reflection", False)
    brightness, contrast, saturation = 1 + _jitter(COLOUR, (3, count, 1, 1, 1), generator)
    grey = photo.mean(1, keepdim=True)
    photo = grey.mean((2, 3), keepdim=True).lerp(grey.lerp(photo, saturation), contrast)
    return _pixels(photo * brightness)


def _jitter(most: float, size: tuple[int, ...], generator: torch.Generator) -> Tensor:
    return torch.empty(size, device=generator.device).uniform_(-most, most, generator=generator)


def _grid(side: int, linear: Tensor, shift: Tensor) -> Tensor:
    """Return where each output pixel is read from, as a grid for `grid_sample`.

    Broadcasting is faster than the thin matrix products in `affine_grid`.
    """
    centres = torch.linspace(1 / side - 1, 1 - 1 / side, side, device=shift.device)[:, None]
    across = centres * linear[:, None, :, 0] + shift[:, None]
    down = centres * linear[:, None, :, 1]
    return across[:, None] + down[:, :, None]


def _planes(images: Tensor) -> Tensor:
    return images.permute(0, 3, 1, 2).float()


def _pixels(planes: Tensor) -> Tensor:
    return planes.clamp(0, 255).round().byte().permute(0, 2, 3, 1).contiguous()

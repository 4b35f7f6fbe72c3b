"""The one preparation that every image gets, at import and at prediction."""

import os
from collections.abc import Iterable
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from engine.data.catalogue import DataSet, data_set
from engine.errors import FewsightError

MAX_PIXELS = 64_000_000
SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp"})
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")

Picture = Image.Image | np.ndarray | str | os.PathLike[str] | IO[bytes]


def prepare(images: Iterable[Picture], name: str) -> np.ndarray:
    """Make images look like those of the data set `name`: uint8 [images, height, width, channels].

    Takes PIL images, paths, open files and uint8 arrays. A prepared image comes back unchanged.
    """
    if isinstance(images, Image.Image | str | os.PathLike):
        raise FewsightError("Give a list of images, even when there is only one.")
    wanted = data_set(name)
    if isinstance(images, np.ndarray) and _are_prepared(images, wanted):
        return images.copy()
    prepared = [
        prepare_one(image, wanted, _describe(image, index)) for index, image in enumerate(images)
    ]
    return np.array(prepared, dtype=np.uint8).reshape(-1, *wanted.shape)


def _are_prepared(images: np.ndarray, wanted: DataSet) -> bool:
    """Tell whether `images` are already prepared, as those of sampled episodes are.

    Preparing them again would cost more than running the network does.
    """
    if images.dtype != np.uint8 or images.shape[1:] != wanted.shape:
        return False
    if wanted.channels != 1:
        return True
    black_paper = 2 * np.count_nonzero(images, (1, 2, 3)) < wanted.side**2
    return bool((black_paper & (images.max((1, 2, 3)) == 255)).all())


def prepare_one(picture: Picture, wanted: DataSet, description: str) -> np.ndarray:
    """Prepare one image, which error messages call `description`."""
    try:
        image = _eight_bit(_load(picture))
    except Image.UnidentifiedImageError:
        formats = ", ".join(_FORMATS)
        raise FewsightError(f"{description} is not an image in any of: {formats}.") from None
    except (OSError, ValueError, TypeError, SyntaxError, Image.DecompressionBombError) as error:
        raise FewsightError(f"Cannot read {description}: {error}.") from error
    if wanted.channels == 1:
        return _drawing(image, wanted.side)[..., None]
    # Photos are squashed rather than cropped, as miniImageNet's were.
    return np.asarray(_resize(_flatten(image, "white").convert("RGB"), wanted.side))


def _describe(picture: Picture, index: int) -> str:
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else f"image {index + 1}"


def _load(picture: Picture) -> Image.Image:
    if isinstance(picture, np.ndarray):
        if picture.dtype != np.uint8 or picture.ndim not in (2, 3):
            raise TypeError("an array must be uint8, [height, width] or [height, width, channels]")
        picture = Image.fromarray(picture[..., 0] if picture.shape[2:] == (1,) else picture)
    if isinstance(picture, Image.Image):
        return _upright(picture)
    if not isinstance(picture, str | os.PathLike) and not hasattr(picture, "read"):
        raise TypeError(f"expected a PIL image or a path, not {type(picture).__name__}")
    with Image.open(picture, formats=_FORMATS) as image:
        return _upright(image)


def _upright(image: Image.Image) -> Image.Image:
    if not 0 < image.width * image.height <= MAX_PIXELS:
        raise ValueError(
            f"it is {image.width} x {image.height}, and the limit is 1 to {MAX_PIXELS:,} pixels"
        )
    return ImageOps.exif_transpose(image)


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale a deeper image to 8 bits by its brightest pixel, as Pillow would clip it to white."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, dtype=np.float32)).clip(min=0)
    return Image.fromarray(np.rint(values * (255 / (values.max() or 1))).astype(np.uint8))


def _flatten(image: Image.Image, colour: str) -> Image.Image:
    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, colour), image.convert("RGBA"))


def _drawing(image: Image.Image, side: int) -> np.ndarray:
    """Convert a drawing to bright ink on black at full contrast, whatever its pen and paper."""
    grey = np.asarray(_flatten(image, "white").convert("L"))
    if grey.min() > 230:  # a white pen on a transparent sheet
        on_black = np.asarray(_flatten(image, "black").convert("L"))
        grey = on_black if np.ptp(on_black) > np.ptp(grey) else grey
    paper = int(np.median(grey))
    ink = grey.astype(np.int16) - paper
    if -ink.min() > ink.max():
        ink = -ink
    sheet = Image.fromarray(ink.clip(min=0).astype(np.uint8))
    if sheet.width != sheet.height:
        sheet.thumbnail((16 * side, 16 * side))  # or padding a long strip would fill the memory
        longest = max(sheet.size)
        square = Image.new("L", (longest, longest))
        square.paste(sheet, ((longest - sheet.width) // 2, (longest - sheet.height) // 2))
        sheet = square
    small = np.asarray(_resize(sheet, side), dtype=np.float32)
    return np.rint(small * (255 / (small.max() or 1))).astype(np.uint8)


def _resize(image: Image.Image, side: int) -> Image.Image:
    if image.size == (side, side):
        return image
    # torchvision takes a second to import, which pages without images should not pay.
    from torchvision.transforms import InterpolationMode, functional

    return functional.resize(image, [side, side], InterpolationMode.LANCZOS)

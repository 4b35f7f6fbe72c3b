"""A user's images and their labels, from an archive of class folders or from loose files."""

import io
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePosixPath
from string import ascii_uppercase
from typing import NamedTuple, Self

from PIL import Image

from engine.data import invented_alphabets
from engine.data.images import SUFFIXES
from engine.errors import FewsightError
from engine.files import ZIP_ERRORS
from engine.models.encoding.folders import is_hidden

MOST_BYTES = 200_000_000
MOST_UNPACKED_BYTES = 500_000_000
MOST_IMAGES = 5000
MOST_MEMBERS = 50_000
UNLABELLED = ("unlabelled", "unlabeled", "query", "queries")


class Photo(NamedTuple):
    """Holds an image file's name and bytes, and its label if it has one."""

    name: str
    label: str | None
    content: bytes


@dataclass(frozen=True)
class ImageSet:
    """Holds a user's photos, both labelled and unlabelled."""

    photos: tuple[Photo, ...]
    skipped: int = 0  # stray files

    @classmethod
    def of(cls, photos: Iterable[Photo], skipped: int = 0) -> Self:
        """Collect photos within the size limits, sorted so that upload order changes nothing."""
        ordered = sorted(photos, key=lambda photo: (photo.label or "", photo.name))
        _check(len(ordered), sum(len(photo.content) for photo in ordered))
        return cls(tuple(ordered), skipped)

    @classmethod
    def invented(cls) -> Self:
        """Make an example set of ten invented characters, each with two unlabelled drawings."""
        photos = []
        characters = invented_alphabets(alphabets=1, characters=10, examples=10).images
        for letter, drawings in zip(ascii_uppercase, characters, strict=False):
            for index, pixels in enumerate(drawings):
                Image.fromarray(255 - pixels[..., 0]).save(content := io.BytesIO(), "PNG")
                label = letter if index >= 2 else None
                photos.append(Photo(f"{letter}{index}.png", label, content.getvalue()))
        return cls.of(photos)

    @classmethod
    def unzipped(cls, content: bytes) -> Self:
        """Read a zip archive in memory, labelling each image by the folder that it lies in."""
        if len(content) > MOST_BYTES:
            raise FewsightError(f"The archive is over the limit of {MOST_BYTES // 10**6} MB.")
        try:
            archive = zipfile.ZipFile(io.BytesIO(content))
            files = [member for member in archive.infolist() if not member.is_dir()]
            if len(files) > MOST_MEMBERS:
                raise FewsightError(f"The archive has over {MOST_MEMBERS:,} files, the limit.")
            images = {
                member: path
                for member in files
                if (path := _path(member)).suffix.lower() in SUFFIXES
                and not any(map(is_hidden, path.parts))
            }
            # zipfile reads no more than a member's stated size, so this bounds the memory.
            _check(len(images), sum(member.file_size for member in images))
            levels = zip(*(path.parent.parts for path in images.values()), strict=False)
            top = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
            photos = [
                Photo(str(path), _label(path.parent.parts[top:]), archive.read(member))
                for member, path in images.items()
            ]
        except (*ZIP_ERRORS, OSError) as error:
            raise FewsightError(f"The archive is damaged, locked or no zip ({error}).") from None
        if not photos:
            raise FewsightError(f"The archive holds no images ({', '.join(sorted(SUFFIXES))}).")
        return cls.of(photos, len(files) - len(photos))

    @classmethod
    def joined(cls, archives: Iterable[tuple[bytes, str | None]]) -> Self:
        """Read several zip archives, each with a label for all its images.

        The label "" leaves them unlabelled, and None leaves the labelling to the archive's folders.
        """
        photos: list[Photo] = []
        skipped = 0
        for content, label in archives:
            part = cls.unzipped(content)
            photos += [p if label is None else p._replace(label=label or None) for p in part.photos]
            skipped += part.skipped
        return cls.of(photos, skipped)

    def zipped(self) -> bytes:
        """Return a zip archive with a folder for each label, the same bytes for the same photos."""
        content = io.BytesIO()
        # Loose files from different folders may share a name, and a zip can hold them all.
        with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(content, "w") as archive:
            for photo in self.photos:
                path = f"{photo.label}/{photo.name}" if photo.label else photo.name
                archive.writestr(zipfile.ZipInfo(path), photo.content)
        return content.getvalue()

    @property
    def classes(self) -> Counter[str]:
        """The number of photos with each label."""
        return Counter(photo.label for photo in self.photos if photo.label)


def _path(member: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(member.filename.replace("\\", "/"))


def _label(folders: tuple[str, ...]) -> str | None:
    """Return an image's label, given its folders below those that all images share.

    An image that lies beside the class folders, or under a folder named in UNLABELLED, has none.
    """
    unlabelled = not folders or any(folder.lower() in UNLABELLED for folder in folders)
    return None if unlabelled else folders[-1]


def _check(images: int, size: int) -> None:
    if images > MOST_IMAGES:
        raise FewsightError(f"That is {images:,} images; the limit is {MOST_IMAGES:,}.")
    if size > MOST_UNPACKED_BYTES:
        raise FewsightError(f"The images exceed the limit of {MOST_UNPACKED_BYTES // 10**6} MB.")

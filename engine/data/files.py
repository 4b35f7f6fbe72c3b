"""One view of the files in folders and archives. No member is ever unpacked to its own path."""

import io
import os
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from engine.data.images import SUFFIXES
from engine.errors import FewsightError
from engine.files import ZIP_ERRORS

MAX_MEMBER_BYTES = 1 << 30
MAX_UNPACKED_BYTES = 16 << 30  # miniImageNet at ImageNet's full resolution is under half of this
_MAX_NESTING = 2  # the archive of Omniglot's repository holds further archives
_TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_ARCHIVES = (".zip", *_TARS)
_USEFUL = (*SUFFIXES, ".csv", ".parquet", *_ARCHIVES)


@dataclass(frozen=True)
class File:
    """Is a file on disk or in an archive, whose content is read on demand."""

    path: PurePosixPath  # inside an archive: the archive's path, then the member's
    read: Callable[[], bytes]

    @property
    def is_image(self) -> bool:
        """Whether the file's suffix is that of a supported image format."""
        return self.path.suffix.lower() in SUFFIXES


class Spool:
    """Keeps contents in one temporary file, since a compressed archive is read once, in order."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch

    def keep(self, path: PurePosixPath, content: bytes) -> File:
        """Append `content` to the temporary file, and return a `File` that reads it back."""
        start = self._scratch.seek(0, io.SEEK_END)
        if start + len(content) > MAX_UNPACKED_BYTES:
            raise FewsightError(f"The archives unpack to over {MAX_UNPACKED_BYTES >> 30} GB.")
        self._scratch.write(content)
        return File(path, partial(self._read, start, len(content)))

    def _read(self, start: int, size: int) -> bytes:
        self._scratch.seek(start)
        return self._scratch.read(size)


def walk(source: Path, spool: Spool) -> Iterator[File]:
    """Yield the images, CSV and Parquet files at `source`, including those inside archives."""
    source = Path(os.path.expanduser(source))  # noqa: PTH111  (Path's own raises on "~nobody")
    if not source.exists():
        raise FewsightError(f"{source} does not exist.")
    source = source.absolute()
    for path in sorted(source.rglob("*")) if source.is_dir() else [source]:
        name = PurePosixPath(path.as_posix())
        if not _useful(name) or not path.is_file():
            continue
        if name.name.lower().endswith(_ARCHIVES):
            with path.open("rb") as archive:
                yield from _unpack(name, archive, spool, depth=1)
        else:
            yield File(name, path.read_bytes)


def _useful(path: PurePosixPath) -> bool:
    # macOS adds a hidden "._name.png" beside each file that it archives.
    return not path.name.startswith(".") and path.name.lower().endswith(_USEFUL)


def _unpack(archive: PurePosixPath, stream: IO[bytes], spool: Spool, depth: int) -> Iterator[File]:
    try:
        for name, size, read in _members(archive, stream):
            path = archive / name.replace("\\", "/").lstrip("/")
            if not _useful(path):
                continue
            if size > MAX_MEMBER_BYTES:
                raise FewsightError(f"{path} is over the limit of {MAX_MEMBER_BYTES >> 30} GB.")
            if not path.name.lower().endswith(_ARCHIVES):
                yield spool.keep(path, read())
            elif depth < _MAX_NESTING:
                yield from _unpack(path, io.BytesIO(read()), spool, depth + 1)
    except (*ZIP_ERRORS, tarfile.TarError) as error:
        reason = str(error).partition("\n")[0].rstrip(":") or "it ends too soon"
        raise FewsightError(f"{archive} is damaged, cut short or locked ({reason}).") from error


def _members(
    archive: PurePosixPath, stream: IO[bytes]
) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    """Yield the name, size and reader of each regular file in the archive."""
    if archive.name.lower().endswith(_TARS):
        with tarfile.open(fileobj=stream) as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, member.size, content.read
    else:
        with zipfile.ZipFile(stream) as zipped:
            for info in zipped.infolist():
                yield info.filename, info.file_size, partial(zipped.read, info)

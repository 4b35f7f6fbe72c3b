"""Finding a user's images."""

from pathlib import Path

from engine.data.images import SUFFIXES
from engine.errors import FewsightError


def image_files(path: Path) -> list[Path]:
    """List the file at `path`, or all the images in and below that folder, sorted.

    Hidden files in a folder are skipped.
    """
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise FewsightError(f"There is no file or folder {path}.")
    files = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and not any(map(is_hidden, file.relative_to(path).parts))
        and not file.is_dir()
    )
    if not files:
        raise FewsightError(f"{path} holds no images ({', '.join(sorted(SUFFIXES))}).")
    return files


def class_folders(path: Path) -> tuple[list[Path], list[str]]:
    """List the images under `path`, which has a folder for each class, and their folders' names."""
    layout = "The support set is a folder with one folder of images for each class."
    if not path.is_dir():
        raise FewsightError(f"{path} is not a folder. {layout}")
    files: list[Path] = []
    labels: list[str] = []
    for entry in sorted(path.glob("*")):
        if is_hidden(entry.name):
            continue
        if entry.is_dir():
            found = image_files(entry)
            files += found
            labels += [entry.name] * len(found)
        elif entry.suffix.lower() in SUFFIXES:
            raise FewsightError(f"{entry} is in no class's folder. {layout}")
    if not files:
        raise FewsightError(f"{path} holds no folders. {layout}")
    return files, labels


def is_hidden(name: str) -> bool:
    """Tell whether a name is that of a dotfile or of the metadata folder in macOS's archives."""
    return name.startswith(".") or name == "__MACOSX"

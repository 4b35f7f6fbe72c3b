"""Where the browser's scripts and style sheets are: in a folder called web beside their Python."""

from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent


@cache
def folders() -> list[Path]:
    """List the folders whose files the browser may fetch."""
    return sorted(ROOT.glob("**/web"))


@cache
def asset(name: str) -> Path:
    """Find a file such as "curves.js". No two folders have one of the same name."""
    (path,) = (folder / name for folder in folders() if (folder / name).exists())
    return path


def relative(path: Path) -> str:
    """Return the address of a file or folder below /assets."""
    return path.relative_to(ROOT).as_posix()

"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import secrets
from pathlib import Path

from engine.errors import FewsightError


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, whatever happens in between."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise FewsightError(f"Could not write {path}: {error.strerror}.") from error

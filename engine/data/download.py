"""Fetches Omniglot from its publisher."""

import hashlib
import tempfile
import urllib.request
from http.client import HTTPException
from pathlib import Path

from engine.data.importing import import_data
from engine.errors import FewsightError
from engine.progress import Progress, silent

PUBLISHER = "https://raw.githubusercontent.com/brendenlake/omniglot/master/python"
# The MD5 sums that torchvision also expects of these archives.
CHECKSUMS = {
    "images_background.zip": "68d2efa1b9178cc56df9314c21c6e718",
    "images_evaluation.zip": "6b91aef0f799c5bb55b94e3f2daec811",
}
MAX_BYTES = 32 << 20  # each archive is about 10 MB
_TIMEOUT_SECONDS = 30
_ADVICE = "Try again, or fetch the archives yourself and run: fewsight data import omniglot PATH"


def download_omniglot(progress: Progress = silent) -> None:
    """Download, verify and import Omniglot. A failure leaves nothing behind."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, checksum in CHECKSUMS.items():
            try:
                content = _fetch(name, progress)
                _verify(content, checksum)
                (Path(scratch) / name).write_bytes(content)
            except (OSError, HTTPException, ValueError) as error:
                raise FewsightError(f"Could not download {name}: {error}. {_ADVICE}") from error
        import_data("omniglot", Path(scratch), progress=progress)


def _fetch(name: str, progress: Progress) -> bytes:
    content = bytearray()
    with urllib.request.urlopen(f"{PUBLISHER}/{name}", timeout=_TIMEOUT_SECONDS) as response:
        announced = int(response.headers.get("Content-Length", 0))
        while chunk := response.read(1 << 17):
            content += chunk
            if max(len(content), announced) > MAX_BYTES:
                raise ValueError(f"the server sends more than {MAX_BYTES >> 20} MB")
            progress(len(content), announced or MAX_BYTES, f"Downloading {name}")
    if len(content) < announced:
        raise ValueError(f"the connection was cut after {len(content):,} of {announced:,} bytes")
    return bytes(content)


def _verify(content: bytes, checksum: str) -> None:
    if content.lstrip().startswith(b"<"):
        raise ValueError("a web page came in its place, perhaps the network's sign-in page")
    if hashlib.md5(content, usedforsecurity=False).hexdigest() != checksum:
        raise ValueError("its checksum is not that of the published archive")

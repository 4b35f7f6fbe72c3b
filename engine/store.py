"""Finding, reading and writing models.

A model is a folder with a card and safetensors weights. The card is replaced last and names its
weights by their hash, so a folder always holds one whole model.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path

import safetensors.torch
import torch
from filelock import FileLock
from safetensors import SafetensorError
from torch import Tensor

from engine.card import CARD, Card
from engine.errors import FewsightError
from engine.files import write_atomically
from engine.paths import SHIPPED, home

State = dict[str, Tensor]

NAME = re.compile(r"[a-z0-9-]+/[a-z0-9_-]+(@[a-z0-9_-]+)?")
# In the model's own folder or, for shipped models that share weights, in the one beside it.
WEIGHTS = re.compile(r"(\.\./[a-z0-9_@-]+/)?[0-9a-f]{16}\.safetensors")


def user_models() -> Path:
    return home() / "models"


def folders() -> Iterator[Path]:
    """Every stored model's folder, the shipped ones first."""
    for root in (SHIPPED, user_models()):
        yield from sorted(card.parent for card in root.glob(f"*/*/{CARD}"))


def cards() -> dict[str, Card]:
    """The readable cards by name. One damaged model must not hide the others."""
    found: dict[str, Card] = {}
    for folder in folders():
        with suppress(FewsightError):
            found.setdefault(f"{folder.parent.name}/{folder.name}", Card.read(folder / CARD))
    return found


def locate(model: str | PathLike[str]) -> Path:
    """The folder of a model, given its name or its path."""
    named = isinstance(model, str) and NAME.fullmatch(model)
    for folder in [SHIPPED / model, user_models() / model] * bool(named) + [Path(model)]:
        if (folder / CARD).is_file():
            return folder
    if Path(model).is_dir():
        raise FewsightError(f"{model} is not a model's folder: it has no {CARD}.")
    raise FewsightError(f"No model is called {str(model)!r}. `fewsight models` lists them all.")


def read(folder: Path) -> tuple[Card, State]:
    card = Card.read(folder / CARD)
    try:
        return card, {k: v for file in card.weights for k, v in _tensors(folder, file).items()}
    except FewsightError:
        if Card.read(folder / CARD) == card:
            raise
        return read(folder)  # a writer replaced the model in between


def _tensors(folder: Path, file: str) -> State:
    if not WEIGHTS.fullmatch(file):
        raise FewsightError(f"{folder / CARD} is damaged: {file!r} is not a weights file's name.")
    path = folder / file
    try:
        content = path.read_bytes()
        if _file_name(content) != path.name:
            raise FewsightError(f"{path} is damaged: its content does not match its checksum.")
        return safetensors.torch.load(content)
    except (OSError, SafetensorError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise FewsightError(f"Could not read the weights in {path}: {reason}.") from error


def _file_name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:16]}.safetensors"


def serialise(state: State, metadata: dict[str, str] | None = None) -> bytes:
    tensors = {name: value.detach().cpu().contiguous().clone() for name, value in state.items()}
    return safetensors.torch.save(tensors, metadata)


def check_destination(folder: Path) -> None:
    """Refuse a path where a model would mix with, or replace, somebody's other files."""
    if folder.exists() and not folder.is_dir():
        raise FewsightError(f"{folder} is a file; a model needs a folder.")
    if (folder / CARD).exists():
        Card.read(folder / CARD)


def write(folder: Path, card: Card, state: State, *, beside: Path | None = None) -> Card:
    """Store a model. Tensors that the neighbouring model `beside` has too are not repeated."""
    check_destination(folder)
    files: list[str] = []
    if beside is not None:
        base_card, base = read(beside)
        own = {k: v for k, v in state.items() if k not in base or not torch.equal(v.cpu(), base[k])}
        if sum(v.numel() for v in own.values()) < 0.9 * sum(v.numel() for v in state.values()):
            files = [f if "/" in f else f"../{beside.name}/{f}" for f in base_card.weights]
            state = own
    content = serialise(state)
    if state:
        files.append(_file_name(content))
    card = card.changed(weights=files)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            old = Card.read(folder / CARD).weights if (folder / CARD).exists() else ()
            if state:
                write_atomically(folder / files[-1], content)
            write_atomically(folder / CARD, card.encoded())
            for file in set(old) - set(files):
                if "/" not in file and WEIGHTS.fullmatch(file):
                    (folder / file).unlink(missing_ok=True)
    except OSError as error:
        raise FewsightError(f"Could not write {folder}: {error.strerror}.") from error
    return card

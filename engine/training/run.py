"""From a recipe to a stored model, through the cache."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import torch
from filelock import FileLock

from engine import store
from engine.card import CARD, Card
from engine.device import choose_device, hardware
from engine.errors import FewsightError
from engine.evaluation.scoring import validate
from engine.learners.base import Learner
from engine.paths import SHIPPED
from engine.recipes.schema import Recipe
from engine.training.checkpoint import checkpoint_path
from engine.training.loop import Progress, Trainer
from engine.training.ranks import agreed, leads


@dataclass(frozen=True)
class Trained:
    folder: Path
    cached: bool


def recipe_key(recipe: Recipe) -> str:
    """The cache key: it covers the recipe, the weights that it starts from, and its data."""
    start = Card.read(store.locate(recipe.start_from) / CARD).digest if recipe.start_from else ""
    return recipe.key(start, recipe.tasks().fingerprint())


def train(
    recipe: Recipe,
    *,
    out: Path | None = None,
    ship: bool = False,
    force: bool = False,
    device: torch.device | None = None,
    report: Callable[[Progress], None] = lambda progress: None,
) -> Trained:
    """Train a recipe, or resume it, unless a stored model already has its key.

    The model goes to the user's models, to the folder `out`, or with `ship` into pretrained/.
    """
    device = device or choose_device()
    key = recipe_key(recipe)
    label = recipe.variant
    if not ship and out is None and (not label or (SHIPPED / recipe.name).exists()):
        # A user's model stands beside the shipped one and never hides it.
        recipe, label = recipe.changed(variant=key[:6]), None
    folder = out or (SHIPPED if ship else store.user_models()) / recipe.name
    store.check_destination(folder)
    if not (ship or force) and (folder / CARD).exists() and Card.read(folder / CARD).key != key:
        raise FewsightError(
            f"{folder} holds a model from another recipe. Choose another name, or replace it "
            "with --force."
        )
    path = checkpoint_path(key)
    path.parent.mkdir(parents=True, exist_ok=True)
    # A second run of the same recipe waits here, then finds the first one's model.
    with FileLock(path.with_suffix(".lock")) if leads() else nullcontext():
        cached = None if force or not leads() else _find(key)
        if agreed(cached is not None):
            if cached is None or not (label or out or ship):
                return Trained(cached or folder, cached=True)
            if cached.resolve() != folder.resolve() or Card.read(cached / CARD).recipe != recipe:
                card, state = store.read(cached)
                _store(folder, card.changed(recipe=recipe), state, ship)
            return Trained(folder, cached=True)
        trainer = Trainer(recipe, _warm_started(recipe), device, path, report)
        trainer.run()
        if leads():
            _store(folder, _card(trainer, key), dict(trainer.learner.state_dict()), ship)
            path.unlink(missing_ok=True)
        agreed(True)  # the next recipe may start from this model
    return Trained(folder, cached=False)


def _find(key: str) -> Path | None:
    """A whole stored model with this key. A damaged one is passed over, and so trained again."""
    for folder in store.folders():
        try:
            if key.encode() in (folder / CARD).read_bytes() and store.read(folder)[0].key == key:
                return folder
        except FewsightError:
            continue
    return None


def _warm_started(recipe: Recipe) -> Learner:
    learner = recipe.build()
    if recipe.start_from:
        learner.warm_start(store.read(store.locate(recipe.start_from))[1])
    return learner


def _store(folder: Path, card: Card, state: store.State, ship: bool) -> None:
    # Only shipped models share files: a user's must outlive the release that it started from.
    start = store.locate(card.recipe.start_from) if ship and card.recipe.start_from else None
    store.write(
        folder, card, state, beside=start if start and start.parent == folder.parent else None
    )


def _card(trainer: Trainer, key: str) -> Card:
    learner = trainer.learner
    return Card(
        recipe=trainer.recipe,
        key=key,
        parameters=sum(parameter.numel() for parameter in learner.parameters()),
        training_seconds=round(trainer.seconds, 1),
        hardware=hardware(trainer.device) + f" × {trainer.ranks}" * (trainer.ranks > 1),
        torch_version=torch.__version__,
        validation=validate(learner, trainer.device),
        terms=learner.family.terms,
    )

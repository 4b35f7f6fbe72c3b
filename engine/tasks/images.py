"""Episodes of images. Inputs are uint8 [tasks, examples, height, width, channels]."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from engine import data
from engine.errors import FewsightError
from engine.paths import home
from engine.tasks.augment import reshot, rewritten
from engine.tasks.classes import ClassFamily, check_ways, deal, distinct
from engine.tasks.episode import Episodes, EpisodeSpec
from engine.tasks.family import Kind, Split

TURNS = 4
POSES = 2 * TURNS  # training also counts each mirror image as a class


@lru_cache(maxsize=8)
def _opened(root: Path, name: str, split: str) -> data.Split:
    return data.open_split(name, split)


@lru_cache(maxsize=2)
def _on_device(source: data.Split, device: torch.device) -> tuple[Tensor, Tensor]:
    """Copy the images and groups to the device once, so that sampling never waits for it."""
    return torch.tensor(source.images, device=device), torch.tensor(source.groups, device=device)


@dataclass(frozen=True, kw_only=True)
class ImageFamily(ClassFamily):
    """Draws classification episodes from an image data set.

    Only drawing episodes needs the data set: the family's models load and predict without it.
    """

    kind: ClassVar[Kind] = "image"

    data_set: str
    augment: Callable[[Tensor, torch.Generator], Tensor] | None  # for training episodes only
    sizes: tuple[tuple[int, int], ...]  # the ways and shots of each protocol
    test_queries: int  # of each class
    turned: bool = False  # each quarter turn of a class is a class too
    one_alphabet: bool = False

    @property
    def training_classes(self) -> int:
        return data.DATA_SETS[self.data_set].classes["train"] * (POSES if self.turned else 1)

    def source(self, split: str) -> data.Split:
        """Return one split of the data set, memory-mapped and cached."""
        return _opened(home(), self.data_set, split)

    def fingerprint(self) -> str:
        return "-".join(self.source(split).fingerprint[:8] for split in data.SPLITS)

    def unaugmented(self) -> Self:
        return replace(self, augment=None)

    def protocols(self) -> dict[str, EpisodeSpec]:
        return {
            f"{ways}-way {shots}-shot": EpisodeSpec.fixed(shots, self.test_queries, ways)
            for ways, shots in self.sizes
        }

    def episodes(
        self, tasks: int, shape: EpisodeSpec, generator: torch.Generator, split: Split = "train"
    ) -> Episodes:
        return self.episodes_from(self.source(split), tasks, shape, generator, split == "train")

    def episodes_from(
        self,
        source: data.Split,
        tasks: int,
        shape: EpisodeSpec,
        generator: torch.Generator,
        training: bool = False,
    ) -> Episodes:
        """Draw episodes from `source`. No class appears twice in one, even in another rotation."""
        held, needed = source.images.shape[1], shape.shots[1] + shape.queries[1]
        if needed > held:
            raise FewsightError(
                f"{self.title} has {held} images of a class, too few for {shape.shots[1]} shots "
                f"and {shape.queries[1]} queries."
            )
        device, size = generator.device, (tasks, shape.ways[1])
        chosen = self._classes(source, tasks, shape, generator)
        picks = distinct(size, needed, held, generator).flatten(1)
        augment = self.augment if training else None
        poses = (POSES if augment else TURNS) if self.turned else 1
        pose = torch.randint(poses, size, generator=generator, device=device)

        # Support and queries go through together, which halves the number of operations.
        support, query = deal(tasks, shape, generator)
        label = torch.cat([support.label, query.label], 1)
        rank = torch.cat([support.rank, query.rank], 1)
        rows = chosen.gather(1, label).flatten()
        x = _read(source, rows, picks.gather(1, label * needed + rank).flatten())
        if self.turned:
            x = _posed(x, pose.gather(1, label).flatten())
        if augment:
            x = augment(x, generator)
        parts = x.unflatten(0, label.shape).tensor_split([support.label.shape[1]], 1)
        ids = chosen + pose * len(source.images)
        return Episodes(support.filled(parts[0]), query.filled(parts[1]), ids)

    def _classes(
        self, source: data.Split, tasks: int, shape: EpisodeSpec, generator: torch.Generator
    ) -> Tensor:
        classes, ways, device = len(source.images), shape.ways[1], generator.device
        if not self.one_alphabet:
            check_ways(shape, classes, f"This split of {self.title}")
            return distinct((tasks,), ways, classes, generator)
        sizes = np.bincount(source.groups)
        check_ways(shape, sizes.max(), "The largest alphabet")
        groups = (
            torch.tensor(source.groups) if device.type == "cpu" else _on_device(source, device)[1]
        )
        members = groups == torch.arange(len(sizes), device=device)[:, None]
        lots = 1 + torch.rand(tasks, len(sizes), generator=generator, device=device)
        alphabet = (lots * (members.sum(1) >= ways)).argmax(1)
        scores = torch.rand(tasks, classes, generator=generator, device=device)
        return scores.where(members[alphabet], -1).topk(ways).indices


def _read(source: data.Split, rows: Tensor, columns: Tensor) -> Tensor:
    if rows.is_cpu:  # straight from the memory map, which touches only the pages in use
        return torch.from_numpy(source.images[rows.numpy(), columns.numpy()])
    return _on_device(source, rows.device)[0][rows, columns]


def _posed(images: Tensor, pose: Tensor) -> Tensor:
    """Mirror each image whose pose is 4 or more, then give it `pose % 4` quarter turns."""
    images = images.flip(2).where((pose >= TURNS).view(-1, 1, 1, 1), images)
    turned = torch.stack([images.rot90(turns, (1, 2)) for turns in range(TURNS)])
    return turned[pose % TURNS, torch.arange(len(images), device=images.device)]


OMNIGLOT = ImageFamily(
    name="omniglot",
    title="Omniglot",
    description="Handwritten characters of 50 alphabets (Lake et al., 2015), split as by Vinyals "
    "et al. (2016), with quarter turns as classes.",
    input_shape=data.DATA_SETS["omniglot"].shape,
    data_set="omniglot",
    augment=rewritten,
    sizes=((5, 1), (5, 5), (20, 1), (20, 5)),
    test_queries=5,
    turned=True,
)

OMNIGLOT_ALPHABET = replace(
    OMNIGLOT,
    name="omniglot-alphabet",
    title="Omniglot, within one alphabet",
    description="Upright characters of a single alphabet, which are harder to tell apart.",
    trained_on="omniglot",
    sizes=((20, 1),),
    turned=False,
    one_alphabet=True,
)

MINI_IMAGENET = ImageFamily(
    name="mini-imagenet",
    title="miniImageNet",
    description="Photos of 100 ImageNet classes (Vinyals et al., 2016), split as by Ravi and "
    "Larochelle (2017).",
    input_shape=data.DATA_SETS["mini-imagenet"].shape,
    terms="Trained on photos from ImageNet, whose terms allow non-commercial research and "
    "education only.",
    data_set="mini-imagenet",
    augment=reshot,
    sizes=((5, 1), (5, 5)),
    test_queries=15,
)

"""The protocols that models are scored on, and their seeded episodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

import torch

from engine.errors import FewsightError
from engine.tasks import FAMILIES
from engine.tasks.control.base import Environment
from engine.tasks.episode import Episodes, EpisodeSpec, tree_map
from engine.tasks.family import Family, Split, stream

TASKS = 2000
SEED = 0
BLOCK = 50  # episodes drawn from one seed, so that a shorter run is a prefix of a longer one

# The papers' own tests: episodes, and queries where they differ from the benchmark's.
AS_PUBLISHED: dict[str, tuple[int, int | None]] = {
    "sinusoid, 5-shot": (600, None),  # Finn et al. (2017)
    **{f"{name}, 3 to 46 shots": (48_000, None) for name in ("gp-rbf", "gp-matern", "gp-periodic")},
    **{
        f"{name}, {ways}-way {shots}-shot": (600, shots)  # as MAML's code tests
        for name, ways in (("omniglot", 5), ("omniglot", 20), ("mini-imagenet", 5))
        for shots in (1, 5)
    },
}


@dataclass(frozen=True)
class Benchmark:
    family: Family
    name: str
    shape: EpisodeSpec
    tasks: int = TASKS  # in a full run
    published: bool = False

    @property
    def key(self) -> str:
        return f"{self.family.name}, {self.name}"

    @property
    def ways(self) -> int:
        return self.shape.ways[1]

    def episodes(
        self, tasks: int, split: Split = "test", seed: int = SEED, start: int = 0
    ) -> Iterator[Episodes]:
        """Drawn on the CPU, so that every model and every device meets the same ones.

        They are numbers `start`, a multiple of BLOCK, up to `tasks`.
        """
        for first in range(start, tasks, BLOCK):
            generator = stream("benchmark", split, self.family.name, self.name, seed, first)
            block = self.family.episodes(BLOCK, self.shape, generator, split)
            yield tree_map(itemgetter(slice(tasks - first)), block)

    def batch(self, start: int, stop: int, split: Split = "test") -> Episodes:
        """Several blocks as one."""
        blocks = self.episodes(stop, split, start=start)
        return tree_map(lambda *tensors: torch.cat(tensors), *blocks)

    def episode(self, index: int) -> Episodes:
        """One test episode, as a batch of one."""
        block = next(self.episodes(index + 1, start=index - index % BLOCK))
        return tree_map(itemgetter(slice(-1, None)), block)


def benchmarks(family: Family) -> list[Benchmark]:
    """A family's benchmarks, the headline one first."""
    tasks = family.test_tasks if isinstance(family, Environment) else TASKS
    return [Benchmark(family, name, shape, tasks) for name, shape in family.protocols().items()]


def benchmarks_for(family: Family) -> list[Benchmark]:
    """All that a family's models face: its own, and those of families that only test them."""
    others = [other for other in FAMILIES.values() if other.trained_on == family.name]
    return [benchmark for tasks in (family, *others) for benchmark in benchmarks(tasks)]


def published_for(family: Family) -> list[Benchmark]:
    """Those of a family's benchmarks that come from a paper, at that paper's own size."""
    found = []
    for ours in benchmarks_for(family):
        if ours.key in AS_PUBLISHED:
            tasks, queries = AS_PUBLISHED[ours.key]
            shape = ours.shape.changed(queries=(queries, queries)) if queries else ours.shape
            name = f"{ours.name}, as published"
            found.append(Benchmark(ours.family, name, shape, tasks, published=True))
    return found


def benchmark_named(family: Family, key: str) -> Benchmark:
    known = {one.key: one for one in benchmarks_for(family) + published_for(family)}
    if key not in known:
        raise FewsightError(f"{family.name} has no benchmark {key!r}. It has: {'; '.join(known)}.")
    return known[key]

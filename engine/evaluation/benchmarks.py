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
    """Defines a test protocol: a task family, an episode spec and a number of tasks."""

    family: Family
    name: str
    shape: EpisodeSpec
    tasks: int = TASKS  # in a full run
    published: bool = False

    @property
    def key(self) -> str:
        """The family's name and the benchmark's, such as "sinusoid, 5-shot"."""
        return f"{self.family.name}, {self.name}"

    @property
    def ways(self) -> int:
        """The largest number of classes in an episode."""
        return self.shape.ways[1]

    def episodes(
        self, tasks: int, split: Split = "test", seed: int = SEED, start: int = 0
    ) -> Iterator[Episodes]:
        """Yield the episodes from index `start`, a multiple of BLOCK, up to `tasks`, in blocks.

        They are drawn on the CPU, so that every model and every device gets the same ones.
        """
        for first in range(start, tasks, BLOCK):
            generator = stream("benchmark", split, self.family.name, self.name, seed, first)
            block = self.family.episodes(BLOCK, self.shape, generator, split)
            yield tree_map(itemgetter(slice(tasks - first)), block)

    def batch(self, start: int, stop: int, split: Split = "test") -> Episodes:
        """Return the episodes from `start`, a multiple of BLOCK, up to `stop` as one batch."""
        blocks = self.episodes(stop, split, start=start)
        return tree_map(lambda *tensors: torch.cat(tensors), *blocks)

    def episode(self, index: int) -> Episodes:
        """Return one test episode, as a batch of one."""
        block = next(self.episodes(index + 1, start=index - index % BLOCK))
        return tree_map(itemgetter(slice(-1, None)), block)


def benchmarks(family: Family) -> list[Benchmark]:
    """List a family's own benchmarks, the headline one first."""
    tasks = family.test_tasks if isinstance(family, Environment) else TASKS
    return [Benchmark(family, name, shape, tasks) for name, shape in family.protocols().items()]


def benchmarks_for(family: Family) -> list[Benchmark]:
    """List the benchmarks for a family's models: its own, and those of its test-only families."""
    others = [other for other in FAMILIES.values() if other.trained_on == family.name]
    return [benchmark for tasks in (family, *others) for benchmark in benchmarks(tasks)]


def published_for(family: Family) -> list[Benchmark]:
    """List those of a family's benchmarks that come from a paper, at that paper's own size."""
    found = []
    for ours in benchmarks_for(family):
        if ours.key in AS_PUBLISHED:
            tasks, queries = AS_PUBLISHED[ours.key]
            shape = ours.shape.changed(queries=(queries, queries)) if queries else ours.shape
            name = f"{ours.name}, as published"
            found.append(Benchmark(ours.family, name, shape, tasks, published=True))
    return found


def benchmark_named(family: Family, key: str) -> Benchmark:
    """Return the benchmark with this key, among the family's usual and published ones."""
    known = {one.key: one for one in benchmarks_for(family) + published_for(family)}
    if key not in known:
        raise FewsightError(f"{family.name} has no benchmark {key!r}. It has: {'; '.join(known)}.")
    return known[key]

"""The protocols that models are scored on, and their seeded episodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

from engine.tasks import FAMILIES
from engine.tasks.episode import Episodes, Shape, each
from engine.tasks.family import Family, Split, stream

TASKS = 2000
SEED = 0
BLOCK = 50  # episodes drawn from one seed, so that a shorter run is a prefix of a longer one


@dataclass(frozen=True)
class Benchmark:
    family: Family
    name: str
    shape: Shape

    def episodes(self, tasks: int, split: Split = "test", seed: int = SEED) -> Iterator[Episodes]:
        """Drawn on the CPU, so that every model and every device meets the same ones."""
        for first in range(0, tasks, BLOCK):
            generator = stream("benchmark", split, self.family.name, self.name, seed, first)
            block = self.family.episodes(BLOCK, self.shape, generator, split)
            yield each(itemgetter(slice(tasks - first)), block)


def benchmarks(family: Family) -> list[Benchmark]:
    """A family's benchmarks, the headline one first."""
    return [Benchmark(family, name, shape) for name, shape in family.protocols().items()]


def benchmarks_for(family: Family) -> list[Benchmark]:
    """All that a family's models face: its own, and those of families that only test them."""
    others = [other for other in FAMILIES.values() if other.trained_on == family.name]
    return [benchmark for tasks in (family, *others) for benchmark in benchmarks(tasks)]

"""Check `fewsight fit` with its defaults on real tables, and how its cost grows with the rows.

    python -m benchmarks.your_data FOLDER_OF_CSV_FILES [--only real|growth]

Each fit runs in a process of its own, whose time and peak memory include starting up and reading.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import engine
from engine.commands.terminal import print_table
from engine.fitting.verdict import Verdict, figure, title
from engine.tasks.episode import EpisodeSpec
from engine.tasks.family import stream
from engine.tasks.linear import SINE_LINE

MOST_SECONDS = 120
POINTS = 50
SIZES = (50_000, 500_000)


@dataclass(frozen=True)
class Measured:
    verdict: Verdict
    seconds: float
    processor_seconds: float
    megabytes: float

    @property
    def cost(self) -> str:
        return f"{self.seconds:.0f} s ({self.processor_seconds:.0f} s CPU), {self.megabytes:.0f} MB"


def _fit(path: Path) -> tuple[Verdict, float, float]:
    verdict = engine.fit(path).verdict
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return verdict, time.process_time(), peak / (2**20 if sys.platform == "darwin" else 2**10)


def measure(path: Path) -> Measured:
    began = time.perf_counter()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        verdict, processor, peak = pool.submit(_fit, path).result()
    return Measured(verdict, time.perf_counter() - began, processor, peak)


def sine_line(folder: str, rows: int) -> Path:
    tasks = rows // POINTS
    query = SINE_LINE.episodes(tasks, EpisodeSpec.fixed(0, POINTS), stream("exported")).query
    columns = {"task": np.arange(rows) // POINTS, "x": query.x.ravel(), "y": query.y.ravel()}
    path = Path(folder, f"sine-line-{rows}.csv")
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def show(name: str, measured: Measured) -> None:
    print(f"\n{name}: {measured.cost}\n{measured.verdict.headline}")
    print_table(*measured.verdict.table)


def real(path: Path) -> bool:
    show(path.name, measured := measure(path))
    verdict = measured.verdict
    error, coverage = verdict.recommended.error.value, verdict.recommended.coverage
    gp, offset = (error / verdict.standings[name].error.value - 1 for name in ("ebgp", "offset"))
    checks = {
        f"{gp:+.1%} against the empirical-Bayes GP (at most +5%)": gp <= 0.05,
        f"{offset:+.1%} against pooled + offset (at most -30%)": offset <= -0.3,
        f"{coverage:.1%} coverage (90 to 99%)": 0.9 <= coverage <= 0.99,
        f"{measured.seconds:.0f} s (at most {MOST_SECONDS})": measured.seconds <= MOST_SECONDS,
    }
    print(f"Recommended: {title(verdict.method)}, with an error of {figure(error)}")
    for check, passed in checks.items():
        print(f"  {'met   ' if passed else 'MISSED'} {check}")
    return all(checks.values())


def growth(folder: str) -> bool:
    small, large = (measure(sine_line(folder, rows)) for rows in SIZES)
    show(f"sine-line, {SIZES[0]:,} rows", small)
    show(f"sine-line, {SIZES[1]:,} rows", large)
    ratios = large.processor_seconds / small.processor_seconds, large.megabytes / small.megabytes
    print("\nTen times the rows take {:.1f} times the CPU and {:.1f} the memory.".format(*ratios))
    return max(ratios) <= SIZES[1] / SIZES[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["real", "growth"])
    arguments = parser.parse_args()
    if not (files := sorted(arguments.folder.glob("*.csv"))):
        parser.error(f"{arguments.folder} holds no CSV files")
    passed = [real(path) for path in files] if arguments.only != "growth" else []
    if arguments.only != "real":
        with tempfile.TemporaryDirectory() as scratch:
            passed.append(growth(scratch))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()

"""How much a training job slows the Curves chart: `python -m benchmarks.jobs`."""

import os
import time
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import numpy as np

from benchmarks.driver import serving
from engine.training import jobs, runs
from engine.training.quick import quick_recipe

REQUESTS = 100


def measure(address: str) -> str:
    times = []
    for seed in range(REQUESTS):
        began = time.perf_counter()
        urlopen(f"{address}/preview/curves?seed={seed}").read()
        times.append(1000 * (time.perf_counter() - began))
    return "median {:.1f} ms, 95th percentile {:.1f} ms".format(*np.percentile(times, (50, 95)))


def main() -> None:
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["FEWSIGHT_HOME"] = home
        with serving() as address:
            measure(address)  # loads the models
            print("No job:     ", measure(address))
            id = runs.start(quick_recipe("sinusoid", "maml"))
            while (job := jobs.listed()[0]).active and not job.status.done:
                time.sleep(0.1)
            print("Beside a job:", measure(address), f"(it is {jobs.listed()[0].status.state})")
            jobs.stop(id)


if __name__ == "__main__":
    main()

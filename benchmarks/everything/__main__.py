"""Time every feature: `python -m benchmarks.everything [SECTION ...]`. A flag makes it fail."""

import argparse
import sys
import time

import torch

from benchmarks.everything import commands, learn, library, pages, pointer, sharing
from benchmarks.everything.rows import Row

SECTIONS = {
    "learners": library.learners,
    "agents": library.agents,
    "episodes": library.episodes,
    "library": library.others,
    "help": commands.helps,
    "commands": commands.commands,
    "pages": pages.openings,
    "controls": pages.controls,
    "launch": pointer.launch,
    "click": pointer.clicks,
    "goals": pointer.goals,
    "drag": pointer.drags,
    "learn": learn.lessons,
    "job": sharing.beside_a_job,
    "costly": sharing.beside_costly_requests,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.everything", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"Any of {', '.join(SECTIONS)}; all if none.")
    chosen = parser.parse_args().sections or list(SECTIONS)
    if unknown := [name for name in chosen if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]!r}; choose from {', '.join(SECTIONS)}")
    torch.set_num_threads(1)  # as the server has it
    flagged: list[Row] = []
    for name in chosen:
        print(f"\n{name}: {SECTIONS[name].__doc__}")
        began = time.perf_counter()
        for row in SECTIONS[name]():
            print(f"  {row}", flush=True)
            flagged += [row] if row.flags() else []
        print(f"  ({time.perf_counter() - began:.0f} s)")
    print(f"\n{len(flagged)} flagged", *flagged, sep="\n  ")
    sys.exit(bool(flagged))


if __name__ == "__main__":
    main()

"""The features as the command line offers them, run on a terminal so that progress shows."""

import os
import pty
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from typer.main import get_command

from benchmarks import driver
from benchmarks.everything import inputs
from benchmarks.everything.library import QUICK_EFFORT, TABLE_ROWS
from benchmarks.everything.rows import Row
from dashboard.cli import app

FEWSIGHT = driver.FEWSIGHT[:-1]
PROMPT = 0.5  # seconds to a command's first output; Python itself needs some of them to start


def run(words: Sequence[object], home: Path) -> tuple[float, float]:
    """Seconds until `fewsight WORDS` ends, and until it first shows something."""
    screen, terminal = pty.openpty()
    env = os.environ | {"FEWSIGHT_HOME": str(home), "TERM": "xterm"}
    began, shown, first = time.perf_counter(), b"", 0.0
    command = [*FEWSIGHT, *map(str, words)]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=env, cwd=home) as process:
        os.close(terminal)
        # A terminal's output ends with an error.
        with os.fdopen(screen, "rb", buffering=0) as output, suppress(OSError):
            while chunk := output.read(65536):
                first, shown = first or time.perf_counter() - began, (shown + chunk)[-2000:]
    if process.returncode:
        raise RuntimeError(f"fewsight {words} failed: {shown.decode(errors='replace')}")
    return time.perf_counter() - began, first


def helps() -> Iterator[Row]:
    """The help of every command; the best of three."""
    with inputs.scratch_home() as home:
        for words in ([], *([name] for name in getattr(get_command(app), "commands", ()))):
            best = min(run([*words, "--help"], home)[0] for _ in range(3))
            yield Row(" ".join(["fewsight", *words, "--help"]), [best], limit=PROMPT)


def commands() -> Iterator[Row]:
    """Each command from start to end, in an empty home."""
    with inputs.scratch_home() as home:

        def once(title: str, *words: object) -> Row:
            seconds, silence = run(words, home)
            return Row(f"fewsight {title}", [seconds], silence=silence, patience=PROMPT)

        def sized(
            title: str, counting: str, sizes: Sequence[int], words: Callable[[int], list[object]]
        ) -> Row:
            seconds, silences = zip(*(run(words(size), home) for size in sizes), strict=True)
            feature = f"fewsight {title}"
            return Row(feature, seconds, sizes, counting, silence=silences[0], patience=PROMPT)

        def predict(rows: int) -> list[object]:
            support, query = inputs.table_file(home, 5), inputs.table_file(home, rows)
            return ["predict", "sinusoid/maml", "--support", support, "--query", query]

        def predict_tasks(rows: int) -> list[object]:
            table = inputs.table_file(home, rows)
            return ["predict", "sinusoid/maml", "--support", table, "--query", table, "--task=task"]

        yield once("models", "models")
        yield sized("predict", "queries", (1, 20_000), predict)
        yield sized("predict --task", "rows", TABLE_ROWS, predict_tasks)
        yield sized(
            "train sinusoid/np",
            "iterations",
            (10, 100),
            lambda count: ["train", "sinusoid/np", "--iterations", count, "--name", f"n{count}"],
        )
        yield sized(
            "bench sinusoid/maml",
            "tasks",
            (20, 500),
            lambda tasks: ["bench", "sinusoid/maml", "--tasks", tasks],
        )
        yield once("bench --seeds 2, of 10 iterations", "bench", "sinusoid/np@n10", "--seeds", 2)
        table = inputs.table_file(home, TABLE_ROWS[0])
        title = f"fit, {TABLE_ROWS[0]:,} rows, effort {QUICK_EFFORT}"
        yield once(title, "fit", table, "--effort", QUICK_EFFORT)
        yield once("study steps, effort 0.01", "study", "steps", "--effort", 0.01)
        yield once("report", "report")
        archive = inputs.omniglot_archive(home)
        yield once("data import, 32,460 drawings", "data", "import", "omniglot", archive)
        yield once("data list", "data", "list")

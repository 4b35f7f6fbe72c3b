"""How fast the Classify page answers: `python -m benchmarks.classify`."""

import math
import time
import timeit
from collections.abc import Callable
from functools import partial
from statistics import median

import torch
from playwright.sync_api import Browser

import engine
from benchmarks import driver
from dashboard.figures.classify import episode
from engine import data
from engine.evaluation.classifying import Task, image_task
from engine.model import Model
from engine.tasks.episode import Shape
from engine.tasks.images import MINI_IMAGENET, OMNIGLOT, ImageFamily

LEARNERS = ("maml", "finetune", "protonet")
EPISODES = 15
DRAG_SECONDS = 4
PAGE_QUERIES, PAGE_STEPS = 4, 5

# The panels repaint once for each answer of the server. Answers within one frame count once.
PROBE = """
window.frames_with_news = new Set();
document.querySelector(".fs-panels").addEventListener("painted", () =>
  requestAnimationFrame((frame) => frames_with_news.add(frame)));
"""


def answer(models: list[Model], task: Task) -> None:
    for model in models:
        model.adapt(*task.support).predict(task.query.x)


def time_episodes(family: ImageFamily) -> None:
    """Median milliseconds on one thread, for all of LEARNERS together."""
    if not data.available(family.data_set):
        print(f"{family.title}: skipped. Run: {data.DATA_SETS[family.data_set].command}")
        return
    models = [engine.load(f"{family.name}/{name}", device="cpu") for name in LEARNERS]
    shape = Shape.fixed(shots=1, queries=PAGE_QUERIES, ways=5)
    tasks = [image_task(family, family.source("test"), shape, seed) for seed in range(EPISODES)]
    adapted = [model.adapt(*tasks[0].support) for model in models]
    cases: dict[str, Callable[[Task], object]] = {
        "adapt, then answer 20 queries": partial(answer, models),
        "one more query": lambda task: [each.predict(task.query.x[:1]) for each in adapted],
        f"every one of {PAGE_STEPS} steps, with embeddings": lambda task: [
            episode.run(model, task, PAGE_STEPS) for model in models
        ],
    }
    for title, case in cases.items():
        seconds = median(timeit.timeit(partial(case, task), number=1) for task in tasks)
        print(f"{family.title}, 5-way 1-shot, {title}: {1000 * seconds:.0f} ms")


def drag_rate(browser: Browser, address: str) -> float:
    with browser.new_page(viewport=driver.LAPTOP) as page:
        page.goto(address)
        page.wait_for_selector('.fs-plane[data-state="settled"]', timeout=120_000)
        page.wait_for_timeout(1500)
        box = page.locator(".fs-panels canvas").first.bounding_box()
        assert box
        x, y, reach = box["x"] + box["width"] / 2, box["y"] + box["width"] / 2, box["width"] / 3
        page.mouse.move(x, y)
        page.mouse.down()
        page.evaluate(PROBE)
        start = time.perf_counter()
        while (elapsed := time.perf_counter() - start) < DRAG_SECONDS:
            page.mouse.move(x + reach * math.sin(2 * elapsed), y + reach * math.sin(3 * elapsed))
            time.sleep(1 / 120)
        return page.evaluate("frames_with_news.size") / elapsed


def main() -> None:
    torch.set_num_threads(1)
    for family in (OMNIGLOT, MINI_IMAGENET):
        time_episodes(family)
    with driver.serving() as address, driver.chromium() as browser:
        for model in ("clusters/maml", "circles/platipus"):
            rate = drag_rate(browser, f"{address}/classify?model={model}")
            print(f"Drag on {model.partition('/')[0]}, the usual learners: {rate:.1f} updates/s")


if __name__ == "__main__":
    main()

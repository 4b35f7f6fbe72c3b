"""How soon each chapter of the Learn page opens, and how closely its figure follows a drag."""

import math
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from playwright.sync_api import Page

from benchmarks import driver
from benchmarks.everything.pages import app
from benchmarks.everything.rows import Row
from dashboard.views.learn.contents import chapters

DRAG_SECONDS = 3
OPENING_SECONDS, RATE = 1, 20
# An update is an answer that the figure has painted.
PROBE = """
window.updates = 0;
addEventListener("painted", () => updates++);
addEventListener("pointerdown", (event) => (window.pressed = event.timeStamp), true);
"""
OPENED = """title => document.querySelector('.fs-lesson[data-state="settled"] h2')
  ?.textContent.endsWith(title) && performance.now() - pressed"""


def opening(page: Page, label: str, title: str) -> float:
    """Return the seconds from a click on a chapter to its painted figure."""
    page.get_by_role("radio", name=label).click()
    return page.wait_for_function(OPENED, arg=title).json_value() / 1000


def drag(page: Page) -> float:
    """Return the seconds from one update to the next."""
    targets = (".fs-point:visible circle", '[data-role="brush"] .fs-room', ".fs-slider input")
    target = next(each for each in targets if page.locator(each).count())
    box = page.locator(target).first.bounding_box()
    assert box
    x, y, reach = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, box["width"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    first, began = page.evaluate("updates"), time.perf_counter()
    while (passed := time.perf_counter() - began) < DRAG_SECONDS:
        page.mouse.move(x + max(reach, 30) * math.sin(9 * passed), y + 20 * math.sin(7 * passed))
    updates = page.evaluate("updates") - first
    page.mouse.up()
    driver.settled(page, "lesson")
    return passed / max(updates, 1)


def lessons() -> Iterator[Row]:
    """Each chapter's first and second opening, on a server that has shown the last; its drags."""
    with app() as (browser, address):
        page = browser.new_page(viewport={"width": 1280, "height": 720}, base_url=address)
        page.add_init_script(PROBE)
        page.goto("/learn?view=search&seed=0")
        driver.settled(page, "lesson")
        starts: list[Any] = [(each, each.openings()[0]) for each in chapters()]
        rounds = [[opening(page, s.LABEL, each.text(s).title) for each, s in starts] for _ in "12"]
        for (chapter, start), *seconds in zip(starts, *rounds, strict=True):
            yield Row(f"Chapter {start.NUMBER} opens", seconds, limit=OPENING_SECONDS)
            for scene in chapter.openings():
                page.goto(f"/learn?{urlencode(scene.link())}")
                driver.settled(page, "lesson")
                name = f"Chapter {scene.NUMBER}, a drag: {chapter.text(scene).label or scene.LABEL}"
                yield Row(name, [drag(page)], limit=1 / RATE, rate=True)

"""Retake the pictures in docs/images: `python -m benchmarks.screenshot`.

The animation is shot frame by frame, each once the page has answered. So it comes out the same on a
busy machine, and says nothing about speed.
"""

import io
import math
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import FloatRect, Page

from benchmarks import driver
from benchmarks.everything.pages import app
from dashboard.views.curves.scene import CurvesScene

IMAGES = Path(__file__).parents[1] / "docs/images"
FILMED: FloatRect = {"x": 0, "y": 0, "width": driver.LAPTOP["width"], "height": 738}
DRAG_FRAMES, DRAG_PIXELS = 20, 90
# A screenshot leaves out the system's pointer, so the page is given one.
POINTER = """() => {
  const ring = document.body.appendChild(document.createElement("div"));
  ring.style = `position: fixed; z-index: 1000000; width: 30px; height: 30px; translate: -50% -50%;
    top: -30px; border-radius: 50%; background: rgba(40, 44, 52, 0.22); pointer-events: none`;
  addEventListener("pointermove", (event) => {
    Object.assign(ring.style, { left: `${event.x}px`, top: `${event.y}px` });
  }, true);
}"""
PAINTED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"

Spot = tuple[float, float]


def settle(page: Page) -> None:
    page.wait_for_selector('.fs-curves[data-state="settled"]')
    page.wait_for_selector('.stApp[data-test-script-state="notRunning"]')


def release(page: Page) -> None:
    """Let go of the pointer, and wait for the change to reach the address."""
    before = page.url
    page.mouse.up()
    page.wait_for_function("before => location.href !== before", arg=before)
    settle(page)


def story(page: Page, spots: list[Spot]) -> Iterator[int]:
    """Place the points, drag one, and replay the steps. Yields how long each frame shows, in ms."""
    yield 900
    for count, (x, y) in enumerate(spots, 1):
        page.mouse.move(x, y)
        page.mouse.down()
        release(page)
        yield 900
        if count == 2:
            yield from drag(page, x, y)
    slider = page.get_by_role("slider", name="Adaptation step")
    with page.expect_response("**/steps/**") as steps:
        slider.hover()
    steps.value.finished()
    box, last = slider.bounding_box(), int(slider.input_value())
    assert box
    page.mouse.down()
    for step in range(last + 1):
        page.mouse.move(
            box["x"] + 8 + (box["width"] - 16) * step / last, box["y"] + box["height"] / 2
        )
        yield {0: 800, last: 2200}.get(step, 260)


def drag(page: Page, x: float, y: float) -> Iterator[int]:
    page.mouse.down()
    for frame in range(1, DRAG_FRAMES + 1):
        angle = 2 * math.pi * frame / DRAG_FRAMES
        with page.expect_response("**/preview/**") as preview:
            page.mouse.move(
                x + DRAG_PIXELS * math.sin(angle), y + DRAG_PIXELS * (1 - math.cos(angle))
            )
        preview.value.finished()
        yield 90
    page.mouse.up()
    settle(page)


def main() -> None:
    with app() as (browser, address):
        page = browser.new_page(viewport=driver.LAPTOP)
        page.set_default_timeout(120_000)
        page.goto(address)
        settle(page)
        page.screenshot(path=IMAGES / "curves.png")
        for name, view in (("classify", "plane"), ("control", "navigation")):
            with browser.new_page(viewport=driver.LAPTOP) as other:
                other.goto(f"{address}/{name}")
                driver.settled(other, view)
                other.wait_for_timeout(1000)  # for the bar of progress to go
                other.screenshot(path=IMAGES / f"{name}.png")
        boxes = (point.bounding_box() for point in page.locator(".fs-point").all())
        spots = [(b["x"] + b["width"] / 2, b["y"] + b["height"] / 2) for b in boxes if b]
        page.goto(f"{address}/?{urlencode(CurvesScene.opening().changed(points=()).link())}")
        settle(page)
        page.evaluate(POINTER)
        frames, durations = [], []
        for duration in story(page, spots):
            page.evaluate(PAINTED)
            frames.append(
                Image.open(io.BytesIO(page.screenshot(animations="disabled", clip=FILMED)))
            )
            durations.append(duration)
    first, *rest = frames
    first.save(IMAGES / "curves.webp", append_images=rest, duration=durations, quality=65)


if __name__ == "__main__":
    main()

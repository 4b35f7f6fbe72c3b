"""How fast the Curves page feels in Chromium: `python -m benchmarks.browser`."""

import math
import sys
import tempfile
import time
import timeit
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import torch
from playwright.sync_api import Browser, Page

import engine
from benchmarks import driver
from dashboard.figures import picture
from dashboard.figures.series import Series
from dashboard.scene import CURVE_FAMILIES, Scene
from engine import store

CLICKS = 20
DRAG_SECONDS = 4
LAUNCHES = 3
STOCK = (
    *(sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("stock_page.py"))),
    *("--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"),
    "--server.port",
)

# One probe for both pages: a paint is a frame in which the chart's curves differ from before.
PROBE = """
window.paints = [];
addEventListener("pointerdown", (event) => (window.pressed = event.timeStamp), true);
let before = "";
(function look() {
  const lines = document.querySelector(".js-plotly-plot")?.querySelectorAll(".js-line") ?? [];
  const now = [...lines].map((line) => line.getAttribute("d")).join("");
  // A timer set during a frame fires once that frame has been painted.
  if (now && now !== before) setTimeout(() => paints.push(performance.now()));
  before = now || before;
  requestAnimationFrame(look);
})();
"""


def opened(browser: Browser, address: str) -> Page:
    page = browser.new_page(viewport=driver.LAPTOP)
    page.add_init_script(PROBE)
    page.goto(address)
    page.wait_for_function("paints.length", timeout=120_000)
    return page


def spot(page: Page, across: float, down: float) -> tuple[float, float]:
    box = page.locator(".js-plotly-plot").first.bounding_box()
    assert box
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def launch_seconds(browser: Browser) -> float:
    start = time.perf_counter()
    with driver.serving() as address, opened(browser, address):
        return time.perf_counter() - start


def click_milliseconds(browser: Browser, address: str) -> list[float]:
    times = []
    with opened(browser, address) as page:
        for click in range(CLICKS):
            page.wait_for_timeout(800)
            page.mouse.move(*spot(page, 0.15 + 0.6 * click / CLICKS, 0.5 + 0.2 * math.sin(click)))
            page.wait_for_timeout(200)
            page.evaluate("paints.length = 0")
            page.mouse.down()
            page.mouse.up()
            page.wait_for_timeout(400)  # Asking sooner would take the processor from the page.
            page.wait_for_function("paints.length")
            times.append(page.evaluate("paints[0] - pressed"))
    return times


def drag_rate(browser: Browser, address: str, scene: Scene) -> float:
    with opened(browser, f"{address}/?{urlencode(scene.link())}") as page:
        page.wait_for_timeout(1500)
        page.mouse.move(*spot(page, 0.45, 0.2))
        page.mouse.down()
        x, y = spot(page, 0.45, 0.5)
        page.evaluate("paints.length = 0")
        start = time.perf_counter()
        while (elapsed := time.perf_counter() - start) < DRAG_SECONDS:
            page.mouse.move(x + 150 * math.sin(2 * elapsed), y - 120 * math.cos(2 * elapsed))
            time.sleep(1 / 120)
        return page.evaluate("paints.length") / elapsed


def costliest_six() -> Scene:
    """The scene, of any family, whose six learners take longest to answer."""
    scenes = {}
    for family in CURVE_FAMILIES:
        scene = Scene(family=family)
        names = [name for name in store.cards() if name.startswith(f"{family}/")]
        costs = {name.partition("/")[2]: answer_seconds(scene, name) for name in names}
        six = sorted(costs, key=costs.__getitem__)[-6:]
        scenes[sum(costs[name] for name in six)] = scene.changed(learners=six)
    return scenes[max(scenes)]


def answer_seconds(scene: Scene, name: str) -> float:
    models = {Series.of(name): engine.load(name)}
    return min(timeit.repeat(lambda: picture.one_step(scene, models), number=1, repeat=3))


def main() -> None:
    torch.set_num_threads(1)
    six = costliest_six()
    with driver.chromium() as browser:
        launches = [launch_seconds(browser) for _ in range(LAUNCHES)]
        print(f"Launch to first chart: {', '.join(f'{seconds:.1f}' for seconds in launches)} s")
        with driver.serving() as address:
            ours = click_milliseconds(browser, address)
            for scene in (Scene(), six):
                rate = drag_rate(browser, address, scene)
                print(f"Drag, {scene.family}, {', '.join(scene.learners)}: {rate:.1f} updates/s")
        # From another folder, so that this project's Streamlit settings do not apply.
        with driver.serving(STOCK, cwd=Path(tempfile.gettempdir())) as address:
            stock = click_milliseconds(browser, address)
    for name, times in (("Fewsight", ours), ("stock st.plotly_chart", stock)):
        median, slow = np.percentile(times, [50, 95])
        print(f"Pointer to paint, {name}: median {median:.0f} ms, 95th percentile {slow:.0f} ms")
    print(f"Ratio of medians: {np.median(stock) / np.median(ours):.1f}")


if __name__ == "__main__":
    main()

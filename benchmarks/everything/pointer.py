"""How soon the first chart comes, and how closely the charts follow a pointer."""

import math
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from playwright.sync_api import Browser, Page

from benchmarks import driver
from benchmarks.everything import inputs
from benchmarks.everything.library import NEW_GOAL, seconds
from benchmarks.everything.pages import PATIENCE_MS, app
from benchmarks.everything.rows import INSTANT, Row
from dashboard.views.classify.plane.scene import PlaneScene
from dashboard.views.curves.page import VIEW
from dashboard.views.curves.scene import CURVE_FAMILIES, MAX_POINTS, MAX_STEPS, CurvesScene
from engine.models import store
from engine.tasks.control import bodies

LAUNCHES, CLICKS = 3, 10
DRAG_SECONDS = 3
LAUNCH_SECONDS = 6
CURVES_RATE, SIX_RATE, PLANE_RATE = 15, 8, 10
CHART = ".js-plotly-plot, .fs-panels canvas"
STOCK = (
    *(sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("stock_page.py"))),
    *("--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"),
    "--server.port",
)

# A paint is a frame in which the curves differ from before, or the plane has a new answer.
PROBE = """
window.paints = [];
addEventListener("pointerdown", (event) => (window.pressed = event.timeStamp), true);
let [before, answers] = ["", 0];
addEventListener("painted", ({ target }) => (answers += target.matches(".fs-panels")));
(function look() {
  const lines = document.querySelector(".js-plotly-plot")?.querySelectorAll(".js-line") ?? [];
  const now = answers || [...lines].map((line) => line.getAttribute("d")).join("");
  // A timer set during a frame fires once that frame has been painted.
  if (now && now !== before) setTimeout(() => paints.push(performance.now()));
  before = now || before;
  requestAnimationFrame(look);
})();
"""


def _opened(browser: Browser, address: str) -> Page:
    page = browser.new_page(viewport=driver.LAPTOP)
    page.set_default_timeout(PATIENCE_MS)
    page.add_init_script(PROBE)
    page.goto(address)
    page.wait_for_function("paints.length")
    return page


def _spot(page: Page, across: float, down: float) -> tuple[float, float]:
    box = page.locator(CHART).first.bounding_box()
    assert box
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def launch() -> Iterator[Row]:
    """From starting the server to the first painted chart; the median of three."""

    def once(browser: Browser) -> float:
        start = time.perf_counter()
        # Python keeps its compiled files, as it does for users.
        keeping = {"PYTHONDONTWRITEBYTECODE": ""}
        with driver.serving(env=keeping) as address, _opened(browser, address):
            return time.perf_counter() - start

    with driver.chromium() as browser:
        times = [once(browser) for _ in range(LAUNCHES)]
    yield Row("Launch to first chart", [median(times)], limit=LAUNCH_SECONDS)


def clicks() -> Iterator[Row]:
    """From a click on Curves to the painted answer, beside a stock Streamlit chart; medians."""
    with app() as (browser, address):
        yield Row("Pointer to painted curves", [_click(browser, address)], limit=INSTANT)
        # From another folder, so that this project's Streamlit settings do not apply.
        with driver.serving(STOCK, cwd=Path(tempfile.gettempdir())) as stock:
            yield Row("The same with st.plotly_chart", [_click(browser, stock)])


def goals() -> Iterator[Row]:
    """From the pointer to every learner's painted answer on Control; medians."""
    with app() as (browser, address):
        walks, odds = (f"{address}/control?view={view}" for view in ("Navigation", "Bandits"))
        yield Row("A new goal", [_goal(browser, walks, ".fs-screens canvas")], limit=NEW_GOAL)
        yield Row("New odds", [_goal(browser, odds, ".fs-slider input")], limit=NEW_GOAL)
        if bodies.installed():
            speeds = f"{address}/control?family=cheetah-velocity"
            yield Row("A new speed", [_goal(browser, speeds, ".fs-slider input")])


def _goal(browser: Browser, address: str, target: str) -> float:
    times = []
    with _opened(browser, address) as page:
        page.wait_for_timeout(1000)
        box = page.locator(target).first.bounding_box()
        assert box
        for click in range(CLICKS):
            page.evaluate("paints.length = 0")
            across, down = 0.1 + 0.8 * click / CLICKS, 0.5 + 0.25 * (-1) ** click
            page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"])
            page.wait_for_timeout(1500)
            page.wait_for_function("paints.length")
            times.append(page.evaluate("paints[0] - pressed") / 1000)
    return median(times)


def _click(browser: Browser, address: str) -> float:
    times = []
    with _opened(browser, address) as page:
        for click in range(CLICKS):
            page.wait_for_timeout(600)
            page.mouse.move(*_spot(page, 0.15 + 0.6 * click / CLICKS, 0.5 + 0.2 * math.sin(click)))
            page.wait_for_timeout(200)
            page.evaluate("paints.length = 0")
            page.mouse.down()
            page.mouse.up()
            page.wait_for_timeout(400)  # Asking sooner would take the processor from the page.
            page.wait_for_function("paints.length")
            times.append(page.evaluate("paints[0] - pressed") / 1000)
    return median(times)


def drags() -> Iterator[Row]:
    """Painted answers while a point is dragged in circles."""
    six, usual = _costliest_six(), CurvesScene.opening()
    with app() as (browser, address):

        def curves(scene: CurvesScene) -> float:
            return _drag(browser, f"{address}/?{urlencode(scene.link())}")

        def row(feature: str, pause: float, least: int | None = None) -> Row:
            return Row(feature, [pause], limit=1 / least if least else None, rate=True)

        yield row("Curves, as it opens", curves(usual), CURVES_RATE)
        yield row(f"Curves, {six.family}: {', '.join(six.learners)}", curves(six), SIX_RATE)
        x, y = inputs.examples(usual.curves, MAX_POINTS - 1)  # the drag adds one
        crowded = usual.changed(points=list(zip(x, y, strict=True)))
        yield row(f"Curves, {MAX_POINTS} points", curves(crowded))
        yield row(f"Curves, {MAX_STEPS} steps", curves(usual.changed(steps=MAX_STEPS)))
        for family in PlaneScene.FAMILIES:
            pause = _drag(browser, f"{address}/classify?model={family}/maml")
            yield row(f"Plane, {family}, as it opens", pause, PLANE_RATE)


def _drag(browser: Browser, address: str) -> float:
    """Seconds from one painted answer to the next."""
    with _opened(browser, address) as page:
        page.wait_for_timeout(1000)
        (x, y), (right, top) = _spot(page, 0.45, 0.5), _spot(page, 0.65, 0.2)
        page.mouse.move(x, top)
        page.mouse.down()
        page.evaluate("paints.length = 0")
        start = time.perf_counter()
        while (elapsed := time.perf_counter() - start) < DRAG_SECONDS:
            across, up = math.sin(2 * elapsed), math.cos(2 * elapsed)
            # A move returns with the next frame. Any pause after it would miss some of the frames.
            page.mouse.move(x + (right - x) * across, y + (top - y) * up)
        return elapsed / max(page.evaluate("paints.length"), 1)


def _costliest_six() -> CurvesScene:
    """The scene, of any family, whose six learners take longest to answer."""
    scenes = {}
    for family in CURVE_FAMILIES:
        scene, costs = CurvesScene(family=family), {}
        for name in (name for name in store.cards() if name.startswith(f"{family}/")):
            alone = scene.changed(learners=[learner := name.partition("/")[2]])
            costs[learner] = seconds(partial(VIEW.picture, alone, "step"))
        six = sorted(costs, key=costs.__getitem__)[-6:]
        scenes[sum(costs[name] for name in six)] = scene.changed(learners=six)
    return scenes[max(scenes)]

"""The pages and their controls in Chromium, from a press to the page's last change."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page

from benchmarks import driver
from benchmarks.everything import inputs
from benchmarks.everything.library import TABLE_ROWS
from benchmarks.everything.rows import Row
from dashboard.app import shell
from dashboard.views.classify import page as classify
from dashboard.views.control import page as control

PATIENCE_MS = 30_000
# Buttons that are quick and change only the page. Sliders and tabs are found by looking.
BUTTONS = ("New task", "New episode", "An outlier", "Where next?", "Invent symbols", "Try again")
VIEWS = {
    "Classify": [kind.VIEW for kind in classify.VIEWS],
    "Control": [kind.VIEW for kind in control.KINDS],
}


@contextmanager
def app() -> Iterator[tuple[Browser, str]]:
    """A browser, and the address of a new server that has the user's data sets."""
    with (
        inputs.scratch_home(with_data=True) as home,
        driver.serving(env={"FEWSIGHT_HOME": str(home)}) as address,
        driver.chromium() as browser,
    ):
        yield browser, address


def _opened(browser: Browser, address: str) -> Page:
    page = browser.new_page(viewport=driver.LAPTOP)
    page.set_default_timeout(PATIENCE_MS)
    page.add_init_script(path=Path(__file__).with_name("stopwatch.js"))
    page.goto(address, wait_until="networkidle")
    page.wait_for_function("stopwatch.reading()", polling=100)
    return page


def _timed(page: Page, feature: str, action: Callable[[], object]) -> Row:
    page.evaluate("stopwatch.arm()")
    action()
    whole, silence = page.wait_for_function("stopwatch.reading()", polling=100).json_value()
    return Row(feature, [whole / 1000], silence=silence / 1000)


def _tour(page: Page) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each page and view, with the click that leads there. It starts and ends on the first."""
    first, *others = shell.PAGES.values()
    for title in (*others, first):
        yield title, page.get_by_role("link", name=title).click
        if title in VIEWS:
            opening, *views = VIEWS[title]
            for view in (*views, opening):
                yield f"{title}, {view}", page.get_by_role("radio", name=view).click


def openings() -> Iterator[Row]:
    """Each page's first and second opening, on a server that has shown only Curves."""
    with app() as (browser, address):
        with _opened(browser, address) as page:
            rounds = [[_timed(page, *stop) for stop in _tour(page)] for _ in range(2)]
        for first, second in zip(*rounds, strict=True):
            silence = max(first.silence or 0, second.silence or 0)
            yield replace(first, seconds=[*first.seconds, *second.seconds], silence=silence)
        with _opened(browser, address) as page:
            yield Row("A new visitor's first page", [page.evaluate("stopwatch.changed") / 1000])


def controls() -> Iterator[Row]:
    """Every tab; every slider by a notch and at both ends; buttons, drawing and uploading."""
    with app() as (browser, address), _opened(browser, address) as page:
        for title, go in _tour(page):
            _timed(page, title, go)
            if title not in VIEWS:  # its opening view comes round again
                yield from _controls(page, title)
        yield from _header(page)
        yield from _uploads(browser, address)


def _controls(page: Page, title: str) -> Iterator[Row]:
    for slider in page.get_by_test_id("stSidebar").locator(".stSlider:visible").all():
        yield from _slider(page, title, slider)
    for name in BUTTONS:
        if (button := page.get_by_role("button", name=name).filter(visible=True)).count():
            yield _timed(page, f"{title}: {name}", button.click)
    for name in ("Query", "Symbol A, example 1"):
        if (pad := page.get_by_label(name, exact=True)).count():
            stroke = partial(pad.drag_to, pad, target_position={"x": 20, "y": 60})
            yield _timed(page, f"{title}: a stroke on {name}", stroke)
    tabs = page.get_by_role("tab").all()
    for tab in tabs[1:] + tabs[:1]:
        yield _timed(page, f"{title}: tab {tab.inner_text()}", tab.click)


def _slider(page: Page, title: str, slider: Locator) -> Iterator[Row]:
    field = slider.get_by_role("slider")
    name = field.get_attribute("aria-label") or ""
    low, high, notch, usual = field.evaluate("f => [f.min, f.max, f.step, f.value].map(Number)")
    if notch != 1:  # it sets no size
        return

    def move(value: int) -> Row:
        track = field.locator("xpath=ancestor::*[@data-orientation][1]").bounding_box()
        thumb = field.locator("xpath=../..").bounding_box()
        assert track and thumb
        y = thumb["y"] + thumb["height"] / 2
        page.mouse.move(thumb["x"] + thumb["width"] / 2, y)
        page.mouse.down()
        page.mouse.move(track["x"] + track["width"] * (value - low) / (high - low), y)
        row = _timed(page, f"{title}: {name}, by a notch", page.mouse.up)
        assert float(field.input_value()) == value, (name, value, field.input_value())
        return row

    yield move(usual + 1 if usual < high else usual - 1)
    ends = (max(low, 1), high)
    large, small = (move(value).seconds[0] for value in ends[::-1])
    yield Row(f"{title}: {name}", [small, large], ends)
    if usual != ends[0]:
        move(usual)


def _header(page: Page) -> Iterator[Row]:
    for name in ("Pin", "Methods", "Report"):
        yield _timed(page, f"Header: {name}", page.locator(f".st-key-tools-{name.lower()}").click)
        if page.get_by_role("dialog").count():
            page.get_by_role("dialog").get_by_role("button", name="Close").click()
            page.wait_for_timeout(1000)


def _uploads(browser: Browser, address: str) -> Iterator[Row]:
    def upload(rows: int) -> Row:
        with inputs.scratch_home() as folder, _opened(browser, f"{address}/your_data") as page:
            field = page.locator("input[type=file]")
            choose = partial(field.set_input_files, inputs.table_file(folder, rows))
            return _timed(page, "Your data: upload a table", choose)

    small, large = map(upload, TABLE_ROWS)
    seconds = [*small.seconds, *large.seconds]
    yield replace(small, seconds=seconds, sizes=TABLE_ROWS, counting="rows")

"""What the browser tests do again and again."""

from urllib.parse import parse_qs, urlsplit

import numpy as np

from benchmarks.driver import settled

CHART = ".fs-main .fs-chart"


def visit(page, address="/", view="curves"):
    page.goto(address)
    settled(page, view)
    page.wait_for_url("**v=1*")
    return page


def do(page, action, *arguments, view="curves"):
    """Act, and wait until the server has taken the change into the address."""
    before = page.url
    action(*arguments)
    page.wait_for_function("before => location.href !== before", arg=before)
    settled(page, view)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tool(page, name):
    """One of the header's buttons. With a tooltip, Streamlit draws a hidden twin."""
    return page.locator(f".st-key-tools-{name} button:visible")


def within(element, across, down):
    box = element.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def spot(page, across, down):
    return within(page.locator(CHART), across, down)


def curves(page):
    return page.locator(f"{CHART} .js-line").evaluate_all("ls => ls.map(l => l.getAttribute('d'))")


def linked(page, name):
    return parse_qs(urlsplit(page.url).query, keep_blank_values=True).get(name, [None])[0]


def linked_points(page):
    return np.array([point.split(":") for point in linked(page, "points").split(",")], float)


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.path()


def swipe(page, places):
    touch = page.context.new_cdp_session(page)
    for index, (x, y) in enumerate(places):
        kind = "touchMove" if index else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def type_in_grid(page, text):
    """Replace the first cell of the table of points."""
    page.get_by_test_id("data-grid-canvas").focus()
    page.wait_for_selector('[data-testid^="glide-cell-"][aria-selected="true"]', state="attached")
    page.keyboard.press("Enter")
    page.locator(".gdg-input").fill(text)
    page.keyboard.press("Enter")

"""What the viewer does before the server has answered the last thing."""

from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.driver import settled
from dashboard.views.curves.scene import CurvesScene
from tests.browser.acting import button, curves, linked, linked_points, spot, visit


class Line:
    """A page's connection to Streamlit, on which the server's answers can be held up."""

    def __init__(self, page):
        self.held = None
        page.route_web_socket("**/stream", self.connect)

    def connect(self, socket):
        self.socket = socket
        socket.connect_to_server().on_message(self.relay)

    def relay(self, message):
        if self.held is None:
            self.socket.send(message)
        else:
            self.held.append(message)

    @contextmanager
    def slow(self):
        self.held = []
        yield
        held, self.held = self.held, None
        for message in held:
            self.socket.send(message)


@pytest.fixture
def line(page):
    return Line(page)


def test_play_waits_at_its_start_for_its_frames(page):
    visit(page)
    last, held = curves(page), []
    page.route("**/steps/**", lambda route: held.append(route))
    button(page, "Play").click()
    page.wait_for_timeout(900)  # three frames' time
    expect(page.locator(".fs-step")).to_have_text("Step 0 of 10")
    expect(page.locator(".fs-framed")).to_have_css("opacity", "0.25")
    held[-1].continue_()
    expect(page.locator(".fs-step")).to_have_text("Step 10 of 10")
    assert curves(page) == last


def test_a_click_straight_after_new_task_joins_the_new_tasks_points(page, line):
    visit(page)
    page.get_by_text("This task", exact=True).click()  # its Seed, too, then holds a stale value
    expect(page.get_by_role("spinbutton", name="Seed")).to_be_visible()
    with line.slow():
        page.get_by_role("button", name="New task").click()
        page.mouse.click(*spot(page, 0.3, 0.05))
    page.wait_for_url("**points=*")
    settled(page, "curves")
    assert linked(page, "seed") == "996" and len(linked_points(page)) == 6
    expected = CurvesScene.opening().changed(seed=996).listed()
    np.testing.assert_allclose(linked_points(page)[:5], expected, atol=1e-4)


def test_clicks_just_before_leaving_the_page_are_kept(page, line):
    visit(page)
    with line.slow():
        for across in (0.3, 0.5):
            page.mouse.click(*spot(page, across, 0.05))
        page.get_by_role("link", name="Studies").click()
    page.wait_for_url("**/studies?*")
    page.get_by_role("link", name="Curves").click()
    expect(page.locator(".fs-headline")).to_contain_text("From 7 points")


def test_a_click_just_before_a_reload_is_kept_once(page, line):
    visit(page)
    line.held = []
    page.mouse.click(*spot(page, 0.3, 0.05))
    page.reload(wait_until="commit")
    line.held = None
    page.wait_for_url("**points=*")
    assert len(linked_points(page)) == 6


def test_an_answer_does_not_rewrite_the_field_that_is_being_typed_in(page, line):
    visit(page, "/control", "navigation")
    with line.slow():
        page.get_by_label("Goal x").fill("-0.4")
        page.keyboard.press("Tab")
        page.keyboard.type("0.")
    page.wait_for_url("**goal=-0.4,0.3*")
    settled(page, "navigation")
    page.keyboard.type("25\n")
    page.wait_for_url("**goal=-0.4,0.25*")

    page.get_by_label("Goal y").fill("250")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Goal y must be a number from")).to_be_visible()
    assert linked(page, "goal") == "-0.4,0.25"

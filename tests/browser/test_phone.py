import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.driver import PHONE
from tests.browser.acting import do, linked_points, spot, swipe, visit, within


@pytest.fixture
def phone(new_page):
    return visit(new_page(viewport=PHONE, has_touch=True, is_mobile=True), "/?points=0:0")


def test_closing_the_sidebar_does_nothing_else(phone):
    sidebar = phone.get_by_test_id("stSidebar")
    close = phone.get_by_test_id("stSidebarCollapseButton").get_by_role("button")
    for place in (lambda: within(close, 0.5, 0.5), lambda: spot(phone, 0.95, 0.3)):
        phone.get_by_test_id("stExpandSidebarButton").tap()
        expect(close).to_be_in_viewport(ratio=1)
        close.tap(trial=True)  # waits until it stands still, and fails if something covers it
        phone.touchscreen.tap(*place())
        expect(sidebar).to_have_attribute("data-collapsed", "true")
    expect(phone.locator(".fs-point")).to_have_count(1)
    expect(phone.locator(".st-key-tour")).to_have_count(0)


def test_a_finger_drags_a_point_but_a_swipe_scrolls_the_page(phone):
    x, y = within(phone.locator(".fs-point"), 0.5, 0.5)
    do(phone, swipe, phone, [(x, y - up) for up in range(0, 100, 20)])
    assert linked_points(phone).shape == (1, 2) and linked_points(phone)[0, 1] > 2

    swipe(phone, [spot(phone, 0.25, 0.9) - np.array([0, up]) for up in range(0, 200, 20)])
    phone.wait_for_function("document.querySelector('.stMain').scrollTop > 50")
    expect(phone.locator(".fs-point")).to_have_count(1)

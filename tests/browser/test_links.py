"""Links, Undo and Back, on every kind of view."""

import pytest
from playwright.sync_api import expect

from benchmarks.driver import settled
from tests.browser.acting import button, do, linked, tool, visit, within


def shown(page):
    return page.locator(".fs-headline, .fs figure data, .fs-step").all_inner_texts()


def slide(name, key):
    return lambda page: page.get_by_role("slider", name=name).first.press(key)


def click_on(selector):
    return lambda page: page.mouse.click(*within(page.locator(selector).first, 0.3, 0.2))


def press(name):
    return lambda page: page.get_by_role("button", name=name).click()


@pytest.mark.parametrize(
    ("address", "view", "changes"),
    [
        (
            "/classify?family=clusters",
            "plane",
            [slide("Classes", "ArrowLeft"), slide("Steps", "Home"), click_on(".fs-panels canvas")],
        ),
        ("/classify?view=Sketch", "sketch", [press("Write D as the query")]),
        ("/classify?view=Episodes", "episodes", [press("New episode"), slide("Ways", "ArrowUp")]),
        ("/control", "navigation", [press("Try again"), slide("Updates", "Home")]),
    ],
    ids=["plane", "sketch", "episodes", "navigation"],
)
def test_a_scene_opens_elsewhere_and_is_undone_redone_and_gone_back_to(
    new_page, address, view, changes
):
    page, seen = visit(new_page(), address, view), []
    for change in changes:
        seen.append(shown(page))
        do(page, change, page, view=view)
    last, link = shown(page), page.url
    assert last != seen[-1]
    assert shown(visit(new_page(), link, view)) == last
    for act, expected in (
        (button(page, "Undo").click, seen[-1]),
        (lambda: page.keyboard.press("Control+Shift+Z"), last),
        (page.go_back, seen[-1]),
    ):
        do(page, act, view=view)
        expect(page.locator(".fs-headline, .fs figure data, .fs-step")).to_have_text(expected)


def test_back_from_a_rows_episode_finds_the_board_as_it_was(page):
    page.goto("/leaderboard?family=sinusoid&shots=10")
    page.wait_for_url("**v=1*")
    link, leader = page.url, page.locator(".fs-lead").inner_text()
    page.get_by_role("button", name="Worst episode").click()
    page.wait_for_url("**/?v=1*points=*")
    settled(page, "curves")
    page.go_back()
    expect(page.locator(".fs-lead")).to_have_text(leader)
    page.wait_for_url(link)


def test_a_pin_opens_its_scene_again_and_a_removed_one_comes_back(page):
    visit(page, "/?learners=np&shots=2")
    tool(page, "pin").click()
    expect(tool(page, "report")).to_contain_text("(1)")
    page.goto("/studies")
    tool(page, "report").click()
    page.get_by_placeholder("Add a caption").fill("Two points")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    tool(page, "report").click()
    button(page, "Remove").click()
    page.get_by_role("button", name="Bring back").click()
    expect(page.get_by_placeholder("Add a caption")).to_have_value("Two points")
    button(page, "Open").click()
    expect(page.locator(".fs-headline")).to_contain_text("From 2 points")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert linked(page, "learners") == "np"

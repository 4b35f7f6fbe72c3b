import pytest
from playwright.sync_api import expect

from benchmarks.driver import settled
from engine.tasks.control import bodies
from tests.browser.acting import do, linked, tool, visit

PICTURE = "canvas => canvas.toDataURL()"


def goal(page):
    return [float(part) for part in linked(page, "goal").split(",")]


def test_a_goal_is_clicked_dragged_and_typed_and_outlasts_a_reload(page):
    visit(page, "/control", "navigation")
    box = page.locator(".fs-screens canvas").nth(3).bounding_box()
    assert page.locator(".fs-scrubber").bounding_box()["y"] < 740

    def spot(x, y):
        return box["x"] + box["width"] * (0.5 + x / 1.3), box["y"] + box["height"] * (0.5 - y / 1.3)

    do(page, lambda: page.mouse.click(*spot(-0.3, -0.4)), view="navigation")
    assert goal(page) == pytest.approx([-0.3, -0.4], abs=0.02)
    page.mouse.click(*spot(-0.3, -0.4))  # a click on the goal must not remove it
    expect(page.locator(".fs-goal")).to_have_count(13)

    scores = page.locator(".fs-screens data").first
    still = scores.inner_text()
    page.mouse.down()
    page.mouse.move(*spot(0.1, 0.1), steps=3)
    expect(scores).not_to_have_text(still)  # before the pointer lifts
    do(page, page.mouse.up, view="navigation")
    assert goal(page) == pytest.approx([0.1, 0.1], abs=0.02)

    page.get_by_label("Goal x").fill("0.45")
    do(page, lambda: page.keyboard.press("Enter"), view="navigation")
    before = page.locator(".fs-screens data").all_inner_texts()
    page.reload()
    settled(page, "navigation")
    expect(page.get_by_label("Goal x")).to_have_value("0.45")
    assert page.locator(".fs-screens data").all_inner_texts() == before


def test_odds_are_set_by_keyboard_and_the_scrubber_replays_the_pulls(page):
    visit(page, "/control?view=Bandits", "bandit")
    do(page, lambda: page.get_by_label("Odds of arm 1").press("End"), view="bandit")
    assert goal(page)[0] == 1
    expect(page.locator(".fs-screens ol b").first).to_have_text("100%")
    page.get_by_role("slider", name="Time").press("Home")
    expect(page.locator(".fs-screens data").first).to_contain_text("0 wins")


@pytest.mark.skipif(not bodies.installed(), reason="the mujoco extra is absent")
def test_the_cheetah_turns_round_and_runs_in_a_pinned_report(page, tmp_path):
    visit(page, "/control?view=Locomotion", "locomotion")
    do(page, page.get_by_role("button", name="Forward").click, view="locomotion")
    expect(page.locator(".fs-headline")).to_contain_text("MAML goes forward")
    tool(page, "pin").click()
    page.get_by_role("button", name="Report (1)").click()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download", exact=True).click()
    saved.value.save_as(tmp_path / "report.html")

    report = page.context.new_page()
    report.goto((tmp_path / "report.html").as_uri())
    settled(report, "locomotion")
    canvas = report.locator(".fs-screens canvas").nth(1)
    end = canvas.evaluate(PICTURE)
    report.get_by_role("slider", name="Time").press("Home")
    assert canvas.evaluate(PICTURE) != end

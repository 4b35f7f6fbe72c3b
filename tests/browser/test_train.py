import re
import shutil

import pytest
from playwright.sync_api import expect

SLOW = {"timeout": 120_000}


@pytest.fixture(autouse=True)
def _leave_nothing(server_home):
    """Jobs outlive their server, but one whose folder is gone ends itself."""
    yield
    for folder in ("jobs", "models"):
        shutil.rmtree(server_home / folder, ignore_errors=True)


def test_a_run_survives_a_reload_leaves_curves_working_and_opens_there(page, new_page):
    headline = page.locator(".fs-train .fs-headline")

    def press(name):
        page.get_by_role("button", name=name).click(**SLOW)

    def start(iterations):
        page.get_by_role("spinbutton", name="Iterations").fill(iterations, **SLOW)
        page.keyboard.press("Enter")
        press("Start training")

    page.goto("/train")
    start("9000")
    expect(headline).to_contain_text("to go", **SLOW)
    page.reload()
    expect(page.get_by_role("spinbutton", name="Iterations")).to_have_value("9000")
    expect(headline).to_contain_text(re.compile(r"run-1.* of 9,000"), **SLOW)
    fit = page.locator(".fs-train section").first.locator(".js-line").last
    expect(fit).not_to_have_attribute("d", fit.get_attribute("d"), **SLOW)

    curves = new_page()
    curves.goto("/")
    expect(curves.locator(".fs-headline")).to_contain_text("From 5 points", **SLOW)
    curves.locator(".fs-editor").click(position={"x": 200, "y": 40})
    expect(curves.locator(".fs-headline")).to_contain_text("From 6 points", **SLOW)
    curves.close()

    start("20")
    expect(headline).to_contain_text("MAML (run-2) is waiting behind 1 other job", **SLOW)
    page.go_back()
    expect(headline).to_contain_text("MAML (run-1) is at iteration", **SLOW)
    press("Stop")
    expect(headline).to_contain_text("was stopped at", **SLOW)
    press("Delete")
    expect(headline).to_contain_text("MAML (run-2) trained in", **SLOW)
    press("Open in Curves")
    expect(page.locator(".fs-scores li span")).to_have_text(["MAML (run-2)", "MAML"], **SLOW)

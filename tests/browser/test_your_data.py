import zipfile

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import engine
from tests.browser.acting import button, linked


def test_a_table_goes_from_upload_to_curves_across_reloads_and_stays_private(new_page, tmp_path):
    levels = np.random.default_rng(0).normal(500, 50, (500, 1))
    wide = pd.DataFrame(levels * [1, 5, 2, 8, 3, 9], columns=range(1, 7)).rename_axis("<i>plant")
    wide.to_csv(tmp_path / "plants.csv", sep=";", decimal=",")
    page = new_page()
    page.goto("/your_data")
    page.locator("input[type=file]").set_input_files(tmp_path / "plants.csv")
    expect(page.get_by_text("500 tasks (<i>plant) of 6 rows")).to_be_visible()

    page.get_by_role("slider", name="Training effort").press("Home")
    page.get_by_role("button", name="Compare methods").click()
    expect(page.get_by_text("Training seven methods")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Open on Curves")).to_be_visible()
    expect(page.locator(".fs-lead")).to_contain_text("Meta-learning helps")

    with page.expect_download() as download:
        page.get_by_role("button", name="Model").first.click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "model")
    page.get_by_role("button", name="Open on Curves").click()
    expect(page.locator(".fs-point")).to_have_count(3)
    page.wait_for_url(lambda url: "view=Yours" in url)
    page.locator(".fs-editor").click(position={"x": 300, "y": 30})
    expect(page.locator(".fs-headline")).to_contain_text("From 4 points")
    page.reload()
    expect(page.locator(".fs-headline")).to_contain_text("From 4 points")
    assert linked(page, "points") is None
    (other := new_page()).goto(page.url)
    expect(other.get_by_text("this browser has not brought")).to_be_visible()

    page.get_by_role("button", name="Clear", exact=True).click()
    expect(page.locator(".fs-headline")).to_contain_text("Before seeing a point")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    shown = pd.read_csv(download.value.path())
    model = engine.load(tmp_path / "model")
    curve = shown[shown["series"] == model.learner.about.title]
    np.testing.assert_allclose(curve["y"], model.adapt([], []).predict(curve["x"]).mean, rtol=1e-4)

    page.get_by_role("link", name="Your data").click()
    expect(page.locator(".fs-lead")).to_contain_text("Meta-learning helps")
    page.get_by_role("button", name="Forget my work").click()
    button(page, "Forget it all").click()
    expect(page.get_by_text("Would meta-learning help on your problem?")).to_be_visible()

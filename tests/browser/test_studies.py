import csv

import pytest

from engine.studies import STUDIES
from engine.studies.base import title_of
from engine.studies.running import latest


def test_a_studys_csv_holds_every_panel_under_its_name(page):
    page.goto("/studies?study=shift")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").first.click(timeout=60_000)
    with download.value.path().open() as file:
        rows = {
            (r["panel"], r["series"], float(r["x"])): float(r["y"]) for r in csv.DictReader(file)
        }
    study = STUDIES["shift"]
    expected = {
        (panel.title, title_of(series), x): estimate.value
        for panel in study.panels
        for series, line in latest(study).lines(panel.name).items()
        for x, estimate in line.items()
    }
    assert rows == pytest.approx(expected, rel=1e-5)

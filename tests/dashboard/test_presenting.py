from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from dashboard.cli import app
from dashboard.figures import methods
from dashboard.views.curves.presets import PRESETS
from dashboard.views.curves.scene import CURVE_FAMILIES, CurvesScene
from engine.evaluation.surprise import unlike_family


def preset(name, family="sinusoid"):
    scene = CurvesScene(family=family)
    return PRESETS[name](scene)


@pytest.mark.parametrize("family", CURVE_FAMILIES)
def test_the_presets_are_what_their_names_say(family):
    assert len(preset("One point", family).listed()) == 1
    assert (preset("One side only", family).support()[0] < 0).all()
    scene = preset("An outlier", family)
    x, y = scene.support()
    assert (np.abs(scene.source.curve(x) - y) > 2).sum() == 1


def test_the_wrong_family_is_noticed():
    scene = preset("The wrong family")
    assert unlike_family(scene.curves, *scene.support(), scene.noise_level)


def test_the_guide_in_the_docs_is_the_registrys():
    written = (Path(__file__).parents[2] / "docs" / "methods.md").read_text(encoding="utf-8")
    assert written.strip() == methods.markdown(), "see its first paragraph"


def test_report_leaves_an_existing_file_alone(tmp_path):
    (path := tmp_path / "mine.html").write_text("mine")
    result = CliRunner().invoke(app, ["report", "--out", str(path)])
    assert (result.exit_code, path.read_text()) == (1, "mine")
    assert "--force" in result.output

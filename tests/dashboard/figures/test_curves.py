import numpy as np
import plotly.graph_objects as go
import pytest

from dashboard.views.curves.figures.rivals import upset
from dashboard.views.curves.page import VIEW
from dashboard.views.curves.scene import CurvesScene
from engine.models import store
from tests.dashboard.arrays import unpacked

SCENE = CurvesScene(learners=("maml", "np", "bayes"), bands=(50, 95), samples=True, steps=3)


@pytest.mark.parametrize("panels", [False, True])
def test_each_frame_equals_the_quick_answer_for_its_step(panels):
    scene = SCENE.changed(panels=panels)
    whole = VIEW.picture(scene, "all")
    for step, frame in enumerate(whole["figure"]["frames"]):
        data = [dict(trace) for trace in whole["figure"]["data"]]
        for index, change in zip(frame["traces"], frame["data"], strict=True):
            data[index] |= change
        quick = VIEW.picture(scene.changed(step=step), "step")
        # One step and all steps are batches of two sizes, which some processors round differently.
        for trace, alone in zip(data, quick["figure"]["data"], strict=True):
            np.testing.assert_allclose(unpacked(trace["y"]), unpacked(alone["y"]), atol=1e-5)
            assert trace | {"y": None} == alone | {"y": None}
        (reading,) = quick["readings"]
        scores = [pytest.approx(score, abs=1e-5) for score in reading["scores"]]
        assert whole["readings"][step] == reading | {"scores": scores}


def test_an_outline_is_the_whole_picture_without_the_earlier_curves():
    whole, outline = (VIEW.picture(SCENE, detail) for detail in ("all", "outline"))
    figure = {name: part for name, part in whole["figure"].items() if name != "frames"}
    assert outline == whole | {"detail": "outline", "figure": figure}


@pytest.mark.parametrize("panels", [False, True])
def test_plotly_accepts_the_figures(panels):
    whole = VIEW.picture(SCENE.changed(panels=panels), "all")
    assert len(go.Figure(whole["figure"]).frames) == len(go.Figure(whole["errors"]).frames) == 4


def test_the_bayes_reference_is_an_outline_in_every_panel():
    data = VIEW.picture(SCENE.changed(panels=True), "step")["figure"]["data"]
    band = "Bayes reference, 95% band, lower"
    outlines = [trace for trace in data if band in trace["meta"]["series"]]
    assert [trace.get("xaxis", "x") for trace in outlines] == ["x", "x2", "x3"]
    assert not any("fill" in trace for trace in outlines)


def test_axes_stay_still_while_points_move():
    near, far = (SCENE.changed(points=[point]) for point in [(0, 0), (50, 90)])
    layouts = [VIEW.picture(scene, "step")["figure"]["layout"] for scene in (near, far)]
    assert layouts[0] == layouts[1]


def pictured(*learners, **fields):
    return VIEW.picture(CurvesScene(learners=learners, **fields), "all")


@pytest.mark.parametrize(
    ("points", "said"),
    [
        ([(0, 1)], ""),
        ([(0, 9), (3, 0)], "partly off the chart."),
        ([(-5, 90), (0, 90), (5, 90)], "is off"),
    ],
)
def test_a_curve_that_leaves_the_chart_is_said_to_at_the_steps_where_it_does(points, said):
    before, *_, after = (r["headline"] for r in pictured("gp", points=points)["readings"])
    assert "off the chart" not in before
    assert said in after and ("off the chart" in after) == bool(said)


def test_a_note_says_when_the_safety_net_has_acted_and_for_whom():
    calm, wild = (pictured("finetune", "np", points=[p])["notes"] for p in [(1, 1), (90, 50)])
    assert not any("safety net" in note for note in calm)
    assert "Fine-tuning would have diverged here, so the safety net halved the steps." in wild


def test_a_simple_rival_is_named_only_if_it_clearly_wins():
    cards, family = store.cards(), SCENE.curves
    maml, ebgp, gp = ([cards[f"sinusoid/{name}"]] for name in ("maml", "ebgp", "gp"))
    found = upset(family, maml, ebgp + gp)
    assert found.rival.name == "ebgp" and "2,000 test tasks (5-shot)" in found.sentence
    assert upset(family, maml, gp) is None


def test_on_the_opening_family_a_note_says_when_no_wave_passes_through_the_points():
    step = [(x, 4 if x > 0 else -4) for x in (-4, -3, -2, -1, 1, 2, 3, 4)]
    assert "No curve of the family" in pictured("np", family="waves", points=step)["notes"][0]
    assert pictured("np", family="waves")["notes"] == []


def test_a_note_says_when_a_learner_has_too_few_steps():
    assert "should have 100 steps" in pictured("scratch-adam", "maml")["notes"][0]
    assert pictured("maml", steps=3)["notes"] == []


def test_side_by_side_gives_the_reference_a_panel_with_its_samples_beside_one_learner():
    shown = pictured("platipus", "bayes", family="sine-line", panels=True, samples=True)
    first = {f"{title}, sample 1": title for title in ("PLATIPUS", "Bayes reference")}
    panels = {
        first[name]: trace.get("xaxis", "x")
        for trace in shown["figure"]["data"]
        for name in trace["meta"]["series"]
        if name in first
    }
    assert shown["panels"] == 2 and panels == {"PLATIPUS": "x", "Bayes reference": "x2"}

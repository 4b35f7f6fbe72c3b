import json
import re
import shutil
from base64 import b64decode
from dataclasses import replace
from functools import partial

import numpy as np
import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest

import engine
from dashboard.figures.classes import verdict
from dashboard.figures.series import Series
from dashboard.figures.style import translucent
from dashboard.live import inside, models
from dashboard.views.classify import controls, getting_data, plane, sketch
from engine import data
from engine.errors import FewsightError
from engine.evaluation.classifying import image_task
from engine.evaluation.regions import grid
from engine.evaluation.reuse import feature_reuse
from engine.models.model import Model
from engine.paths import SHIPPED
from engine.tasks.episode import EpisodeSpec
from engine.tasks.images import OMNIGLOT
from tests.dashboard.views.pages import open_page, painted

POINTS = [[-3, 1, 2], [3, 2, 7], [0, -3, 9]]


@pytest.fixture(autouse=True)
def fresh_cards():
    models.refresh()
    yield
    models.refresh()


visit = partial(open_page, "classify")


def post(app, view, **message):
    app.session_state[f"classify-{view}"] = {"envelope": {"id": str(message), "message": message}}
    return painted(app.run())


def test_the_regions_are_the_engines_answers_in_the_viewers_classes(home):
    app = visit()
    picture = post(app, "plane", points=POINTS, tested=False)
    x, labels = np.array(POINTS)[:, :2], np.array(POINTS)[:, 2]
    expected = engine.load("rings/maml").adapt(x, labels, steps=10).predict(grid((-5, 5)))
    maps = picture["learners"][0]["maps"]
    assert np.mean(list(b64decode(maps[-1]["winner"])) == expected.labels) > 0.999
    assert picture["tests"] == []
    assert go.Figure(picture["accuracy"]).data[1].y[0] == pytest.approx(1 / 3)

    dragging = plane.preview({"request": json.dumps({"board": picture["board"], "step": 2})})
    whole = plane.steps({"request": json.dumps({"board": picture["board"]})})
    assert dragging["learners"][0]["maps"] == whole["learners"][0]["maps"][2:3]
    assert maps == whole["learners"][0]["maps"][-1:]
    assert (picture["accuracy"], picture["headlines"]) == tuple(
        json.loads(json.dumps(whole[part])) for part in ("accuracy", "headlines")
    )


def test_the_first_view_tells_the_learners_apart_and_tints_their_tags(home):
    app = visit()
    learners = painted(app)["learners"]
    scores = {each["title"]: int(each["maps"][-1]["score"][:-1]) for each in learners}
    assert min(scores["MAML"], scores["Neural Process"]) > scores["Fine-tuning"] + 15
    (style,) = (each.proto.body for each in app.get("html"))
    assert all(translucent(each["colour"], 0.2) in style for each in learners)


@pytest.mark.parametrize(
    ("view", "family"), [("Plane", "rings"), ("Sketch", "omniglot"), ("Episodes", "omniglot")]
)
def test_a_learner_built_for_fewer_classes_is_left_out_and_named(view, family, home, monkeypatch):
    maml, load = engine.load(f"{family}/maml"), models.load
    recipe = maml.card.recipe.model_copy(update={"options": {"ways": 4}})
    narrow = replace(maml, card=maml.card.model_copy(update={"recipe": recipe}))
    monkeypatch.setattr(models, "load", lambda name: narrow if name == maml.name else load(name))
    monkeypatch.setattr(controls, "_usual", lambda *_: [maml.name, f"{family}/protonet"])
    shown = json.dumps(painted(visit(view=view)))
    assert "MAML cannot take 5 classes" in shown
    assert re.search("ProtoNet (gets|reads)", shown)


@pytest.mark.parametrize(
    "change", [{"family": "sinusoid"}, {"learners": ["omniglot/maml"]}, {"steps": 10**6}]
)
def test_a_preview_of_an_impossible_board_is_refused(change, home):
    board = painted(visit())["board"] | change
    with pytest.raises(FewsightError, match=next(iter(change))):
        plane.preview({"request": json.dumps({"board": board, "step": 1})})


@pytest.mark.parametrize("points", [[[0, 0, 10]], [[0, "x", 1]], [[0, 0, 1]] * 201])
def test_bad_points_are_refused_and_the_old_ones_kept(points, home):
    app = visit()
    post(app, "plane", points=POINTS)
    assert post(app, "plane", points=points)["points"] == POINTS
    assert "points" in app.toast[0].value


@pytest.mark.parametrize("points", [[], POINTS[:1]])
def test_fewer_than_two_classes_ask_for_more(points, home):
    assert "two or more classes" in post(visit(), "plane", points=points)["headlines"][-1]


def test_one_point_inside_a_circle_leaves_platipus_with_several_boundaries(home):
    picture = painted(visit(model="circles/platipus"))
    assert [label for *_, label in picture["points"]] == [1]
    sampled = {each["title"]: each["maps"][-1]["sampled"]["bdata"] for each in picture["learners"]}
    assert sampled["PLATIPUS"] and not sampled["MAML"]


def test_a_link_opens_a_users_model_beside_the_shipped_ones(home):
    mine = shutil.copytree(SHIPPED / "clusters/maml", home / "models/clusters/maml@mine")
    card = json.loads((mine / "card.json").read_text())
    card["recipe"]["variant"] = "mine"
    (mine / "card.json").write_text(json.dumps(card))
    learners = painted(visit(model="clusters/maml@mine"))["learners"]
    assert [each["title"] for each in learners[:2]] == ["MAML (mine)", "MAML"]
    app = visit(model=str(mine))
    assert "no classifier called" in app.warning[0].value
    assert painted(app)["learners"][0]["title"] == "MAML"


def test_a_new_query_does_not_adapt_again_but_a_new_symbol_does(home, monkeypatch):
    app = visit(view="Sketch")
    opening = painted(app)
    assert opening["seen"] and len(opening["scene"]["symbols"]) == 5
    calls, adapt = [], Model.adapt
    monkeypatch.setattr(Model, "adapt", lambda *given: calls.append(1) or adapt(*given))

    scene = opening["scene"] | {"query": opening["scene"]["symbols"][3][0]}
    answers = {
        each["title"]: each["shares"] for each in post(app, "sketch", scene=scene)["learners"]
    }
    assert [share["best"] for share in answers["Neural Process"]] == [
        False,
        False,
        False,
        True,
        False,
    ]
    assert not calls

    scene["symbols"][0] = [[]]
    learners = post(app, "sketch", scene=scene)["learners"]
    assert len(calls) == len(learners)
    assert learners[0]["shares"][0]["text"] == "–"
    assert sum(share["share"] for share in learners[0]["shares"]) == pytest.approx(1)


def test_sketches_can_be_invented_and_copied_without_a_pointer(home):
    app = visit(view="Sketch")
    app.multiselect[0].set_value(["omniglot/protonet"])
    blank = {"symbols": [[[]], [[]], [[]]]}
    assert post(app, "sketch", scene=blank)["headline"] == "Draw at least two symbols."
    post(app, "sketch", scene=blank, write=1)
    assert "Draw that symbol first" in app.toast[0].value
    invented = sketch.Pads(**post(app, "sketch", scene=blank, invent=True)["scene"])
    assert len({*invented.symbols, (invented.query,), ((),)}) == 5


def test_without_data_an_episode_is_synthetic_and_shows_the_engines_answers(home):
    app = visit(view="Episodes")
    picture = painted(app)
    assert picture["source"].startswith("From-scratch track.") and "Synthetic" in picture["source"]
    task = image_task(OMNIGLOT, data.invented_alphabets(), EpisodeSpec.fixed(1, 4, 5), seed=0)
    labels = engine.load("omniglot/maml").adapt(*task.support, steps=5).predict(task.query.x).labels
    maml = picture["learners"][0]
    assert [label for label, _ in maml["answers"][-1]] == labels.tolist()
    assert go.Figure(picture["accuracy"]).data[1].y[-1] == np.mean(labels == task.query.labels)
    assert len(go.Figure(maml["embedding"]).frames) == 6


def test_a_learner_picked_by_kind_joins_the_episode_and_shows_its_inside(home):
    app = visit(view="Episodes")
    app.session_state["classify-browse"] = True
    app.run().pills("classify-Model").set_value(["omniglot/metanet"])
    app.session_state["classify-inside"] = True
    assert app.run().multiselect[0].value[-1] == "omniglot/metanet"
    drawn = [json.loads(each.proto.json)["data"] for each in app.get("bidi_component")]
    assert [each["description"] for each in drawn[1:]] == [inside.ATTENTION, inside.STEP_SIZES]
    assert "MetaNet" in json.dumps(drawn[1]) and "MAML" in json.dumps(drawn[2])


@pytest.mark.parametrize("view", ["Sketch", "Episodes"])
def test_a_view_opens_from_scratch_with_the_pretrained_track_a_click_away(view, home):
    app = visit(view=view)
    assert app.multiselect[0].value == [f"omniglot/{n}" for n in ("maml", "finetune", "np")]
    assert "MAML (pretrained)" not in app.multiselect[0].options
    app.segmented_control("classify-track-omniglot").set_value("pretrained").run()
    names = ("maml", "finetune", "protonet")
    assert app.multiselect[0].value == [f"omniglot/{name}@pretrained" for name in names]
    assert "MAML" not in app.multiselect[0].options
    said = painted(app).get("source", "") + " ".join(each.value for each in app.main.caption)
    assert "Pretrained track." in said and "From-scratch" not in said


def test_a_link_to_a_pretrained_model_opens_its_track(home):
    app = visit(model="omniglot/protonet@pretrained")
    assert app.segmented_control("classify-track-omniglot").value == "pretrained"
    assert painted(app)["learners"][0]["title"] == "ProtoNet (pretrained)"


def test_an_episode_shows_how_far_each_layer_moved_and_the_accuracy_with_the_body_frozen(home):
    app = visit(view="Episodes")
    app.session_state["classify-reuse"] = True
    app.run()
    task = image_task(OMNIGLOT, data.invented_alphabets(), EpisodeSpec.fixed(1, 4, 5), seed=0)
    found = feature_reuse(engine.load("omniglot/maml"), task, 5)
    [said] = [each.value for each in app.main.markdown if each.value.startswith("**MAML.**")]
    assert f"{found.frozen_accuracy:.0%} with those layers frozen" in said
    drawn = json.loads(app.get("bidi_component")[1].proto.json)["data"]["figure"]["data"]
    assert [bars["name"] for bars in drawn] == ["MAML", "Fine-tuning"]
    assert drawn[0]["x"] == ["Block 1", "Block 2", "Block 3", "Block 4", "Head"]
    assert drawn[0]["y"] == pytest.approx(list(found.moved.values()))


def test_a_shared_server_refuses_a_huge_episode_before_any_work(home, monkeypatch):
    app = visit(view="Episodes")
    monkeypatch.setattr("dashboard.access.open_to_others", lambda: True)
    assert painted(app.segmented_control("classify-track-omniglot").set_value("pretrained").run())
    monkeypatch.delattr("dashboard.live.workers.run")
    for name, most in (("ways", 20), ("shots", 5), ("steps", 20)):
        app.slider(f"classify-episodes-{name}").set_value(most)
    learners = app.multiselect[0]
    learners.set_value(models.names("omniglot", "pretrained")[:16]).run()
    assert "too much work for a shared server" in app.warning[0].value
    assert not app.exception and not app.get("bidi_component")


@pytest.mark.parametrize("name", data.DATA_SETS)
def test_an_episode_of_a_real_data_set_comes_from_its_test_classes(name):
    if not data.available(name):
        pytest.skip(f"needs the data set: {data.DATA_SETS[name].command}")
    app = AppTest.from_string("from dashboard.views.classify import episodes; episodes.show()")
    app.session_state["classify-episodes-family"] = name
    app.session_state[f"classify-episodes-{name}"] = [f"{name}/protonet"]
    picture = painted(app.run(timeout=60))
    held_out = {
        label.split("/")[0].replace("_", " ") for label in data.open_split(name, "test").names
    }
    assert {each["name"].split(",")[0] for each in picture["classes"]} <= held_out
    assert " Test classes of " in picture["source"]


def test_only_a_viewer_on_this_machine_is_offered_the_download_and_the_import(home, monkeypatch):
    def cut(progress):
        progress(1, 2, "Downloading")
        raise FewsightError("the connection was cut")

    monkeypatch.setattr(getting_data, "download_omniglot", cut)
    app = visit(view="Episodes")
    assert "was cut" in app.main.button[0].click().run().error[0].value
    app.text_input[0].set_value(str(home / "nowhere"))
    assert "does not exist" in app.main.button[1].click().run().error[0].value

    monkeypatch.setattr("dashboard.access.open_to_others", lambda: True)
    app.main.button[0].click().run()
    assert not (app.main.button or app.text_input or app.error)
    assert "fewsight data download omniglot" in app.main.markdown[0].value
    assert " Synthetic: " in painted(app)["source"]


@pytest.mark.parametrize(
    ("scores", "step", "sentence"),
    [
        ((0.9, 0.5, 0.7), 1, "From X and 1 step, MAML gets 90% of Y right; Fine-tuning gets 50%."),
        ((0.2, 0.2, 0.2), 0, "Before adapting, every learner gets 20% of Y right."),
        ((0.5,), 2, "From X and 2 steps, MAML gets 50% of Y right."),
    ],
)
def test_the_headline_states_the_scores(scores, step, sentence):
    learners = map(Series.of, ("maml", "finetune", "protonet"))
    assert verdict(dict(zip(learners, scores, strict=False)), step, "X", "Y") == sentence


@pytest.mark.parametrize(("name", "pinnable"), [("omniglot", True), ("mini-imagenet", False)])
def test_a_rows_episode_can_be_pinned_unless_its_photos_may_not_be_passed_on(name, pinnable):
    if not data.available(name):
        pytest.skip(f"{name} is not imported")
    app = visit(model=f"{name}/protonet", benchmark=f"{name}, 5-way 1-shot", episode="3")
    assert ("pins-offered" in app.session_state) == pinnable
    assert app.slider[0].value > 1  # the rivals of a one-pass learner keep their steps

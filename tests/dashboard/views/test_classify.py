import json
import re
import shutil
from base64 import b64decode
from dataclasses import replace
from functools import partial

import numpy as np
import plotly.graph_objects as go
import pytest

import engine
from dashboard.figures.classes import verdict
from dashboard.live import inside, models
from dashboard.views.classify.episodes import getting_data
from dashboard.views.classify.episodes.scene import EpisodeScene
from dashboard.views.classify.plane import page as plane
from dashboard.views.classify.plane.scene import PlaneScene
from dashboard.workspace import pins
from engine import data
from engine.display.series import Series
from engine.display.style import translucent
from engine.errors import FewsightError
from engine.evaluation.classifying import image_task
from engine.evaluation.regions import grid
from engine.evaluation.reuse import feature_reuse
from engine.models.model import Model
from engine.paths import SHIPPED
from engine.tasks.episode import EpisodeSpec
from engine.tasks.images import OMNIGLOT
from tests.dashboard.views.pages import (
    choose,
    edit,
    fetch,
    linked,
    mounted,
    open_page,
    painted,
    press,
    said,
    send,
    titles,
    widget,
)

POINTS = [[-3, 1, 2], [3, 2, 7], [0, -3, 9]]

visit = partial(open_page, "classify")


def post(app, **changes):
    return painted(edit(app, **changes))


def test_the_regions_are_the_engines_answers_in_the_viewers_classes(home):
    picture = post(visit(), points=POINTS, tested=False)
    x, labels = np.array(POINTS)[:, :2], np.array(POINTS)[:, 2]
    expected = engine.load("rings/maml").adapt(x, labels, steps=10).predict(grid((-5, 5)))
    maps = picture["learners"][0]["maps"]
    assert np.mean(list(b64decode(maps[-1]["winner"])) == expected.labels) > 0.999
    assert picture["tests"] == []
    assert go.Figure(picture["accuracy"]).data[1].y[0] == pytest.approx(1 / 3)

    dragging, whole = fetch(plane.VIEW, "step", picture, step=2), fetch(plane.VIEW, "all", picture)
    assert dragging["learners"][0]["maps"] == whole["learners"][0]["maps"][2:3]
    assert maps == whole["learners"][0]["maps"][-1:]
    assert (picture["accuracy"], picture["headlines"]) == (whole["accuracy"], whole["headlines"])


def test_the_first_view_tells_the_learners_apart_and_tints_their_tags(home):
    app = visit()
    learners = painted(app)["learners"]
    scores = {each["title"]: int(each["maps"][-1]["score"][:-1]) for each in learners}
    assert min(scores["MAML"], scores["Neural Process"]) > scores["Fine-tuning"] + 15
    style = "".join(each.proto.body for each in app.get("html"))
    assert all(translucent(each["colour"], 0.2) in style for each in learners)


@pytest.mark.parametrize(
    ("view", "family"), [("Plane", "rings"), ("Sketch", "omniglot"), ("Episodes", "omniglot")]
)
def test_a_learner_built_for_fewer_classes_is_left_out_and_named(view, family, home, monkeypatch):
    maml, load = models.load(f"{family}/maml"), models.load
    recipe = maml.card.recipe.model_copy(update={"options": {"ways": 4}})
    narrow = replace(maml, card=maml.card.model_copy(update={"recipe": recipe}))
    monkeypatch.setattr(models, "load", lambda name: narrow if name == maml.name else load(name))
    shown = json.dumps(painted(visit(view=view, learners="maml,protonet")))
    assert "MAML cannot take 5 classes" in shown
    assert re.search("ProtoNet (gets|reads)", shown)


@pytest.mark.parametrize("change", [{"family": "sinusoid"}, {"steps": 10**6}])
def test_a_preview_of_an_impossible_scene_is_refused(change, home):
    with pytest.raises(FewsightError, match=next(iter(change))):
        fetch(plane.VIEW, "step", painted(visit()), **change)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([[0, 0, 10]], "These points can be of 10 classes at most."),
        ([[0, 6, 1]], "The point (0, 6) is off the plane, -5 to 5."),
        ([[0, "x", 1]], "A value in “Points” must be a number."),
        ([[0, 0, 1]] * 201, "“Points” can have at most 200 entries."),
    ],
)
def test_bad_points_are_refused_and_the_old_ones_kept(points, cause, home):
    app = edit(visit(), points=POINTS)
    assert post(app, points=points)["points"] == POINTS
    assert said(app.toast) == cause


@pytest.mark.parametrize(
    "change",
    [
        lambda app: press(app, "New task"),
        lambda app: choose(app, "Classes", 3),
        lambda app: choose(app, "Task family", "circles"),
    ],
    ids=["task", "classes", "family"],
)
def test_undo_brings_back_the_task_with_its_points_and_so_the_same_scores(change, home):
    points = painted(app := visit())["points"]
    before = post(app, points=[*points, [0, 0, 0]])
    after = painted(change(app))
    assert after["tests"] != before["tests"] and len(after["points"]) < 6
    assert painted(send(app, "undo"))["headlines"] == before["headlines"]
    assert painted(send(app, "redo"))["headlines"] == after["headlines"]


@pytest.mark.parametrize(
    ("link", "changes"),
    [
        ({"family": "clusters"}, {"ways": 4, "steps": 2, "points": POINTS, "step": 1}),
        ({"view": "Sketch"}, {"symbols": [[[[[0, 0], [1, 1]]], []], [[[[0.5, 0], [0.5, 1]]]]]}),
        ({"view": "Sketch"}, {"track": "pretrained", "query": []}),
        ({"view": "Episodes"}, {"ways": 3, "seed": 4, "learners": ["np"], "step": 1}),
        ({"model": "clusters/np", "benchmark": "clusters, 5-way 1-shot", "episode": "7"}, {}),
    ],
)
def test_the_address_opens_the_same_picture_in_another_browser(link, changes, home):
    app = edit(visit(**link), **changes)
    own = {"visitor": "", "undoable": False}
    assert not app.toast and painted(app) | own == painted(visit(**linked(app))) | own


def test_a_pin_is_open_at_the_scrubbers_step(home):
    app = press(edit(visit(), step=2), "Pin")
    ((module, picture),) = [each.scene for each in pins.sections(app.session_state["workspace"])]
    assert (module, picture["scene"]["step"], picture["detail"]) == ("plane", 2, "all")


def test_a_drawing_of_too_many_strokes_is_refused_in_the_pages_own_words(home):
    app = edit(visit(view="Sketch"), query=[[[0.5, 0.5]]] * 51)
    assert said(app.toast) == "A drawing holds 50 strokes, so the last one was left out."


@pytest.mark.parametrize(
    ("learners", "shown"),
    [
        ("maml,protonet", "maml,protonet"),
        ("maml,finetune,anil", "maml@pretrained,finetune@pretrained,anil"),
    ],
)
def test_a_link_without_a_track_opens_one_with_all_its_learners(learners, shown, home, monkeypatch):
    monkeypatch.setattr(data, "available", lambda name: True)
    found = EpisodeScene.from_link({"family": "mini-imagenet", "learners": learners}).inputs()
    assert ",".join(series.name for series in found) == shown and not found.problems


def test_a_link_cannot_mix_the_tracks(home):
    app = visit(view="Sketch", track="pretrained", learners="maml,np")
    assert titles(app) == ["MAML (pretrained)"] and "on the other track" in said(app.warning)


@pytest.mark.parametrize("points", [[], POINTS[:1]])
def test_fewer_than_two_classes_ask_for_more(points, home):
    assert "two or more classes" in post(visit(), points=points)["headlines"][-1]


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
    assert "no model called" in said(app.warning)
    assert painted(app)["learners"][0]["title"] == "MAML"


def test_a_new_query_does_not_adapt_again_but_a_new_symbol_does(home, monkeypatch):
    app = visit(view="Sketch")
    symbols = painted(app)["symbols"]
    assert painted(app)["seen"] and len(symbols) == 5
    calls, adapt = [], Model.adapt
    monkeypatch.setattr(Model, "adapt", lambda *given: calls.append(1) or adapt(*given))

    *_, process = post(app, query=symbols[3][0])["learners"]
    assert [share["best"] for share in process["shares"]].index(True) == 3
    assert not calls

    learners = post(app, symbols=[[[]], *symbols[1:]])["learners"]
    assert len(calls) == len(learners)
    assert learners[0]["shares"][0]["text"] == "–"
    assert sum(share["share"] for share in learners[0]["shares"]) == pytest.approx(1)


def test_sketches_can_be_invented_and_copied_without_a_pointer(home):
    app = visit(view="Sketch", learners="protonet")
    assert post(app, symbols=[[[]], [[]], [[]]])["headline"] == "Draw at least two symbols."
    assert "Draw that symbol first" in said(send(app, "write", symbol=1).toast)
    invented = painted(send(app, "invent"))
    assert len({*map(str, invented["symbols"]), str([invented["query"]]), "[[]]"}) == 5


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


def test_a_learner_that_joins_the_episode_shows_its_inside(home):
    app = visit({"classify-inside": True}, view="Episodes", learners="maml,metanet")
    _, attention, steps = (each["data"] for each in mounted(app))
    assert (attention["description"], steps["description"]) == (inside.ATTENTION, inside.STEP_SIZES)
    assert "MetaNet" in json.dumps(attention) and "MAML" in json.dumps(steps)


@pytest.mark.parametrize("view", ["Sketch", "Episodes"])
def test_a_view_opens_from_scratch_with_the_pretrained_track_a_click_away(view, home):
    app = visit(view=view)
    assert app.multiselect[0].value == ["maml", "finetune", "np"]
    assert "MAML (pretrained)" not in app.multiselect[0].options
    widget(app, "Track").set_value("pretrained").run()
    names = ("maml", "finetune", "protonet")
    assert app.multiselect[0].value == [f"{name}@pretrained" for name in names]
    assert "MAML" not in app.multiselect[0].options
    words = painted(app).get("source", "") + " ".join(each.value for each in app.main.caption)
    assert "Pretrained track." in words and "From-scratch" not in words


def test_a_link_to_a_pretrained_model_opens_its_track(home):
    app = visit(model="omniglot/protonet@pretrained")
    assert widget(app, "Track").value == "pretrained"
    assert painted(app)["learners"][0]["title"] == "ProtoNet (pretrained)"


def test_an_episode_shows_how_far_each_layer_moved_and_the_accuracy_with_the_body_frozen(home):
    app = visit(view="Episodes")
    app.session_state["classify-reuse"] = True
    app.run()
    task = image_task(OMNIGLOT, data.invented_alphabets(), EpisodeSpec.fixed(1, 4, 5), seed=0)
    found = feature_reuse(engine.load("omniglot/maml"), task, 5)
    [words] = [each.value for each in app.main.markdown if each.value.startswith("**MAML.**")]
    assert f"{found.frozen_accuracy:.0%} with those layers frozen" in words
    drawn = painted(app, 1)["figure"]["data"]
    assert [bars["name"] for bars in drawn] == ["MAML", "Fine-tuning"]
    assert drawn[0]["x"] == ["Block 1", "Block 2", "Block 3", "Block 4", "Head"]
    assert drawn[0]["y"] == pytest.approx(list(found.moved.values()))


def test_a_shared_server_refuses_a_huge_episode_before_any_work(home, monkeypatch):
    app = visit(view="Episodes")
    monkeypatch.setattr("dashboard.access.open_to_others", lambda: True)
    assert painted(widget(app, "Track").set_value("pretrained").run())
    # Only photos pass the real limit, and they need a data set.
    monkeypatch.setattr("dashboard.views.classify.episodes.page.MOST_WORK", 5_000_000)
    monkeypatch.delattr("dashboard.live.workers.run")  # going back is answered from the cache
    edit(app, ways=20, shots=5, steps=20, learners=models.learners("omniglot", "pretrained"))
    assert "too much work for a shared server" in said(app.info) and not mounted(app)
    assert len(painted(press(app, "Undo"))["classes"]) == 5


@pytest.mark.parametrize("name", data.DATA_SETS)
def test_an_episode_of_a_real_data_set_comes_from_its_test_classes(name):
    if not data.available(name):
        pytest.skip(f"needs the data set: {data.DATA_SETS[name].command}")
    picture = painted(visit(model=f"{name}/protonet"))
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
    assert "was cut" in press(app, "Download it").error[0].value
    app.text_input[0].set_value(str(home / "nowhere"))
    assert "does not exist" in press(app, "Import").error[0].value

    monkeypatch.setattr("dashboard.access.open_to_others", lambda: True)
    press(app, "Download it")
    assert "Download it" not in [button.label for button in app.button]
    assert not (app.text_input or app.error)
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
    assert widget(app, "Pin").disabled != pinnable
    assert app.slider[0].value > 1  # the rivals of a one-pass learner keep their steps


@pytest.mark.parametrize("family", PlaneScene.FAMILIES)
def test_a_plane_opens_at_the_steps_that_its_models_are_scored_after(family):
    steps = engine.load(f"{family}/maml").learner.default_steps
    assert PlaneScene.from_link({"model": f"{family}/maml"}).steps == steps

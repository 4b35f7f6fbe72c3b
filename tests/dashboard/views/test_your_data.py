import io
import json
import threading

import numpy as np
import pandas as pd
import pytest
from dashboard.private import Work
from dashboard.views.your_data.state import Upload
from PIL import Image
from streamlit.testing.v1 import AppTest

from dashboard import private
from dashboard.live import models
from dashboard.views.curves import own
from dashboard.views.your_data import images, state
from dashboard.views.your_data.figures import preview_figure
from dashboard.views.your_data.report import report
from engine.data import invented_alphabets
from engine.errors import FewsightError
from engine.evaluation.frozen import RESULT, FrozenResult
from engine.fitting import folds
from engine.fitting.image_set import ImageSet, Photo
from engine.models import store

NAME = "<img src=x onerror=alert(1)> **y**"


def table():
    random = np.random.default_rng(0)
    rows = [
        (f"<b>{task}", f"0{month}/01/2024", 5e6 + level * month)
        for task, level in enumerate(random.normal(0, 1e5, 10))
        for month in range(1, 8)
    ]
    return pd.DataFrame(rows, columns=["task", "when", NAME]).to_csv(index=False).encode()


def page(module="your_data", **session):
    app = AppTest.from_string(
        f"from dashboard.views.{module} import show; show()", default_timeout=60
    )
    for key, value in session.items():
        app.session_state[key] = value
    return app.run()


def headline(app):
    return app.get("html")[0].proto.body


def chart(app):
    proto = app.get("bidi_component")[0].proto
    return json.loads(proto.json or proto.mixed.json)["data"]


@pytest.fixture(scope="module", autouse=True)
def allowed_and_short():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FEWSIGHT_JOBS", "on")
        patch.setattr(folds, "ENOUGH_HELD_OUT", 1)
        yield


@pytest.fixture(scope="module")
def finished():
    """The page after a visitor has settled an ambiguous date and compared the methods."""
    upload = Upload("sales.csv", table())
    app = page(**{state.KEY: upload})
    assert "Reading the file" in app.error[0].value
    app.selectbox(key="curves-own-dates").select("month-first").run()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("engine.fitting.plan.ITERATIONS", {"finetune": 2, "maml": 2, "np": 2})
        next(button for button in app.button if button.label == "Compare methods").click().run()
        upload.work.thread.join()
    return app.run()


@pytest.fixture
def fit(finished):
    return finished.session_state[state.KEY].work.result


def curves(fit):
    app = AppTest.from_string(
        "import streamlit as st; from dashboard.views.curves import own, show\n"
        "if fit := st.session_state.pop('fit', None): own.open_fit(fit)\n"
        "show()",
        default_timeout=60,
    )
    app.session_state["fit"] = fit
    return app.run()


def test_a_finished_run_shows_its_verdict_and_downloads(finished):
    assert "Too few tasks to tell" in headline(finished)
    labels = [button.proto.label for button in finished.get("download_button")]
    assert labels == ["Predictions", "Report", "Model"]


def test_names_from_the_file_stay_text(finished, fit):
    assert r"\<img src\=x" in finished.main.markdown[0].value
    for shown in (
        report(fit).decode(),
        str(preview_figure(fit.collection)),
        str(chart(curves(fit))["figure"]),
    ):
        assert "<img src=x" not in shown and "&lt;img src=x" in shown


def test_curves_opens_a_held_out_task_and_takes_clicked_points_in_the_users_units(fit):
    app = curves(fit)
    before = chart(app)
    assert not app.query_params and len(before["points"]) == 3
    assert before["figure"]["layout"]["xaxis"]["ticktext"][0] == "Jan 2024"
    message = {"action": "points", "points": [*before["points"], [40.5, 6e6]]}
    app.session_state[own.CHART] = {"envelope": {"id": "1", "message": message}}
    assert chart(app.run())["points"] == message["points"]
    assert chart(app)["readings"][-1]["scores"] != before["readings"][-1]["scores"]
    app.selectbox(key="curves-own-task").set_value(-1).run()
    assert chart(app)["points"] == [] and not app.exception


def test_another_visitor_sees_neither_the_table_nor_its_model(home, finished):
    assert page().header[0].value.startswith("Would meta-learning help")
    assert "table" not in {name.split("/")[0] for name in store.cards()}
    assert page("curves").selectbox[0].label == "Task family"


def test_a_server_with_jobs_off_takes_no_upload_and_starts_no_work(monkeypatch):
    monkeypatch.setenv("FEWSIGHT_JOBS", "off")
    app = page()
    assert "turned jobs off" in app.info[0].value and not app.get("file_uploader")
    with pytest.raises(FewsightError):
        Work(print)


@pytest.mark.parametrize(
    ("event", "grace", "outcome"),
    [
        ("stop", 3600, (None, None)),
        ("lose the tab", 3600, ("finished", None)),
        ("lose the tab", 0, (None, private.ABANDONED)),
        ("wait", 0, ("finished", None)),
    ],
)
def test_work_ends_at_its_next_report_if_stopped_or_abandoned(monkeypatch, event, grace, outcome):
    begun, go_on = threading.Event(), threading.Event()
    gone = go_on if event == "lose the tab" else threading.Event()
    monkeypatch.setattr(private, "_tab_is_open", lambda: lambda: not gone.is_set())
    monkeypatch.setattr(private, "GRACE_SECONDS", grace)

    def function(work):
        begun.set()
        go_on.wait()
        work.progress(1, 2, "more")
        return "finished"

    work = Work(function)
    begun.wait()
    if event == "stop":
        work.stop()
    go_on.set()
    work.thread.join()
    assert (work.result, work.problem) == outcome


def test_the_example_opens_with_its_credit():
    app = page().button[0].click().run()
    assert "61 tasks" in headline(app)
    assert any("NOAA" in caption.value for caption in app.caption)


def test_the_sidebar_changes_the_question_and_the_columns():
    app = page().button[0].click().run()
    app.segmented_control(key="curves-own-forecast").set_value(True).run()
    app.text_input(key="curves-own-y-True").set_value("warmth").run()
    assert app.session_state[state.KEY].plan.forecast
    assert "Predicting warmth from month" in headline(app)


def test_images_wait_for_a_network_of_their_kind_and_are_then_labelled(monkeypatch):
    def photo(label, pixels):
        Image.fromarray(pixels[..., 0]).save(content := io.BytesIO(), "PNG")
        return Photo("drawing.png", label, content.getvalue())

    name = "omniglot/protonet@pretrained"
    card = models.cards()[name]
    monkeypatch.setattr(models, "cards", lambda: {name: card})
    first, second = invented_alphabets(alphabets=1, characters=2, examples=3).images
    photos = [*map(photo, ["a", "a", None], first), *map(photo, "bbb", second)]
    session = images._Session(ImageSet.of(photos))
    app = page("your_data.images", **{"your-images": session})
    assert "No pretrained network for photos" in app.info[0].value and app.main.button[0].disabled
    app.segmented_control(key="own-images-family").set_value("omniglot").run()
    app.main.button[0].click().run()
    session.work.thread.join()
    assert "ProtoNet on Conv4 does best" in headline(app.run()) and not app.exception
    assert session.labelled["ProtoNet on Conv4"]["label"].tolist() == ["a"]


def test_the_example_images_are_compared_and_mostly_labelled_rightly(monkeypatch):
    monkeypatch.setattr(images, "SHIPPED_LEARNERS", ["protonet"])
    app = page("your_data.images").main.button[0].click().run()
    next(button for button in app.button if button.label == "Compare learners").click().run()
    session = app.session_state["your-images"]
    session.work.thread.join()
    assert not app.run().exception
    (table,) = session.labelled.values()
    assert (table.iloc[:, 0].str[0] == table["label"]).mean() > 0.7


def test_the_leaderboard_shows_the_measured_dinov2_scores():
    score = FrozenResult.read(RESULT).accuracy["protonet"]["5-way 1-shot"]
    row = page("leaderboard.frozen").table[0].value.iloc[0]
    assert row["Head"] == "ProtoNet" and row["5-way 1-shot"].startswith(f"{100 * score.mean:.1f}")

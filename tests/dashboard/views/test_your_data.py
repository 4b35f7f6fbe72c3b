import io
from base64 import b64decode
from functools import partial
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from dashboard.live import models
from dashboard.views.curves.own import page as own
from dashboard.views.your_data import images
from dashboard.views.your_data.figures import preview_figure
from dashboard.views.your_data.report import report
from dashboard.workspace import cookie, results
from dashboard.workspace.results import Result
from engine.data import invented_alphabets
from engine.errors import FewsightError
from engine.evaluation.frozen import RESULT, FrozenResult
from engine.fitting import folds
from engine.fitting.archive import unarchived
from engine.fitting.labelling import Labelling
from engine.models import store
from engine.progress import silent
from engine.training import jobs
from tests.dashboard.views.pages import (
    choose,
    fetch,
    linked,
    open_page,
    painted,
    press,
    said,
    send,
    type_into_table,
    widget,
)

NAME = "<img src=x onerror=alert(1)> **y**"

page = partial(open_page, "your_data")


def table():
    random = np.random.default_rng(0)
    rows = [
        (f"<b>{task}", f"01/0{month}/2024", 5e6 + level * month)
        for task, level in enumerate(random.normal(0, 1e5, 10))
        for month in range(1, 8)
    ]
    return pd.DataFrame(rows, columns=["task", "when", NAME]).to_csv(index=False).encode()


def headline(app):
    return next(each.proto.body for each in app.get("html") if "fs-lead" in each.proto.body)


def kept(app, reader):
    (path,) = (workspace := app.session_state["workspace"]).folder.glob("results/*")
    return Result(workspace, path.name).read(reader)


@pytest.fixture(autouse=True)
def launched(home, monkeypatch, browser_cookie):
    """Jobs are allowed, and run at once, briefly, and in this process."""

    def launch(folder, status):
        started.append(request := jobs.Request.read(folder / jobs.REQUEST))
        try:
            resolve_name(request.work)(folder, silent, **request.arguments)
            status = status.changed(state="finished")
        except FewsightError as error:
            status = status.changed(state="failed", reason=str(error))
        (folder / jobs.STATUS).write_bytes(status.encoded())

    started = []
    monkeypatch.setenv("FEWSIGHT_JOBS", "on")
    monkeypatch.setattr(jobs, "_launch", launch)
    monkeypatch.setattr(folds, "ENOUGH_HELD_OUT", 1)
    monkeypatch.setattr("engine.fitting.comparison.FEWEST_EPISODES", 1)
    monkeypatch.setattr("engine.fitting.plan.ITERATIONS", {"finetune": 2, "maml": 2, "np": 2})
    return started


@pytest.fixture
def finished():
    """The page after a visitor has settled an ambiguous date and compared the methods."""
    app = page()
    app.file_uploader[0].upload("sales.csv", table()).run()
    assert "Reading the file" in app.error[0].value
    return press(choose(app, "Dates", "day-first"), "Compare methods")


def test_a_finished_run_shows_its_verdict_and_downloads_and_names_stay_text(finished):
    assert "Too few tasks to tell" in headline(finished)
    labels = [button.proto.label for button in finished.get("download_button")]
    assert labels == ["Predictions", "Report", "Model"]
    assert r"\<img src\=x" in finished.main.markdown[0].value
    fit = kept(finished, unarchived)
    chart = painted(press(finished, "Open on Curves"))["figure"]
    for shown in (report(fit).decode(), str(preview_figure(fit.collection)), str(chart)):
        assert "<img src=x" not in shown and "&lt;img src=x" in shown


def test_a_result_outlasts_the_visit_another_setting_and_closing_its_table(finished, launched):
    verdict = headline(finished)
    results.cached.cache_clear()
    assert headline(app := page()) == verdict
    assert "10 tasks" in headline(choose(app, "Rows that a new task starts with", 2))
    assert headline(press(app, "Undo")) == verdict
    assert press(app, "Close").header and headline(press(page(), "Undo")) == verdict
    assert len(launched) == 1


def test_curves_opens_a_held_out_task_and_takes_clicked_points_in_the_users_units(finished):
    before = painted(app := press(finished, "Open on Curves"))
    assert len(before["points"]) == 3
    assert before["figure"]["layout"]["xaxis"]["ticktext"][0] == "Jan 2024"
    points = [*before["points"], [40.5, 6e6]]
    preview = fetch(own.VIEW, "step", before, points=points)
    after = painted(send(app, "points", before=before["points"], after=points))
    assert after["points"] == points and after["readings"] == preview["readings"]
    assert after["readings"][-1]["scores"] != before["readings"][-1]["scores"]
    assert "6000000" not in str(linked(app))
    assert painted(open_page("curves", **linked(app)))["points"] == points

    new = painted(choose(app, "Task", own.NEW))
    assert new["points"] == [] and not b64decode(new["figure"]["data"][-1]["x"]["bdata"])


def test_typed_points_are_read_as_the_upload_was_and_the_axes_reach_them(finished):
    app = choose(press(finished, "Open on Curves"), "Task", own.NEW)
    type_into_table(app, "own", added=[("01/04/2024", "9000000,5"), ("2025-01-01", "8e6")])
    data = painted(app)
    assert data["points"] == [[91, 9000000.5], [366, 8e6]]
    axes = data["figure"]["layout"]
    assert axes["yaxis"]["range"][1] > 9e6 and axes["xaxis"]["range"][1] > 366


def test_another_browser_sees_neither_the_table_nor_its_model(finished, browser_cookie):
    data, link = painted(press(finished, "Open on Curves")), linked(finished)
    browser_cookie.append(cookie.new_secret())
    assert page().header[0].value.startswith("Would meta-learning help")
    assert "table" not in {name.split("/")[0] for name in store.cards()}
    other = open_page("curves", **link)
    assert "this browser has not brought" in said(other.warning)
    with pytest.raises(FewsightError, match="has not brought"):
        fetch(own.VIEW, "step", data | {"visitor": other.session_state["workspace"].key})


def test_one_button_forgets_the_table_the_result_and_the_job(finished, home):
    assert press(finished, "Forget it all").header and page().header
    assert not [*home.glob("visitors/*"), *home.glob("jobs/*/*")]


def test_a_server_with_jobs_off_takes_no_upload_and_starts_no_work(monkeypatch, launched):
    app = press(page(), "Try it on El Niño")
    monkeypatch.setenv("FEWSIGHT_JOBS", "off")
    assert "turned jobs off" in said(press(app, "Compare methods").toast) and not launched
    assert "turned jobs off" in said(press(app, "Close").info) and not app.file_uploader


def test_the_example_opens_with_its_credit_and_the_sidebar_changes_its_columns():
    app = press(page(), "Try it on El Niño")
    assert "61 tasks" in headline(app) and "NOAA" in said(app.caption)
    assert "Predicting warmth from month" in headline(choose(app, "The cells are", "warmth"))
    assert linked(app) == {"v": "1", "view": "Table"}


def test_images_wait_for_a_network_of_their_kind_and_are_then_labelled(monkeypatch):
    def drop(label, drawings):
        (uploader,) = (each for each in app.file_uploader if each.label == label)
        for pixels in drawings:
            Image.fromarray(pixels[..., 0]).save(content := io.BytesIO(), "PNG")
            uploader.upload("drawing.png", content.getvalue())
        app.run()

    name = "omniglot/protonet@pretrained"
    card = models.cards()[name]
    monkeypatch.setattr(models, "cards", lambda: {name: card})
    first, second = invented_alphabets(alphabets=1, characters=2, examples=3).images
    app = page(kind="Images")
    drop("Images of class 1", first[:2])
    drop("Images of class 2", second)
    drop("Images to classify", first[2:])
    choose(app, "Class 1", "a")
    app = page(view="Images")  # as after a reload
    assert "Classes: class 2 (3), a (2). To classify: 1." in said(app.markdown)
    assert "No pretrained network for photos" in said(app.info)
    assert widget(app, "Compare learners").disabled
    press(choose(app, "The images are", "omniglot"), "Compare learners")
    assert "ProtoNet on Conv4 does best" in headline(app)
    assert [label for label, _ in kept(app, Labelling.read).ranking[0].first] == ["a"]


def test_the_example_images_are_compared_and_mostly_labelled_rightly(monkeypatch):
    monkeypatch.setattr(images, "SHIPPED_LEARNERS", ["protonet"])
    app = press(press(page(view="Images"), "Try it on an invented alphabet"), "Compare learners")
    labels = pd.read_csv(io.StringIO(kept(app, Labelling.read).ranking[0].csv))
    assert len(labels) == 20 and (labels["file"].str[0] == labels["label"]).mean() > 0.7


def test_a_failed_comparison_says_why(monkeypatch):
    app = choose(
        press(page(view="Images"), "Try it on an invented alphabet"), "Examples of each class", 5
    )
    monkeypatch.setattr("engine.fitting.images.COMPARED", 2)
    assert "takes two classes" in said(press(app, "Compare learners").error)


def test_the_leaderboard_shows_the_measured_dinov2_scores():
    score = FrozenResult.read(RESULT).accuracy["protonet"]["5-way 1-shot"]
    row = open_page("leaderboard", family="mini-imagenet").table[0].value.iloc[0]
    assert row["Head"] == "ProtoNet" and row["5-way 1-shot"].startswith(f"{100 * score.mean:.1f}")


def test_back_and_opening_it_again_keep_the_typed_points(finished):
    app = choose(press(finished, "Open on Curves"), "Task", own.NEW)
    link, points = (
        linked(app),
        painted(type_into_table(app, "own", added=[("2024-02-01", "7")]))["points"],
    )
    send(app, "edit", changes={"step": 1}).query_params.clear()
    app.query_params.update(link, returned="a")
    assert painted(app.run())["points"] == points == [[31, 7]]
    assert painted(press(page(), "Open on Curves"))["points"] == points


def test_an_upload_is_listed_until_it_is_deleted_with_its_results(finished, home):
    def listing():
        return page({"your-uploads": True})

    verdict = headline(finished)
    press(press(finished, "Close"), "Try it on El Niño")
    _, first = (button for button in listing().button if button.label == "Open")
    assert headline(first.click().run()) == verdict
    _, first = (button for button in listing().button if button.label == "Delete it")
    assert first.click().run().header
    assert len([*home.glob("visitors/*/uploads/*")]) == 1 and not [
        *home.glob("visitors/*/results/*")
    ]

import io
from functools import partial
from html import escape
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest

import engine
from dashboard.views.curves.own import page as own
from dashboard.views.your_data.preview import preview_figure
from dashboard.views.your_data.report import report
from dashboard.views.your_data.wording import LEVEL, SHOTS
from dashboard.workspace import cookie, pins, results, uploads
from dashboard.workspace.results import Result
from engine.errors import FewsightError
from engine.evaluation.frozen import RESULT, FrozenResult
from engine.fitting.archive import Summary, summarised, unarchived
from engine.fitting.images.image_set import ImageSet
from engine.fitting.images.labelling import Labelling
from engine.fitting.work import FIRST
from engine.models import store
from engine.models.zipped import zipped
from engine.progress import silent
from engine.training import jobs
from tests.dashboard.arrays import unpacked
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
from tests.engine.fitting.images import pictures

NAME = "<img src=x onerror=alert(1)> **y**"
FITTED = {}
NEW_YEAR = 19_723  # 2024, in days since 1970

page = partial(open_page, "your_data")


def table():
    random = np.random.default_rng(0)
    rows = [
        (f"<b>shop-{task}", f"01/0{month}/2024", 5e6 + level * month)
        for task, level in enumerate(random.normal(0, 1e5, 10))
        for month in range(1, 8)
    ]
    return pd.DataFrame(rows, columns=["task", "when", NAME]).to_csv(index=False).encode()


def headline(app):
    return next(each.proto.body for each in app.get("html") if 'class="fs-' in each.proto.body)


def upload(app, name, content):
    assert not app.file_uploader[-1].upload(name, content).run().exception
    return app


def kept(app, reader):
    (path,) = (workspace := app.session_state["workspace"]).folder.glob("results/" + "?" * 16)
    return Result(workspace, path.name).read(reader)


@pytest.fixture(autouse=True)
def launched(home, monkeypatch, browser_cookie):
    """Jobs are allowed, and run at once and in this process. A table is fitted only once."""

    def launch(folder, status):
        started.append(request := jobs.Request.read(folder / jobs.REQUEST))
        out = Path(request.arguments["out"])  # its name is a hash of the upload and the settings
        try:
            if out.name in FITTED:
                out.write_bytes(FITTED[out.name])
            else:
                resolve_name(request.work)(folder, silent, **request.arguments)
            if "table" in request.arguments:
                FITTED[out.name] = out.read_bytes()
            status = status.changed(state="finished")
        except FewsightError as error:
            status = status.changed(state="failed", reason=str(error))
        (folder / jobs.STATUS).write_bytes(status.encoded())

    started = []
    monkeypatch.setenv("FEWSIGHT_JOBS", "on")
    monkeypatch.setattr(jobs, "_launch", launch)
    return started


@pytest.fixture
def finished():
    """The page after a visitor has settled an ambiguous date and compared the methods."""
    app = upload(page(), "sales.csv", table())
    assert app.warning and not app.error and "--" not in said(app.warning)
    return press(choose(press(app, "Day first"), "Training effort", 0.0), "Compare methods")


def test_the_answers_the_chart_the_table_and_the_model_agree(finished):
    fit = kept(finished, unarchived)
    verdict, chart = fit.verdict, painted(finished)["figure"]
    assert f"<strong>{verdict.sharing.answer.capitalize()}</strong>" in headline(finished)
    assert escape(verdict.sharing.evidence("error")) in headline(finished)
    assert "Not tested" in headline(finished)
    dots = {trace["name"]: trace["x"][0] for trace in chart["data"] if "error_x" in trace}
    assert list(dots.values()) == sorted(each.error.value for each in verdict.standings.values())
    assert dots["Blend (kept)"] == verdict.recommended.error.value
    assert [name.replace("\\", "") for name in finished.table[0].value["Method"]] == list(dots)
    assert fit.model.learner.about.title == "Blend"
    labels = [button.proto.label for button in finished.get("download_button")]
    assert labels == ["Model", "Predictions", "Report"]


def test_names_stay_text(finished):
    assert any(r"\<img src\=x" in each.value for each in finished.main.markdown)
    assert not any("<img" in each.proto.body for each in finished.get("html"))
    fit = kept(finished, unarchived)
    chart = painted(press(finished, "Open on Curves"))["figure"]
    for shown in (report(fit).decode(), str(preview_figure(fit.collection)), str(chart)):
        assert "<img src=x" not in shown and "&lt;img src=x" in shown


def test_reports_and_pins_hold_rows_and_task_names_only_when_asked(finished):
    def pinned():
        return str(pins.sections(finished.session_state["workspace"]))

    fit = kept(finished, unarchived)
    assert b"shop-" not in report(fit) and b"shop-" in report(fit, rows=True)
    assert not any(box.value for box in finished.checkbox)
    press(finished, "Pin")
    assert "How the methods compare" in pinned()
    assert not painted(choose(finished, SHOTS, 2))["pinnable"]
    send(finished, "pin")
    assert widget(press(press(finished, "Show"), "Open on Curves"), "Pin").disabled
    assert "shop-" not in pinned()
    press(finished.checkbox[0].check().run(), "Pin")
    assert "shop-" in pinned()


def test_results_stand_side_by_side_and_outlast_the_visit(finished, launched):
    first = headline(finished)
    results.cached.cache_clear()
    app = page()
    assert headline(app) == first
    assert "10 tasks" in headline(choose(app, SHOTS, 0))
    press(choose(app, "Method to keep", "mixed"), "Compare methods")
    assert "Mixed effects (kept)" in str(painted(app)["figure"])
    assert "3 random rows" in said(app.markdown) and "0 random rows" in said(app.markdown)
    assert painted(press(app, "Open on Curves"))["points"] == []
    app = choose(page(), "Dates", "")  # which leaves the table unreadable
    assert app.warning and headline(press(app, "Show")) == first
    assert widget(app, SHOTS).value == 3 and widget(app, "Method to keep").value == "blend"
    assert press(app, "Close").header and headline(press(page(), "Undo")) == first
    assert len(launched) == 2


def test_a_damaged_result_says_so_and_can_be_run_again(finished):
    first = headline(finished)
    kept(finished, lambda path: path).write_bytes(b"damaged")
    assert "it is damaged. Compare again" in said(finished.run().error)
    assert "Cannot be opened" in said(finished.markdown)
    assert headline(press(finished, "Compare methods")) == first and not finished.error


def test_the_first_answer_shows_while_the_networks_train(finished, monkeypatch):
    def launch(folder, status):
        (folder / FIRST).write_bytes(first.encoded())
        (folder / jobs.STATUS).write_bytes(status.changed(state="running").encoded())

    found = kept(finished, summarised)
    first = Summary(verdict=found.verdict, layout=found.layout, conventions=found.conventions)
    monkeypatch.setattr(jobs, "_launch", launch)
    monkeypatch.setattr(jobs.Job, "active", property(lambda job: job.status.state != "finished"))
    app = press(choose(finished, "Training effort", 1.0), "Compare methods")
    assert "First answer" in said(app.caption) and "Running" in said(app.markdown)
    assert any("Not yet known" in each.proto.body for each in app.get("html"))
    assert "(kept)" not in str(painted(app)["figure"]) and app.get("progress")


def test_settings_give_way_to_those_that_rule_them_out_and_messages_name_controls():
    app = choose(press(page(), "Try it on El Niño"), "Method to keep", "maml")
    choose(choose(app, "Those rows are", True), "Align tasks at their start", "Always")
    assert "from each task's start" in str(painted(app)["figure"]["layout"]["xaxis"])
    assert widget(choose(app, "Training effort", 0.0), "Method to keep").value == "blend"
    assert widget(choose(app, "Those rows are", False), "Align tasks at their start").index == 0
    assert f"lower “{SHOTS}”" in said(choose(app, SHOTS, 20).error)


def test_classes_get_a_calibration_diagram_and_no_curve():
    random, dose = np.random.default_rng(0), np.tile(np.arange(12), 10)
    cured = np.where(random.uniform(0, 12, 120) < dose, "yes", "no")
    frame = pd.DataFrame({"site": np.repeat([*"abcdefghij"], 12), "dose": dose, "outcome": cured})
    app = upload(page(), "trial.csv", frame.to_csv(index=False).encode())
    shares = unpacked(painted(app)["figure"]["data"][1]["y"])
    np.testing.assert_allclose(shares, (cured == "yes").reshape(10, 12).mean(0), atol=1e-6)
    press(choose(app, "Training effort", 0.0), "Compare methods")
    reliability = kept(app, unarchived).verdict.recommended.reliability
    assert painted(app, 1)["figure"]["data"][1]["x"] == list(reliability.nominal)
    assert {"Accuracy", "AUC"} < set(app.table[0].value)
    assert "Open on Curves" not in [button.label for button in app.button]
    link = {"view": "Yours", "fit": kept(app, lambda path: path.name)}
    assert "make no curve" in said(open_page("curves", **link).warning)


def test_curves_keeps_unix_seconds_categories_and_gaps():
    rows = [
        (f"s{task}", 1_700_000_001 + 10 * i, "ab"[i % 2], i * task % 5 if i else None, task + i / 3)
        for task in range(10)
        for i in range(6)
    ]
    frame = pd.DataFrame(rows, columns=["store", "seconds", "shelf", "price", "sales"])
    app = upload(page(), "times.csv", frame.to_csv(index=False).encode())
    seconds = sorted(set(frame["seconds"]))
    assert unpacked(painted(app)["figure"]["data"][1]["x"])[:-1].tolist() == seconds
    choose(choose(app, "Training effort", 0.0), "Those rows are", True)
    data = painted(press(press(app, "Compare methods"), "Open on Curves"))
    assert [point[0] for point in data["points"]] == seconds[:3]
    assert data["points"][0][2:] == [0, None]
    assert unpacked(data["figure"]["data"][-1]["x"]).tolist() == seconds[3:]
    type_into_table(app, "own", added=[("1700000035", "B", "", "4")])
    assert painted(app)["points"] == [*data["points"], [1_700_000_035, 4, 1, None]]


def test_a_fresh_and_a_downloaded_model_answer_new_tasks_alike(finished):
    def answered(app):
        return app.session_state["work"][1]["answers"][2].table

    fit = kept(finished, unarchived)
    support = f"task,when,{NAME}\nnew,01/01/2024,5100000\nnew,01/02/2024,5200000\n".encode()
    query = b"task,when\nnew,01/05/2024\nnew,01/05/2030\n"
    app = upload(press(finished, "Predict new tasks"), "query.csv", query)
    assert "1 task had no support row" in said(app.warning)
    expected = fit.model.predict(support, query)
    pd.testing.assert_frame_equal(answered(upload(app, "support.csv", support)), expected)
    assert expected["outside"].tolist() == [False, True] and "Marked 1 row" in said(app.warning)

    assert "holds no model" in said(upload(press(app, "Close"), "a.zip", table()).toast)
    shipped = zipped(*store.read(store.locate("sinusoid/maml")))
    assert "not fitted to a table" in said(upload(app, "maml.zip", shipped).toast)
    upload(app, "model.zip", fit.zipped())
    assert len(uploads.listed(app.session_state["workspace"])) == 4
    pd.testing.assert_frame_equal(answered(page()), expected)  # as after a reload


def test_a_query_that_can_be_read_in_two_ways_is_asked_about(finished):
    query = b'task,when\n"12 inch,2024-05-01\nb,2024-05-01\nc,2024-05-01\n'
    app = upload(press(finished, "Predict new tasks"), "query.csv", query)
    assert "quote" in said(app.warning) and not app.dataframe
    assert press(app, "Each line is a row").dataframe[0].value["task"].tolist()[1:] == ["b", "c"]


def test_a_model_obeys_the_quota_and_the_access_rules(finished, monkeypatch):
    content = kept(finished, unarchived).zipped()
    app = page(view="Predict")
    app.session_state["workspace"].limited = True
    monkeypatch.setattr("dashboard.workspace.store.QUOTA_BYTES", 1)
    assert "used up" in said(upload(app, "model.zip", content).toast)
    monkeypatch.setenv("FEWSIGHT_JOBS", "off")
    assert "turned jobs off" in said(upload(app, "model.zip", content).toast)
    assert not app.file_uploader and len(uploads.listed(app.session_state["workspace"])) == 1


def test_curves_opens_a_held_out_task_and_takes_clicked_points_in_the_users_units(finished):
    before = painted(app := press(finished, "Open on Curves"))
    assert len(before["points"]) == 3
    assert before["figure"]["layout"]["xaxis"]["ticktext"][0] == "Jan 2024"
    points = [*before["points"], [NEW_YEAR + 40.5, 6e6]]
    preview = fetch(own.VIEW, "step", before, points=points)
    after = painted(send(app, "points", before=before["points"], after=points))
    assert after["points"] == points and after["readings"] == preview["readings"]
    assert after["readings"][-1]["scores"] != before["readings"][-1]["scores"]
    assert "6000000" not in str(linked(app))
    assert painted(open_page("curves", **linked(app)))["points"] == points

    new = painted(choose(app, "Task", own.NEW))
    assert new["points"] == [] and not unpacked(new["figure"]["data"][-1]["x"]).size


def test_typed_points_are_read_as_the_upload_was_and_the_axes_reach_them(finished):
    app = choose(press(finished, "Open on Curves"), "Task", own.NEW)
    type_into_table(app, "own", added=[("01/04/2024", "9000000,5"), ("2025-01-01", "8e6")])
    data = painted(app)
    assert data["points"] == [[NEW_YEAR + 91, 9000000.5], [NEW_YEAR + 366, 8e6]]
    axes = data["figure"]["layout"]
    assert axes["yaxis"]["range"][1] > 9e6 and axes["xaxis"]["range"][1] > NEW_YEAR + 366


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


@pytest.fixture
def guest(monkeypatch):
    """A visitor to a shared server whose operator has chosen nothing."""
    monkeypatch.setenv("FEWSIGHT_JOBS", "")
    monkeypatch.setattr("dashboard.access.open_to_others", lambda: True)


def test_a_visitor_to_a_shared_server_compares_a_small_table_but_no_images(guest, launched):
    app = page()
    assert "up to 1 MB" in said(app.markdown) and "one of your comparisons" in said(app.caption)
    app = press(upload(app, "sales.csv", table()), "Day first")
    assert "usual effort" in said(
        press(choose(app, "Training effort", 4.0), "Compare methods").toast
    )
    assert not launched
    assert kept(press(choose(app, "Training effort", 0.0), "Compare methods"), unarchived)
    images = page(view="Images")
    assert "open to other machines" in said(images.info) and not images.file_uploader


@pytest.mark.parametrize("content", [b"a,b\n" * 2**18 + b"1", b"PK\x03\x04 a workbook"], ids=len)
def test_a_visitors_table_must_be_small_and_plain_whatever_it_is_called(guest, content):
    app = upload(page(), "sales.csv", content)
    assert "takes only a CSV or TSV file of up to 1 MB" in said(app.toast)
    assert not uploads.listed(app.session_state["workspace"])


def test_a_visitors_small_file_of_many_cells_is_refused(guest):
    content = ",".join(f"c{n}" for n in range(1000)) + "\n1,2" * 1000
    assert "the limit is 500,000" in said(upload(page(), "ragged.csv", content.encode()).error)


def test_a_visitor_runs_one_comparison_at_a_time_and_can_stop_it(guest, monkeypatch):
    def wait(folder, status):
        (folder / jobs.STATUS).write_bytes(status.encoded())

    monkeypatch.setattr(jobs, "_launch", wait)
    monkeypatch.setattr(jobs, "_alive", lambda folder: True)
    app = press(press(page(), "Try it on El Niño"), "Compare methods")
    press(app, "Stop")
    assert [job.stopping for job in jobs.listed()] == [True]
    assert "at a time" in said(press(choose(app, SHOTS, 5), "Compare methods").toast)
    assert len(jobs.listed()) == 1


def test_the_example_opens_with_its_credit_and_the_sidebar_changes_its_columns():
    app = press(page(), "Try it on El Niño")
    assert "61 tasks" in headline(app) and "NOAA" in said(app.caption)
    assert "Predicting warmth from month" in headline(choose(app, "The cells are", "warmth"))
    assert linked(app) == {"v": "1", "view": "Table"}


def test_a_short_class_costs_no_upload_and_can_be_added_to_after_the_result():
    def drop(label, character, examples):
        (uploader,) = (each for each in app.file_uploader if each.label == label)
        for example in examples:
            uploader.upload("drawing.png", pictures.encoded(pictures.drawing(character, example)))
        assert not app.run().exception

    app = page(kind="Images")
    drop("Images of class 1", 0, range(3))
    assert widget(app, "Compare learners").disabled
    drop("Images of class 2", 1, [0])
    drop("Images to label", 0, [3])
    choose(app, "Class 1", NAME)
    app = page(view="Images")  # as after a reload
    assert f"Classes: {NAME} (3), class 2 (1). To label: 1." in said(app.markdown)
    assert "learners tie" in headline(press(app, "Compare learners"))
    assert "with one image: 'class 2'" in said(app.warning)
    assert [each.label for each in kept(app, Labelling.read).previews] == [NAME]
    drop("New images to label", 1, [1])
    assert [each.label for each in app.session_state["tried-images"][1]] == ["class 2"]
    app.session_state["change-images"] = True
    app.run().session_state["change-images"] = True
    drop("Images of class 2", 1, [1, 2])
    assert f"Classes: {NAME} (3), class 2 (3). To label: 1." in said(app.markdown)


def test_the_page_makes_the_classifier_that_the_engine_does(tmp_path):
    app = press(press(page(view="Images"), "Try it on an invented alphabet"), "Compare learners")
    labelling = kept(app, Labelling.read)
    labels = pd.read_csv(io.StringIO(labelling.csv))
    truth = labels["file"].str[0].replace(["K", "L"], "none of these")
    assert len(labels) == 24 and (truth == labels["label"]).mean() > 0.7
    (tmp_path / "alphabet.zip").write_bytes(ImageSet.invented().zipped())
    fit = engine.fit(tmp_path / "alphabet.zip")
    assert labelling.verdict == fit.verdict and labelling.classifier == fit.zipped()


def test_an_archives_folders_can_be_chosen_and_a_failed_comparison_says_why():
    names = [f"{animal}/{year}/0.png" for animal in ("lion", "zebra") for year in (2023, 2024)]
    app = page(view="Images")
    app.file_uploader[0].upload("a.zip", pictures.zipped(dict.fromkeys([*names, "new/0.png"], b"")))
    assert "lion/2023 (1), lion/2024 (1), new (1)," in said(app.run().markdown)
    choose(choose(app, LEVEL, 1), "Folders to label", ["new"])
    assert "Classes: lion (2), zebra (2). To label: 1." in said(app.markdown)
    press(choose(app, "The images are", "Drawings"), "Compare learners")
    assert "needs two classes" in said(app.error) and "new/0.png is not an image" in said(app.error)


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
    assert painted(app.run())["points"] == points == [[NEW_YEAR + 31, 7]]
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

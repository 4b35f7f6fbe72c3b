import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import engine
from engine.cli import app
from engine.fitting import explore, folds
from engine.fitting.archive import archived, unarchived
from engine.fitting.explore import Slice
from engine.recipes import recipe_for
from engine.tables import as_csv

OPTIONS = {"task": "shop", "x": ["day", "price"], "y": "sales", "effort": 0.005, "forecast": True}


@pytest.fixture(scope="module", autouse=True)
def one_fold():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(folds, "ENOUGH_HELD_OUT", 1)
        yield


@pytest.fixture(scope="module")
def table():
    """Sales in the hundreds of millions, from a date and a price, in tasks of unequal length."""
    random, rows = np.random.default_rng(0), []
    for shop in range(50):
        level, slope = random.normal(size=2)
        for week in range(random.integers(7, 12)):
            price, day = random.uniform(1, 2), pd.Timestamp("2024-01-01") + pd.Timedelta(weeks=week)
            sales = 3e8 + 1e7 * (level + slope * week - 3 * price + random.normal(0, 0.05))
            rows.append((f"=shop {shop}", day, round(price, 2), round(sales)))
    return pd.DataFrame(rows, columns=["shop", "day", "price", "sales"])


@pytest.fixture(scope="module")
def fit(table):
    return engine.fit(table, **OPTIONS)


def test_the_downloaded_model_repeats_the_downloaded_predictions(fit, tmp_path):
    archive = zipfile.ZipFile(io.BytesIO(fit.zipped()))
    archive.extractall(tmp_path)
    model, predictions = engine.load(tmp_path), fit.predictions()
    assert b"=shop" not in archive.read("card.json")
    assert set(predictions["shop"]) == set(fit.held_out)
    for _, rows in predictions.groupby("shop"):
        support = rows[rows["support"]]
        assert support["day"].tolist() == ["2024-01-01", "2024-01-08", "2024-01-15"]
        answer = model.adapt(support, support["sales"]).predict(rows[["price", "day"]])
        assert answer.mean.tolist() == rows["mean"].tolist()
        assert answer.interval(0.95)[1].tolist() == rows["upper95"].tolist()


def test_errors_and_predictions_are_in_the_users_units(fit):
    rows = fit.predictions().query("not support")
    error = np.sqrt(((rows["mean"] - rows["sales"]) ** 2).groupby(rows["shop"]).mean().mean())
    assert error == pytest.approx(fit.verdict.recommended.error.value, rel=1e-3)
    assert error < 0.2 * rows["sales"].std()
    assert as_csv(rows).splitlines()[1].startswith("'=shop")


def test_the_chart_shows_what_the_model_predicts(fit):
    x, y = fit.collection.task(task := fit.test_tasks[0])
    shown = Slice(fit, task, np.c_[x, y][:3])
    (answer,) = shown.answers(fit.model, [fit.model.learner.default_steps])
    adapted = fit.model.adapt(x[:3], y[:3])
    along = adapted.predict(shown.completed(shown.question.grid)).mean
    np.testing.assert_allclose(answer.mean, along, rtol=1e-6)
    missed = adapted.predict(x[3:]).mean - y[3:]
    assert answer.error == pytest.approx(np.sqrt(np.mean(missed**2)), rel=1e-3)


def test_a_chart_that_thins_a_task_still_predicts_all_its_rows(fit, monkeypatch):
    monkeypatch.setattr(explore, "MOST_SHOWN", 2)
    shown = Slice(fit, 0, np.empty((0, 3)))
    assert len(shown.rows) == 2 and len(shown.asked) == fit.collection.lengths[0]


def test_the_model_reads_a_date_given_as_digits(fit):
    prior = fit.model.adapt([], [])
    assert prior.predict([[20240108, 1.5]]).mean == prior.predict([["2024-01-08", 1.5]]).mean


def test_the_command_repeats_the_function_from_a_messy_file_and_its_model_predicts(
    fit, table, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    messy = table.sample(frac=1, random_state=0).rename(columns=str.upper)
    style = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y", "index": False}
    messy.to_csv("all.csv", **style)
    command = "fit all.csv --x day --x price --forecast --effort 0.005 --out model"
    output = CliRunner().invoke(app, command.split()).output
    assert fit.verdict.headline in output and fit.verdict.details[1] in output
    assert "holds a model already" in CliRunner().invoke(app, command.split()).output

    support, query = table[:3], table[3:6]
    support.to_csv("support.csv", **style)
    query.to_csv("query.csv", **style)
    command = "predict model --support support.csv --query query.csv"
    printed = pd.read_csv(io.StringIO(CliRunner().invoke(app, command.split()).stdout))
    expected = fit.model.adapt(support, support["sales"]).predict(query)
    assert printed["DAY"].tolist() == ["2024-01-22", "2024-01-29", "2024-02-05"]
    np.testing.assert_allclose(printed["mean"], expected.mean, rtol=1e-9)
    np.testing.assert_allclose(printed["std"], expected.std, rtol=1e-9)


def test_a_recipe_without_a_table_or_patience_does_not_mention_them():
    stored = recipe_for("sinusoid/maml").model_dump()
    assert "table" not in stored and "patience" not in stored["stages"][0]


def test_an_archived_fit_gives_the_same_verdict_and_predictions(fit, tmp_path):
    diverged = replace(fit.verdict.standings["maml"], by_shots=(np.inf,))
    verdict = replace(fit.verdict, standings=fit.verdict.standings | {"maml": diverged})
    (path := tmp_path / "fit").write_bytes(archived(replace(fit, verdict=verdict)))
    again = unarchived(path)
    assert again.verdict == verdict and again.meta == fit.meta
    pd.testing.assert_frame_equal(again.predictions(), fit.predictions())
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(engine.FewsightError, match="is damaged"):
        unarchived(path)

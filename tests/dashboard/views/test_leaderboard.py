import io
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import engine
from dashboard.figures.leaderboard import overview, ranked, real_tables, sections, tables, words
from dashboard.figures.leaderboard.board import ResultsIndex
from dashboard.live import models
from dashboard.views.curves.scene import CurvesScene
from dashboard.views.leaderboard import memo
from dashboard.views.leaderboard.rows import _sortable, episode_link
from engine.leaderboard import rerun, results
from engine.leaderboard.extremes import extremes
from engine.leaderboard.published import in_maml_table
from engine.leaderboard.ranking import standings
from engine.leaderboard.real_tables import RealTable, RealTables
from engine.models import store
from engine.paths import SHIPPED
from engine.recipes import recipe_for
from engine.studies import STUDIES
from engine.tasks import FAMILIES
from engine.training.run import train
from tests.dashboard.views.pages import choose, edit, linked, open_page, painted, press, widget


def opened(page="leaderboard", **link):
    return open_page(page, **({"family": "sinusoid"} if page == "leaderboard" else {}) | link)


def board(family="sinusoid", **options):
    index = ResultsIndex.of(FAMILIES[family], store.cards())
    return index.board(index.benchmarks[0], **options)


def shown(app):
    return app.dataframe[0].value


def mine(variant):
    train(recipe_for("amplitude/bayes").changed(variant=variant))
    models.refresh()
    return f"amplitude/bayes@{variant}"


def test_a_board_of_images_ranks_one_track_and_names_it():
    first, second = (
        ResultsIndex.of(FAMILIES["omniglot"], store.cards(), track)
        for track in (None, "pretrained")
    )
    assert first.tracks == ["scratch", "pretrained"]
    for index, maml, title in (
        (first, "maml", "from scratch"),
        (second, "maml@pretrained", "pretrained"),
    ):
        found = index.board(index.benchmarks[0])
        rows = pd.read_csv(io.BytesIO(tables.csv(found)))
        assert set(rows["track"]) == {index.track} and f"omniglot/{maml}" in set(rows["model"])
        assert found.title == f"Omniglot, 5-way 1-shot, {title}"
        assert f"{title.capitalize().replace(' ', '-')} track." in tables.markdown(found)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_board_draws_all_its_charts_and_exports(name):
    index = ResultsIndex.of(FAMILIES[name], store.cards())
    for benchmark in index.benchmarks:
        found = index.board(benchmark)
        assert len(sections.standings(found)[0].figure["data"]) == len(found.standings) > 0
        assert all(sections.trend(found, trend, ["maml"]).title for trend in sections.TRENDS)
        assert len(pd.read_csv(io.BytesIO(tables.csv(found)))) == len(found.standings)


def test_the_filters_change_the_table_and_the_address():
    app = opened(family="sine-line")
    before = shown(app)
    choose(app, "Shots", "20")
    assert not shown(app).equals(before)
    choose(app, "Steps", "2")
    assert set(shown(app)["Steps"].dropna()) == {2}
    assert shown(opened(**linked(app))).equals(shown(app))


def test_a_row_is_not_carried_to_a_family_whose_rows_have_the_same_titles():
    app = opened(family="ant-direction")
    titles = sorted(shown(app)["Model"])
    widget(app, "Task family").set_value("cheetah-direction").run()
    assert not app.exception
    assert sorted(shown(app)["Model"]) == titles
    assert app.main.selectbox[0].value == "cheetah-direction/maml"


def test_a_link_with_unknown_choices_opens_the_first_board():
    assert shown(open_page("leaderboard", shots="7", steps="x")).equals(shown(opened()))


@pytest.mark.parametrize("link", [{}, {"family": "nothing"}])
def test_the_page_opens_on_the_overview(link):
    app = open_page("leaderboard", **link)
    assert widget(app, "Task family").value == "overview" and not app.dataframe
    assert app.get("bidi_component")


def test_the_overview_shows_each_boards_ranks_and_counts_its_leaders():
    found = [board("sinusoid"), board("rings"), board("amplitude")]
    section = overview.section(found)
    titles = section.figure["layout"]["yaxis"]["ticktext"]
    maml = section.figure["data"][titles.index("MAML")]
    own = [next(s for s in b.standings if s.entry.card.name.endswith("/maml")) for b in found]
    assert [int(text.lstrip("=")) for text in maml["text"]] == [s.place for s in own]
    assert not {"Bayes reference", "MAML (paper)"} & set(titles)
    (leader,) = found[0].leaders
    cost = words.duration(leader.entry.card.cost)
    assert leader.entry.card.name == "sinusoid/ebgp" and overview.section(found[:1]).text == (
        f"Most often in the lead: simple baselines on curves (1 of 1, after {cost} of training).",
    )


def test_published_figures_stay_out_of_the_ranking_and_its_exports():
    found = board()
    ours, theirs = sections.standings(found)
    assert ["MAML", "0.35"] in [list(row[:2]) for row in theirs.table.rows]
    assert "Rank" not in theirs.table.headings
    assert len(ours.table.rows) == len(found.standings)
    assert "Finn" in tables.markdown(found)
    assert "Finn" not in tables.csv(found).decode() + tables.latex(found)


def test_a_row_of_fewer_episodes_is_marked_wherever_it_is_shown():
    full = board()
    entries = [standing.entry for standing in full.standings]
    row = entries[-2].row
    errors = torch.from_numpy(results.unpack(row.episodes["mse"])[:600])
    entries[-2] = replace(
        entries[-2],
        retrained=(),
        row=row.changed(tasks=600, episodes={"mse": results.pack(errors)}),
    )
    found = replace(full, standings=standings(entries, "mse"))
    (marked,) = [cells for cells in tables.measured(found).rows if "†" in cells[1]]
    assert marked[3].endswith("on 600")
    assert "† Scored on only the first 600" in tables.markdown(found)
    assert tables.latex(found).count(r"$\dagger$") == 1 + tables.latex(found).count("toprule")
    assert "†" not in tables.markdown(full)


def test_the_evidence_pages_open_without_the_slow_imports():
    code = (
        "import sys, dashboard.views.leaderboard.page, dashboard.views.studies.page\n"
        "assert not {'torchvision', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(not (shutil.which("pdflatex") or os.environ.get("CI")), reason="no LaTeX")
def test_latex_holds_every_column_and_compiles_within_the_margins(tmp_path):
    boards = [board(name) for name in ("sinusoid", "clusters", "omniglot", "cheetah-direction")]
    for found in boards:
        lines = tables.latex(found).splitlines()
        heads = [
            lines[n + 1][:-3].split(" & ") for n, line in enumerate(lines) if "toprule" in line
        ]
        wanted = [heading.replace("%", r"\%") for heading in tables.measured(found).headings]
        assert list(dict.fromkeys(cell for head in heads for cell in head)) == wanted
    body = r"\clearpage".join(map(tables.latex, boards))
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "board.tex").write_text(preamble + body + r"\end{document}", "ascii")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "board.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0 and "Overfull" not in run.stdout, run.stdout


def test_the_table_holds_numbers_to_sort_by_and_shows_its_text():
    found = board()
    styled, table = _sortable(tables.measured(found)), tables.measured(found)
    frame = styled.data.sort_values("Mean squared error")
    means = sorted(s.score.mean for s in found.standings)
    assert frame["Mean squared error"].tolist() == pytest.approx(means)
    assert frame["Rank"].dtype == frame["Parameters"].dtype == float
    lines = styled.hide().to_string(delimiter="|").splitlines()[1:]
    assert [line.split("|") for line in lines] == [list(row) for row in table.rows]


def test_an_episode_that_overflowed_is_the_worst_and_says_so():
    found = board()
    row, scores = found.standings[0].entry.row, torch.tensor([1.0, torch.nan, 3.0])
    entry = replace(
        found.standings[0].entry, row=row.changed(episodes={"mse": results.pack(scores)})
    )
    episodes = extremes(entry, found.benchmark).episodes
    assert [index for index, _ in episodes.values()] == [0, 2, 1]
    assert words.brief("mse", episodes["worst"][1]) == "overflow"


def test_without_its_data_set_no_other_episode_passes_for_a_rows(home):
    app = opened(family="omniglot")
    assert not any("episode:" in button.label for button in app.button)
    assert any("need this row's data set" in caption.value for caption in app.caption)
    link = episode_link("omniglot/protonet", board("omniglot").benchmark, 3)[1]
    assert any("not the leaderboard's" in text.value for text in opened("classify", **link).caption)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:100],
        lambda text: text.replace('"episodes":{"mse":"', '"episodes":{"mse":"abcde'),
        lambda text: text.replace('"blocks":"', '"blocks":"abcde'),
        lambda text: text.replace('"scores":{"mse"', '"scores":{"msf"'),
    ],
)
def test_a_damaged_result_is_named_and_passed_over(home, damage):
    path = store.result_path("amplitude/maml", shipped=False)
    path.parent.mkdir(parents=True)
    path.write_text(damage(store.result_path("amplitude/maml", shipped=True).read_text()))
    app = opened(family="amplitude")
    assert not app.exception and "MAML" in set(shown(app)["Model"])
    assert "maml.json is damaged" in app.warning[0].value.replace("\\", "")


@pytest.mark.parametrize("shipped", [False, True])
def test_a_board_is_kept_until_a_score_is_written(home, tmp_path, monkeypatch, shipped):
    for module in (store, results):
        monkeypatch.setattr(module, "SHIPPED", tmp_path / "shipped")
    shutil.copytree(SHIPPED / "amplitude" / "maml", tmp_path / "shipped" / "amplitude" / "maml")
    path = store.result_path("amplitude/maml", shipped=True)
    result, family = results.Result.read(path), FAMILIES["amplitude"]
    path.unlink()
    before = memo.index(memo.edition(), family)
    assert not before.entries and memo.index(memo.edition(), family) is before
    results.save(result, ship=shipped)
    assert memo.index(memo.edition(), family).entries.keys() == {row.key for row in result.rows}


def test_a_family_that_was_given_lists_has_a_board():
    family = FAMILIES["amplitude"]
    listed = replace(family, x_range=list(family.x_range), parameters=list(family.parameters))
    assert memo.index(memo.edition(), listed) is memo.index(memo.edition(), family)


def test_a_lead_by_fine_tuning_is_not_credited_to_meta_learning():
    cards = {name: store.cards()[name] for name in ("rings/finetune",)}
    index = ResultsIndex.of(FAMILIES["rings"], cards)
    (sentence,) = overview.section([index.board(index.benchmarks[0])]).text
    assert "plain fine-tuning on the plane (1 of 1" in sentence


def test_a_row_says_that_its_model_was_trained_on_other_ranges():
    found = board()
    first = found.standings[0]
    card = first.entry.card
    card = card.changed(recipe=card.recipe.changed(ranges={"amplitude": (4, 9)}))
    shifted = replace(found, standings=[replace(first, entry=replace(first.entry, card=card))])
    assert "| amplitude 4 to 9 |" in tables.markdown(shifted) and "‡ Trained" in words.method(
        shifted
    )
    assert "‡" not in tables.markdown(found)


def test_a_score_far_from_the_others_is_drawn_at_the_edge():
    marks = [ranked.Mark("", mean, 0, "", "#000000", "", "") for mean in (0.01, 0.1, 1, 1e12)]
    scale = ranked.Scale.of("mse", marks)
    assert scale.place(1) == (1, "")
    assert scale.place(1e12) == (pytest.approx(1.6), "right")


def test_numbers_have_the_digits_that_their_margins_support():
    assert words.number("mse", 0.0123456, 0.00123) == "0.0123 ± 0.0012"
    assert words.number("accuracy", -0.0123, 0.0051, "+") == "−1.23 ± 0.51"
    assert words.number("mse", None) == "overflow"


@pytest.mark.parametrize(
    ("family", "steps"), [("sine-line", None), ("gp-rbf", None), ("sine-line", 1)]
)
def test_a_rows_worst_episode_opens_on_curves_with_that_error(family, steps):
    found = board(family)
    entry = next(s.entry for s in found.standings if s.entry.card.name == f"{family}/maml")
    index, score = extremes(entry, found.benchmark, steps).episodes["worst"]
    scene = CurvesScene.from_link(episode_link(entry.card.name, found.benchmark, index, steps)[1])
    query = found.benchmark.episode(index).query
    x, y = query.x[query.mask].numpy(), query.y[query.mask][:, 0].numpy()
    mean = engine.load(entry.card.name).adapt(*scene.support(), scene.steps).predict(x).mean
    assert np.mean((mean - y) ** 2) == pytest.approx(score, rel=0.03)
    assert scene.steps == 1 if steps else score == entry.values("mse", None).max()
    assert np.std(scene.source.curve(x[:, 0]) - y) < 2 * FAMILIES[family].noise


def test_a_users_model_is_scored_by_a_job_and_then_has_a_row(home):
    name = mine("mine")
    app = opened(family="amplitude")
    press(app, "Score it")
    while (job := rerun.listed()[0]).active:
        time.sleep(0.2)
    assert (job.status.state, job.status.done) == ("finished", 2000)
    table = shown(app.run()).set_index("Model")
    assert table.loc["Bayes reference (mine)", "Adapts in"] > 0
    assert results.current_result(store.cards()[name]).rows[0].tasks == 2000


def test_a_visitor_who_may_not_start_jobs_cannot_rerun(home, monkeypatch):
    app = opened()
    monkeypatch.setenv("FEWSIGHT_JOBS", "off")
    press(app, "Re-run")
    assert rerun.listed() == []


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_shows_its_question_its_chart_and_its_answer(name):
    app = opened("studies", study=name)
    assert app.header[0].value == STUDIES[name].question
    assert app.get("bidi_component")
    assert any(character.isdigit() for character in app.markdown[0].value)


def test_a_shipped_variant_is_shown_but_has_no_rank():
    places = {s.entry.card.name: s.place for s in board("navigation").standings}
    assert places["navigation/maml@settling"] is None and places["navigation/maml"]
    pretrained = ResultsIndex.of(FAMILIES["omniglot"], store.cards(), "pretrained")
    places = {
        s.entry.card.name: s.place for s in pretrained.board(pretrained.benchmarks[0]).standings
    }
    assert places["omniglot/maml@pretrained"]


def test_controls_are_folded_under_their_learner_and_take_no_place():
    found = board().standings
    names = [standing.entry.card.name.partition("/")[2] for standing in found]
    start = names.index("maml")
    assert names[start : start + 3] == ["maml", "maml-constant", "maml@paper"]
    assert [(s.place, s.folded) for s in found[start + 1 : start + 3]] == [(None, True)] * 2
    assert found[start + 3].place == found[start].place + 1
    means = [s.score.mean for s in found if s.place]
    assert means == sorted(means)


@pytest.mark.parametrize(("family", "methods"), [("omniglot", 7), ("mini-imagenet", 6)])
def test_the_papers_table_stands_beside_models_from_scratch_and_no_others(family, methods):
    table = opened(family=family, tab="Side by side").table[0].value
    assert list(table["Whose"]) == ["published", "ours"] * methods
    for paper, (_, row) in zip(in_maml_table(family), table[1::2].iterrows(), strict=True):
        card = store.cards().get(f"{family}/{paper.ours}")
        if card and card.recipe.track == "scratch":
            mean = results.current_result(card).rows[0].scores["accuracy"].mean
            shown = float(row["5-way 1-shot"].split()[0].replace("\\", ""))
            assert shown == pytest.approx(100 * mean, abs=0.01) and row["Training"]
        else:
            assert row["5-way 1-shot"] == ""


def test_a_users_model_on_another_track_does_not_take_over_the_board():
    cards = {
        name: card for name, card in store.cards().items() if card.recipe.track == "pretrained"
    }
    recipe = recipe_for("omniglot/maml").changed(variant="mine")
    cards[recipe.name] = cards["omniglot/maml@pretrained"].changed(recipe=recipe)
    assert ResultsIndex.of(FAMILIES["omniglot"], cards).tracks == ["pretrained", "scratch"]


def test_a_rows_training_time_includes_a_start_on_the_other_track():
    cards = store.cards()
    index = ResultsIndex.of(FAMILIES["omniglot"], cards, "pretrained")
    warm = cards["omniglot/protonet"].changed(
        recipe=recipe_for("omniglot/protonet").changed(start_from="omniglot/maml")
    )
    said = words.training(index.board(index.benchmarks[0]), warm)
    assert said.endswith(f"after {words.duration(cards['omniglot/maml'].cost)}")


def test_an_episode_on_curves_states_the_leaderboards_score_until_its_points_change():
    app = opened(family="waves", row="waves/np")
    worst = next(button for button in app.button if button.label.startswith("Worst episode"))
    stated = float(worst.label.split(": ")[1])
    note = painted(worst.click().run())["notes"][0]
    assert float(note.rpartition(" ")[2].rstrip(".")) == pytest.approx(stated, rel=0.02)
    assert painted(opened("curves", **linked(app)))["notes"][0] == note
    assert note not in painted(edit(app, points=[[0, 0]]))["notes"]


def test_a_board_states_its_budget_and_seeds_and_marks_the_rows_that_differ():
    seeded, single = board("rings"), board("clusters")
    assert "at most 3 min" in words.method(seeded) and "over 3 seeds" in words.method(seeded)
    assert "leave out the luck of training" in words.method(single)
    assert not any("¹" in words.name(each, s) for each in (seeded, single) for s in each.standings)
    first, *rest = seeded.standings
    lone = replace(first, entry=replace(first.entry, retrained=(), over_budget=True))
    mixed = replace(seeded, standings=[lone, *rest])
    assert words.name(mixed, lone).endswith("¹§")
    assert "¹ Trained on one seed only. § Not ranked" in words.conditions(mixed)
    exported = pd.read_csv(io.BytesIO(tables.csv(seeded))).set_index("model")
    assert exported.training_seeds[["rings/maml", "rings/nearest"]].tolist() == [3, 1]
    assert exported.accuracy[first.entry.card.name] == first.score.mean


def test_training_curves_end_at_each_models_own_time():
    found, card = board("rings"), store.cards()["rings/maml"]
    figure = sections.trend(found, "Against training", ["maml"]).figure
    (line,) = (trace for trace in figure["data"] if trace.get("name") == "MAML")
    ends = [seed.history[-1][1] for seed in results.current_result(card).retrainings.values()]
    assert line["x"][-1] == pytest.approx(card.cost, abs=0.05) and len(line["x"]) > 5
    assert line["y"][-1] == pytest.approx(np.mean(ends)) and line["y"][0] < line["y"][-1]


def test_the_real_tables_sentence_calls_a_small_gain_a_tie():
    def table(blend, neural="no"):
        errors = dict.fromkeys(real_tables.CONTENDERS, 2.0) | {"blend": blend, "lightgbm": 1.0}
        return RealTable(
            name="t", tasks=9, measure="error", errors=errors, sharing="yes", neural=neural
        )

    found = RealTables(tables=(table(0.6, "yes"), table(0.99), table(1.11)))
    (sentence,) = real_tables.section(found).text
    assert "10% less error" in sentence and "ahead on 1, behind on 1" in sentence
    assert sentence.endswith("classical methods on 1.")


def test_the_real_tables_are_those_of_the_manual():
    manual = (Path(__file__).parents[3] / "docs" / "your-data.md").read_text(encoding="utf-8")
    cells = opened(family="real-tables").table[0].value
    errors = cells[["Fewsight's blend", "MixedLM", "LightGBM"]].to_numpy()
    assert len(errors) == 13
    assert all(f"| {' | '.join(row)} |".replace("\\", "") in manual for row in errors)

from dataclasses import replace

import pytest
import torch
from typer.testing import CliRunner

from engine.cli import app
from engine.data import available, invented_alphabets
from engine.networks.mlp import MLP, MLPSettings
from engine.recipes import SHIPPED_RECIPES, recipe_for
from engine.studies import STUDIES, depth, domains, mistakes, shift, tasks
from engine.studies.base import Lab
from engine.studies.helpers import drawn, task_conditioned
from engine.studies.records import Findings, findings_path
from engine.studies.running import is_current, latest, run
from engine.tasks.episode import Episodes, EpisodeSpec, Examples
from engine.tasks.family import stream
from engine.tasks.gaussian import GP_RBF
from engine.tasks.images import MINI_IMAGENET, OMNIGLOT
from engine.tasks.linear import SINUSOID


@pytest.mark.parametrize("name", STUDIES)
def test_a_shipped_study_is_whole_and_of_the_shipped_models(name):
    shipped = Findings.read(findings_path(name, shipped=True))
    assert is_current(STUDIES[name], shipped), f"stale: run `fewsight study {name} --reuse --ship`"
    assert len(STUDIES[name].answer(shipped)) > 1


@pytest.mark.parametrize("name", STUDIES)
def test_each_kind_of_trial_runs(name):
    study = STUDIES[name]
    for trial in {trial.function: trial for trial in study.trials()}.values():
        images = name == "domains" or trial.function is shift.distorted
        if images and not all(map(available, study.data_sets)):
            pytest.skip("Its images are not imported")
        found = trial.function(Lab(0.001, "cpu"), *trial.arguments)
        shipped = latest(study).runs[trial.key()]
        assert [(p.panel, p.series, p.x) for p in found.points] == [
            (p.panel, p.series, p.x) for p in shipped.points
        ]
        assert None not in [point.score.mean for point in found.points]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("labels", ("sinusoid/scratch", 1)), ("tasks", ("gp-rbf/ebgp", 16, 0))],
)
def test_a_shipped_trial_comes_out_the_same_again(name, arguments):
    (trial,) = (trial for trial in STUDIES[name].trials() if trial.arguments == arguments)
    (again,) = trial.function(Lab(), *arguments).points
    (shipped,) = latest(STUDIES[name]).runs[trial.key()].points
    assert again.score.mean == pytest.approx(shipped.score.mean, rel=0.02)


def test_a_rough_run_is_written_reused_and_kept_off_the_page(home):
    study, lab, done = STUDIES["landscape"], Lab(0.002), []
    result = CliRunner().invoke(app, ["study", "landscape", "--effort", "0.002", "--workers", "1"])
    assert result.stdout.startswith(study.question)
    rough = Findings.read(findings_path("landscape", shipped=False))
    again = run([study], lab, home / "studies", reuse=True, progress=lambda *n: done.append(n))
    assert (again, done) == ([rough], [])
    assert latest(study) != rough


def test_the_oracle_meets_the_same_tasks_as_the_others():
    plain, told = (drawn(family, 5, 3)[0] for family in (SINUSOID, task_conditioned(SINUSOID)))
    assert torch.equal(plain.query.y, told.query.y)
    assert torch.equal(plain.query.x, told.query.x[..., :1])


@pytest.mark.parametrize("layers", depth.DEPTHS)
def test_every_depth_has_about_the_same_parameters(layers):
    network = MLP(MLPSettings(hidden=depth.widths(layers, 1)), 1, 1, stream())
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(depth.PARAMETERS, rel=0.04)


@pytest.mark.parametrize("source", [SINUSOID, GP_RBF], ids=lambda family: family.name)
def test_a_collection_holds_only_its_own_tasks_with_its_familys_noise(source):
    episodes = tasks.Collection.of(source, 4, 0).episodes(300, EpisodeSpec(), stream())
    assert len(episodes.task.unique(dim=0)) == 4
    noise = episodes.query.y[..., 0] - source.curve(episodes.task, episodes.query.x[..., 0])
    assert float(noise.std()) == pytest.approx(source.noise, rel=0.1)


def test_the_stated_share_of_tasks_is_spoiled():
    episodes = mistakes.Spoiled(**vars(SINUSOID), share=0.25).episodes(
        2000, EpisodeSpec(), stream()
    )
    true = SINUSOID.curve(episodes.task, episodes.query.x[..., 0])
    wrong = (true != episodes.query.y[..., 0]).any(1)
    assert float(wrong.float().mean()) == pytest.approx(0.25, abs=0.03)


def test_shrinking_images_takes_ink_away_and_no_distortion_changes_nothing():
    episodes = OMNIGLOT.episodes_from(invented_alphabets(), 1, EpisodeSpec.fixed(1, 1), stream())
    assert torch.equal(shift.distort(episodes).query.x, episodes.query.x)
    assert shift.distort(episodes, scale=0.5).query.x.sum() < 0.4 * episodes.query.x.sum()


def test_cubics_are_the_papers():
    task = torch.tensor([1.0, -1.0, 0.5, 0.25])
    assert depth.CUBICS.curve(task, torch.tensor([-2.0, 0, 3])).tolist() == [3, 1, 9.25]
    episodes = drawn(depth.CUBICS, depth.SHOTS, 200)[0]
    assert episodes.support.count().unique().tolist() == [40]
    assert float(episodes.task.abs().amax(0).min()) == pytest.approx(1, abs=0.03)
    assert float(episodes.support.x.abs().max()) == pytest.approx(3, abs=0.01)


def test_a_photo_becomes_a_small_grey_image_and_a_character_a_large_one():
    photo = torch.zeros(1, 3, 84, 84, dtype=torch.uint8)
    photo[:, 0, :42], photo[:, 1, 42:] = 255, 255  # red above green
    grey = domains.converted(photo, OMNIGLOT.input_shape)
    assert grey.shape == (1, 1, 28, 28) and grey[0, 0, [0, -1], 0].tolist() == [76, 150]
    large = domains.converted(grey, MINI_IMAGENET.input_shape)
    assert large.shape == (1, 3, 84, 84) and large[0, :, 0, 0].tolist() == [76] * 3


def test_raw_pixels_take_the_nearest_class_mean_and_not_the_nearest_example():
    def examples(pixels, labels):
        x = torch.tensor(pixels, dtype=torch.uint8).view(1, -1, 1, 1, 1)
        return Examples(x, torch.eye(2)[labels][None], torch.ones(1, len(labels), dtype=torch.bool))

    support = examples([0, 100, 60, 240], [0, 0, 1, 1])  # means of 50 and 150
    query = examples([62, 104, 200, 30], [0, 1, 1, 1])
    assert domains.nearest_mean(Episodes(support, query, torch.zeros(1))).tolist() == [0.75]


def images_read(name):
    recipes = (recipe_for(model) for trial in STUDIES[name].trials() for model in trial.reads)
    return {(recipe.family, recipe.learner, recipe.track) for recipe in recipes if recipe.track}


def test_shift_has_the_papers_learners_trained_from_scratch():
    read = images_read("shift")
    assert {track for *_, track in read} == {"scratch"}
    assert {learner for _, learner, _ in read} > {"maml", "snail", "metanet"}


def test_every_learner_of_domains_is_in_both_domains_on_one_track():
    read = images_read("domains")
    assert {track for *_, track in read} == {"scratch"}
    assert len(read) == 2 * len({learner for _, learner, _ in read}) >= 8


def test_a_trial_that_trains_is_stale_once_its_recipe_changes(monkeypatch):
    study = STUDIES["mistakes"]
    shipped, faster = latest(study), recipe_for("sinusoid/np").with_training(learning_rate=0.1)
    monkeypatch.setitem(SHIPPED_RECIPES, "sinusoid/np", faster)
    due = [trial for trial in study.trials() if trial.key() not in shipped.runs]
    assert {trial.arguments[0] for trial in due} == {"np"}


def test_running_all_studies_leaves_out_those_whose_images_are_missing(home, monkeypatch):
    for name in STUDIES.keys() - {"domains", "landscape"}:
        monkeypatch.setitem(STUDIES, name, replace(STUDIES[name], data_sets=("omniglot",)))
    result = CliRunner().invoke(app, ["study", "--effort", "0.002", "--workers", "1"])
    assert "Leaving out domains: it needs Omniglot" in result.stderr
    assert [path.name for path in (home / "studies").iterdir()] == ["landscape.json"]

import pytest
import torch
from typer.testing import CliRunner

from engine.cli import app
from engine.data import available, invented_alphabets
from engine.evaluation.statistics import Estimate, Score
from engine.networks.mlp import MLP, MLPSettings
from engine.studies import STUDIES, depth, labels, mistakes, shift, tasks
from engine.studies.base import Lab
from engine.studies.helpers import TASK_CONDITIONED, drawn
from engine.studies.reading import reaching
from engine.studies.records import Findings, Point, TrialResult, findings_path
from engine.studies.running import is_current, latest, run
from engine.tasks.episode import EpisodeSpec
from engine.tasks.family import stream
from engine.tasks.images import OMNIGLOT
from engine.tasks.linear import SINUSOID


def findings(lines):
    """From {panel: {series: {x: each seed's mean}}}."""
    points = [
        Point(panel=panel, series=series, x=x, tasks=1, score=Score(mean=mean, margin=0, median=0))
        for panel, found in lines.items()
        for series, line in found.items()
        for x, seeds in line.items()
        for mean in seeds
    ]
    return Findings(study="test", runs={"all": TrialResult(points=points)})


@pytest.mark.parametrize("name", STUDIES)
def test_a_shipped_study_is_whole_and_of_the_shipped_models(name):
    shipped = Findings.read(findings_path(name, shipped=True))
    assert is_current(STUDIES[name], shipped), f"stale: run `fewsight study {name} --reuse --ship`"
    assert len(STUDIES[name].answer(shipped)) > 1


@pytest.mark.parametrize("name", STUDIES)
def test_each_kind_of_trial_runs(name):
    kinds = {trial.function: trial for trial in STUDIES[name].trials()}
    for trial in kinds.values():
        if trial.function is shift.distorted and not available("omniglot"):
            pytest.skip("Omniglot is not imported")
        found = trial.function(Lab(0.001, "cpu"), *trial.arguments)
        assert all(point.score.mean > 0 for point in found.points) and found.points


def test_a_rough_run_is_written_reused_and_kept_off_the_page(home):
    study, lab, done = STUDIES["landscape"], Lab(0.002), []
    result = CliRunner().invoke(app, ["study", "landscape", "--effort", "0.002", "--workers", "1"])
    assert result.stdout.startswith(study.question)
    rough = Findings.read(findings_path("landscape", shipped=False))
    again = run([study], lab, home / "studies", reuse=True, progress=lambda *n: done.append(n))
    assert (again, done) == ([rough], [])
    assert latest(study) != rough


def test_the_oracle_meets_the_same_tasks_as_the_others():
    plain, told = (drawn(family, 5, 3)[0] for family in (SINUSOID, TASK_CONDITIONED))
    assert torch.equal(plain.query.y, told.query.y)
    assert torch.equal(plain.query.x, told.query.x[..., :1])


@pytest.mark.parametrize("layers", depth.DEPTHS)
def test_every_depth_has_about_the_same_parameters(layers):
    network = MLP(MLPSettings(hidden=depth.widths(layers, 1)), 1, 1, stream())
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(depth.PARAMETERS, rel=0.04)


def test_a_collection_holds_only_its_own_tasks():
    family = tasks.Collection(**vars(SINUSOID), size=4, seed=0)
    assert len(family.episodes(300, EpisodeSpec(), stream()).task.unique(dim=0)) == 4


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


def test_a_crossing_is_interpolated_on_logarithmic_axes():
    line = {x: Estimate(1 / x, 0, 0) for x in (1, 10, 100)}
    assert reaching(line, 0.02) == pytest.approx(50)
    assert reaching(line, 0.001) is None


@pytest.mark.parametrize(
    ("error", "words"),
    [(0.05, "matches fine-tuning with 20"), (1e-4, "beats fine-tuning with 100")],
)
def test_the_labels_saved_come_from_the_numbers(error, words):
    rival = {shots: [1 / shots] for shots in labels.SHOTS}
    panel = {"maml": {5: [error]}, "np": {5: [error]}, **dict.fromkeys(labels.RIVALS, rival)}
    assert words in labels.answer(findings({"sinusoid": panel, "gp-rbf": panel}))[0]


def test_a_rival_that_comes_within_the_interval_is_matched_and_not_beaten():
    rival = {shots: [max(1 / shots, 0.02)] for shots in labels.SHOTS}
    panel = {"maml": {5: [0.005, 0.025]}, "np": {5: [1]}, **dict.fromkeys(labels.RIVALS, rival)}
    verdict = labels.answer(findings({"sinusoid": panel, "gp-rbf": panel}))[0]
    assert "matches fine-tuning with 50" in verdict


@pytest.mark.parametrize(("deep", "verdict"), [([0.1, 0.2], "Yes"), ([0.5, 1.05], "Not here")])
def test_depth_counts_only_if_every_seed_gains(deep, verdict):
    line = {1: [1.0, 1.1], 2: deep}
    assert depth.answer(findings({"depth": dict.fromkeys(depth.SERIES, line)}))[0].startswith(
        verdict
    )

"""Each study's sentences follow its numbers, whichever way they fall."""

import json
from pathlib import Path

import pytest
import torch

from engine.evaluation.statistics import Estimate, Score
from engine.studies import depth, domains, labels, shift, steps, tasks
from engine.studies.helpers import point
from engine.studies.reading import leaders, reaching, standing
from engine.studies.records import Findings, Point, TrialResult


def findings(lines):
    """From {panel: {series: {x: each seed's mean}}}."""
    points = [
        Point(
            panel=panel,
            series=series,
            x=x,
            tasks=1,
            score=Score(mean=mean, margin=0, median=0),
            choice="Adam",
        )
        for panel, found in lines.items()
        for series, line in found.items()
        for x, seeds in line.items()
        for mean in seeds
    ]
    return Findings(study="test", runs={"all": TrialResult(points=points)})


def test_a_crossing_is_interpolated_on_logarithmic_axes():
    line = {x: Estimate(1 / x, 0, 0) for x in (1, 10, 100)}
    assert reaching(line, 0.02) == pytest.approx(50)
    assert reaching(line, 0.001) is None


def test_all_that_overlap_the_best_tie_for_the_lead():
    found = {
        "gp": Estimate(3, 2.5, 3.5),
        "np": Estimate(2, 1.4, 2.4),
        "maml": Estimate(1, 0.5, 1.5),
    }
    assert leaders(found) == "MAML (1) and Neural Process (2) tie for the lead"
    assert (
        leaders(found, accuracy=True, everyone=True)
        == "Gaussian process (300%) leads, followed by Neural Process (200%) and MAML (100%)"
    )


@pytest.mark.parametrize(
    ("seeds", "words"),
    [
        ([0.05], "matches training from scratch with about 20"),
        ([1e-4], "beats training from scratch with 100"),
        ([0.005, 0.025], "matches training from scratch with about 50"),  # only within the band
        ([0.1, 0.21], "ties with training from scratch with the same 5"),
        ([0.3], "loses to training from scratch with the same 5"),
    ],
)
def test_the_labels_saved_come_from_the_numbers(seeds, words):
    rival = {shots: [max(1 / shots, 0.02)] for shots in labels.SHOTS}
    panel = dict.fromkeys(labels.RIVALS, rival) | {"maml": {5: seeds, 100: [1]}}
    verdict, most, _ = labels.answer(findings({"sinusoid": panel, "gp-rbf": panel}))
    assert verdict.startswith(f"On sine waves, MAML with 5 labels {words}")
    assert most.endswith("training from scratch (0.02, by Adam) beats MAML (1).")


def test_maml_is_set_against_each_peer_with_as_few_labels():
    seeds = {"maml": [1, 2], "tnp": [3], "multitask": [1.5], "ebgp": [0.5], "gp": [0.1]}
    panel = {name: {5: means} for name, means in seeds.items()}
    verdict, sines, _ = labels.among_peers(findings({"sinusoid": panel, "gp-rbf": panel}))
    assert "beats Transformer NP, ties with Multi-task + Bayesian head, and loses to Emp" in verdict
    assert sines.startswith(
        "Sine waves, 5 labels: Empirical-Bayes GP (0.5) leads, followed by MAML"
    )


@pytest.mark.parametrize(
    ("maml", "oracle", "verdict", "holds"),
    [
        ([0.1, 0.11], [0.9, 1.2], "error by 10, and does not clearly help the oracle", "Both hold"),
        ([0.1, 0.11], [0.5, 0.55], "error by 10, and the oracle's by 2", "Only the first holds"),
        ([0.5, 1.05], [0.9, 1.2], "Not here", "Only the second holds"),
    ],
)
def test_depth_counts_only_if_every_seed_gains(maml, oracle, verdict, holds):
    lines = {"maml": {1: [1.0, 1.1], 2: maml}, "oracle": {1: [1.0, 1.1], 2: oracle}}
    first, *_, last = depth.answer(findings({"depth": lines}))
    assert verdict in first and holds in last


HARDNESS = torch.arange(100.0) ** 2  # its 95% interval is ±590


def measured(*points):
    return Findings(study="test", runs={"all": TrialResult(points=points)})


@pytest.mark.parametrize(
    ("gap", "verb"), [(1, "beats"), (-1, "loses to"), (50 * torch.arange(100.0).sin(), "ties with")]
)
def test_learners_that_met_the_same_tasks_are_compared_on_each(gap, verb):
    stored = measured(point("p", "maml", 5, HARDNESS), point("p", "np", 5, HARDNESS + gap))
    own, rival = Findings.decoded(stored.encoded(), Path()).at("p", 5).values()
    assert own.low < rival.value < own.high
    assert standing(own, rival) == verb


def test_findings_of_the_first_format_open_and_are_compared_by_their_bands():
    def old(series, mean):
        score = {"mean": mean, "margin": 1, "median": mean}
        return {"panel": "p", "series": series, "x": 5, "score": score, "tasks": 9}

    runs = {"all": {"points": [old("maml", 1), old("np", 2), old("gp", 4)]}}
    found = Findings.decoded(json.dumps({"format": 1, "study": "s", "runs": runs}), Path())
    assert leaders(found.at("p", 5)) == "MAML (1) and Neural Process (2) tie for the lead"


def test_more_steps_are_judged_by_the_change_on_each_task():
    growth = {"sinusoid": -1, "sine-line": 1, "gp-rbf": 0}
    found = measured(
        *(
            point(panel, name, x, HARDNESS + change * (x == 100), "Adam")
            for panel, change in growth.items()
            for name in [*steps.LEARNERS, "oracle"]
            for x in (1, 5, 100)
        )
    )
    assert steps.answer(found)[0].endswith(
        "help on sine waves, overfit on noisy sines or lines, and make no clear difference on "
        "smooth random curves."
    )


def test_the_tasks_needed_are_read_off_each_familys_line():
    falling, level = {4: [20], 16: [5], 64: [1.25], 1024: [1]}, {4: [1.1], 16: [1], 1024: [1]}
    found = findings({"sinusoid": {"maml": falling}, "gp-rbf": {"maml": level}})
    assert tasks.answer(found)[0].startswith("MAML needs about 64 sine waves, or at most 4 smooth")


def test_maml_beats_a_learner_only_if_it_does_at_both_far_shifts():
    def panel(far, **seeds):
        return {name: {0: [1], far: means} for name, means in seeds.items()}

    found = {
        "shear": panel(60, maml=[0.7, 0.8], snail=[0.5], metanet=[0.75], protonet=[0.9], np=[0.1]),
        "scale": panel(0.4, maml=[0.7], snail=[0.6], metanet=[0.5], protonet=[0.9], np=[0.1]),
    }
    assert shift.answer(findings(found), shift.IMAGES)[0].endswith(
        "MAML beats SNAIL and Neural Process, beats or ties with MetaNet, and loses to ProtoNet."
    )


def test_each_domain_is_told_apart_from_the_one_that_was_trained_on():
    def panel(maml, protonet, pixels):
        sources = ("omniglot", "mini-imagenet")
        lines = {"maml": maml, "protonet": protonet}
        found = {name: dict(zip(sources, ends, strict=True)) for name, ends in lines.items()}
        return found | {"pixels": {"pixels": pixels}}

    found = {
        "omniglot, 1-shot": panel(([0.98], [0.6]), ([0.99], [0.7]), [0.4]),
        "mini-imagenet, 1-shot": panel(([0.21], [0.5]), ([0.24, 0.26], [0.5]), [0.25]),
    }
    verdict, *sentences = domains.answer(findings(found), 1)
    assert "photos, learners get 60–70% of characters right, and 98–99% if" in verdict
    assert "characters, learners get 21–25% of photos right, and 50% if" in verdict
    assert sentences[0].endswith("(40%) loses to all of them.")
    assert sentences[1].endswith("(25%) beats MAML, and ties with ProtoNet.")

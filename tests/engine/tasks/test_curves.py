"""The curve families against their definitions."""

import numpy as np
import pytest
import torch

from engine import FewsightError
from engine.tasks import FAMILIES
from engine.tasks.episode import EpisodeSpec
from engine.tasks.family import stream

X = np.linspace(-5, 5, 9)


@pytest.mark.parametrize(
    ("family", "values", "expected"),
    [
        ("sinusoid", {"amplitude": 2, "phase": 1}, 2 * np.sin(X - 1)),
        ("amplitude", {"amplitude": -1.5}, -1.5 * np.sin(X)),
        ("sine-line", {"form": 0, "amplitude": 2, "phase": 1}, 2 * np.sin(X - 1)),
        ("sine-line", {"form": 1, "slope": 2, "intercept": -1}, 2 * X - 1),
    ],
)
def test_a_curve_follows_its_formula(family, values, expected):
    np.testing.assert_allclose(FAMILIES[family].task(0, values).curve(X), expected, atol=1e-6)


def test_predicting_zero_on_sinusoids_has_the_known_error():
    query = FAMILIES["sinusoid"].episodes(20_000, EpisodeSpec(), stream(0)).query
    assert float(query.y.square().mean()) == pytest.approx(4.25, rel=0.02)


@pytest.mark.parametrize("length", [0.1, 0.3, 0.6])
def test_random_curves_have_exactly_the_rbf_covariance(length):
    family, x = FAMILIES["gp-rbf"], torch.linspace(-2, 2, 30).double()
    # The curve is linear in its normals, so unit vectors give the covariance without sampling.
    parameters = torch.tensor([[0.7, length]]).expand(family.normals, -1)
    basis = family.curve(torch.cat([parameters, torch.eye(family.normals)], 1).double(), x)
    kernel = 0.7**2 * (-0.5 * ((x[:, None] - x) / length) ** 2).exp()
    torch.testing.assert_close(basis.T @ basis, kernel, atol=1e-6, rtol=0)


def test_the_gaussian_process_protocol_has_the_published_sizes():
    family = FAMILIES["gp-rbf"]
    shape = next(iter(family.protocols().values()))
    context, targets = shape.counts(20_000, stream(0))
    assert (context.min(), context.max(), targets.min()) == (3, 46, 3)
    assert (context + targets).max() == 49


def test_sine_line_tasks_carry_their_noise():
    family = FAMILIES["sine-line"]
    _, query, task = family.episodes(2000, EpisodeSpec(), stream(0))
    noise = query.y[..., 0] - family.curve(task, query.x[..., 0])
    assert float(noise.std()) == pytest.approx(0.3, rel=0.03)
    assert float(task[:, 0].mean()) == pytest.approx(0.5, abs=0.04)


def test_more_shots_keep_the_earlier_points():
    task = FAMILIES["gp-rbf"].task(4)
    np.testing.assert_allclose(np.array(task.points(9, 0.1))[:, :3], task.points(3, 0.1))


def test_a_range_can_be_changed_but_not_reversed_or_invented():
    family = FAMILIES["sinusoid"]
    amplitudes = family.with_ranges({"amplitude": (5, 10)}).draw(100, stream(0))[:, 0]
    assert 5 <= amplitudes.min() < amplitudes.max() <= 10
    with pytest.raises(FewsightError, match="must rise"):
        family.with_ranges({"amplitude": (2, 1)})
    with pytest.raises(FewsightError, match="no range 'size'"):
        family.with_ranges({"size": (1, 2)})

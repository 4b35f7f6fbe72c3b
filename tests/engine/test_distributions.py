from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import integrate, optimize, stats

from engine.distributions import Mixture
from engine.tasks.family import stream

LEVELS = (0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)


def two_humps(components, *, shared_noise, centre=0.0):
    """A third of the components stand apart from the rest, as when a task is ambiguous."""
    generator = stream("mixture", components)
    means = 0.3 * torch.randn(1, components, 1, generator=generator) + centre
    means[:, ::3] += 4
    noise = 0.2 + 0.3 * torch.rand(1, 1 if shared_noise else components, 1, generator=generator)
    log_weights = torch.randn(1, components, 1, generator=generator).log_softmax(1)
    return Mixture(means, torch.zeros_like(noise), noise, log_weights)


def reference_cdf(mixture):
    means, scales, weights = (
        part.double().flatten().numpy()
        for part in (mixture.means, mixture.scales(), mixture.log_weights.exp())
    )
    return lambda y: float(stats.norm.cdf(y, means, scales) @ weights)


def two_noise_levels(components):
    """As in a Bayes reference, with a run of components for each level."""
    noise = torch.tensor([0.1, 0.9]).repeat_interleave(components // 2)[None, :, None]
    return replace(two_humps(components, shared_noise=False), noise=noise)


MIXTURES = [
    two_noise_levels(1220),
    two_humps(1, shared_noise=True),
    two_humps(3, shared_noise=False),
    two_humps(192, shared_noise=False),
    two_humps(1220, shared_noise=True),
    two_humps(64, shared_noise=True, centre=1000.0),
]


@pytest.mark.parametrize("mixture", MIXTURES)
def test_quantiles_are_the_mixtures_own(mixture):
    cdf = reference_cdf(mixture)
    exact = [optimize.brentq(lambda y, at=at: cdf(y) - at, -10, 1100) for at in LEVELS]
    np.testing.assert_allclose(mixture.quantiles(LEVELS).flatten(), exact, atol=0.01)


def test_the_function_band_of_bare_samples_follows_their_order_statistics():
    means = torch.linspace(0, 1, 1001)[None, :, None]
    mixture = Mixture.even(means, torch.ones(1, 1, 1))
    np.testing.assert_allclose(mixture.quantiles(LEVELS, False).flatten(), LEVELS, atol=0.015)


@pytest.mark.parametrize("mixture", MIXTURES)
def test_quantiles_rise_and_stay_finite_at_extreme_levels(mixture):
    for observed in (True, False):
        edges = mixture.quantiles((1e-9, *LEVELS, 1 - 1e-9), observed).flatten()
        assert edges.isfinite().all() and (edges.diff() > -1e-3).all()


@pytest.mark.parametrize("mixture", MIXTURES[:4])
@pytest.mark.parametrize("y", [0.1, 6.0])
def test_crps_is_the_integrated_squared_gap_to_the_observations_step(mixture, y):
    cdf = reference_cdf(mixture)
    exact = integrate.quad(lambda v: cdf(v) ** 2, -10, y)[0]
    exact += integrate.quad(lambda v: (1 - cdf(v)) ** 2, y, 15)[0]
    # Twelve quantiles cannot place the gap between two humps exactly.
    tolerance = 1e-5 if mixture.means.shape[1] == 1 else 0.05 * float(mixture.std())
    assert float(mixture.crps(torch.tensor([[y]]))) == pytest.approx(exact, abs=tolerance)


def test_blurring_keeps_the_moments_and_fills_the_gap():
    mixture = MIXTURES[2]
    blurred, gap = mixture.blurred(torch.tensor(0.6)), torch.tensor([[2.0]])
    torch.testing.assert_close((blurred.mean, blurred.std()), (mixture.mean, mixture.std()))
    assert blurred.log_prob(gap) > mixture.log_prob(gap) + 1


def test_stretching_scales_every_quantile_about_the_mean():
    mixture = MIXTURES[2]
    offsets = mixture.stretched(torch.tensor(2.0)).quantiles(LEVELS) - mixture.mean
    wanted = 2 * (mixture.quantiles(LEVELS) - mixture.mean)
    torch.testing.assert_close(offsets, wanted, atol=1e-3, rtol=0)


def test_splitting_off_the_noise_keeps_the_total_spread():
    scales = torch.tensor([[[0.1, 0.5]]])
    mixture = Mixture.split(torch.zeros_like(scales), scales, torch.zeros(1, 1, 1), noise=0.3)
    torch.testing.assert_close(mixture.std(), scales[0])
    torch.testing.assert_close(mixture.std(observed=False), torch.tensor([[0.0, 0.4]]))

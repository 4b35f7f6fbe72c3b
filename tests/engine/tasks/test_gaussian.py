import math

import pytest
import torch

from engine.tasks import FAMILIES

X = torch.linspace(-2, 2, 97).double()
DISTANCE = (X[:, None] - X).abs()


def covariance(name, *parameters):
    """A curve is linear in its normals, so unit vectors give the exact covariance."""
    family = FAMILIES[name]
    fixed = torch.tensor([parameters]).double().expand(family.normals, -1)
    basis = family.curve(torch.cat([fixed, torch.eye(family.normals)], 1), X)
    return basis.T @ basis


@pytest.mark.parametrize("length", [0.1, 0.6])
def test_rough_curves_have_the_matern_covariance(length):
    a = math.sqrt(5) * DISTANCE / length
    wanted = 0.49 * (1 + a + a**2 / 3) * (-a).exp()
    torch.testing.assert_close(covariance("gp-matern", 0.7, length), wanted, atol=2e-5, rtol=0)


@pytest.mark.parametrize(("length", "period"), [(0.1, 0.5), (0.1, 0.13), (0.6, 0.3)])
def test_periodic_curves_have_the_periodic_covariance(length, period):
    wanted = 0.49 * (-2 * (math.pi * DISTANCE / period).sin() ** 2 / length**2).exp()
    found = covariance("gp-periodic", 0.7, length, period)
    torch.testing.assert_close(found, wanted, atol=2e-5, rtol=0)

import numpy as np
import pytest

from engine.errors import FewsightError
from engine.evaluation.surprise import unlike_family
from engine.tasks import FAMILIES

NAMES = ("sinusoid", "amplitude", "sine-line", "gp-rbf")
X = np.linspace(-1.5, 1.5, 12)


@pytest.mark.parametrize("name", NAMES)
def test_a_familys_own_points_are_never_called_unlike_it(name):
    family = FAMILIES[name]
    for seed, shots in enumerate((0, 1, 2, 5, 20, 60) * 3):
        noise = family.noise + 0.2 * (seed % 2)
        assert not unlike_family(family, *family.task(seed).points(shots, noise), noise)


@pytest.mark.parametrize("name", NAMES)
def test_a_tight_zigzag_is_unlike_every_family(name):
    family = FAMILIES[name]
    zigzag = 0.3 * family.y_range[1] * (-1) ** np.arange(len(X))
    assert unlike_family(family, X / 10, zigzag, family.noise)


def test_the_right_shape_beyond_the_familys_range_is_unlike_it():
    assert unlike_family(FAMILIES["amplitude"], X, 2.8 * np.sin(X), 0.0)
    assert not unlike_family(FAMILIES["amplitude"], X, 1.8 * np.sin(X), 0.0)


def test_a_line_belongs_to_sine_or_line_only():
    assert unlike_family(FAMILIES["sinusoid"], 3 * X, 2 * X + 1, 0.3)
    assert not unlike_family(FAMILIES["sine-line"], 3 * X, 2 * X + 1, 0.3)


def test_missing_values_are_refused():
    with pytest.raises(FewsightError, match="NaN"):
        unlike_family(FAMILIES["sinusoid"], [0.0], [float("nan")], 0.0)

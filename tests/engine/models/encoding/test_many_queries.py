"""A prediction of values at more queries than one chunk holds."""

from unittest.mock import patch

import numpy as np
import pytest

import engine
from engine.learners.process.latent import NPPredictor
from engine.models.encoding import values

CHUNKS = 3
QUERIES = np.linspace(-5, 5, CHUNKS * values.CHUNK)


@pytest.mark.parametrize(("kept", "passes"), [(values.KEPT_COMPONENTS, CHUNKS), (1, 5)])
def test_mixtures_are_kept_between_readings_up_to_a_limit(monkeypatch, kept, passes):
    monkeypatch.setattr(values, "KEPT_COMPONENTS", kept)
    adapted = engine.load("sinusoid/np").adapt([-2.0, 1.0], [1.5, -0.5])
    decode = NPPredictor.distribution
    with patch.object(NPPredictor, "distribution", autospec=True, side_effect=decode) as decoded:
        whole = adapted.predict(QUERIES)
        mean, std = whole.mean, whole.std
    assert decoded.call_count == passes
    last = adapted.predict(QUERIES[-5:])
    np.testing.assert_allclose([mean[-5:], std[-5:]], [last.mean, last.std], atol=1e-5)

"""Points that fit both a sine wave and a line, and which of the two each learner answers with."""

from dataclasses import dataclass

import numpy as np
import torch

from engine.learners.baseline.quadrature import QuadraturePosterior
from engine.learners.gradient.platipus import SampledCurves
from engine.lessons.batches import as_array, as_inputs
from engine.models.model import Model
from engine.tasks.linear import Form, Line, Sine

GRID = np.linspace(-5, 5, 81)
KINDS = ("wave", "line", "blend")
NEAR = 0.3  # a curve counts as a wave or a line if it is within this share of its own size of one


@dataclass(frozen=True)
class Hypotheses:
    """Holds the curves that a learner considers, which for a point estimate is just one."""

    curves: np.ndarray  # [curves, grid]
    kinds: np.ndarray  # [curves]: each one's place in KINDS
    shares: np.ndarray  # of each kind among the curves or, for Bayes, its exact probability
    halved: bool  # whether the safety net shortened a step


@torch.no_grad()
def hypotheses(model: Model, x: np.ndarray, y: np.ndarray) -> Hypotheses:
    """Adapt a model to the points, and sort its curves into waves, lines and blends."""
    adapted, inputs = model.adapt(x, y), as_inputs(GRID, 1, model.device)
    predictor = adapted.predictor
    if isinstance(predictor, SampledCurves):
        curves = as_array(predictor.sampled_outputs(inputs)[0, ..., 0])
    elif isinstance(predictor, QuadraturePosterior):
        curves = as_array(predictor.samples(inputs)[0])
    else:
        curves = as_array(predictor.outputs(inputs)[..., 0])
    distances = [_distance(curves, Sine()), _distance(curves, Line()), np.full(len(curves), NEAR)]
    kinds = np.argmin(distances, 0)
    shares = np.bincount(kinds, minlength=len(KINDS)) / len(kinds)
    if isinstance(predictor, QuadraturePosterior):
        masses = predictor.log_weights.exp().view(len(predictor.forms), -1).sum(1)
        line = float(masses[[isinstance(form, Line) for form in predictor.forms]].sum())
        shares = np.array([1 - line, line, 0])
    return Hypotheses(curves, kinds, shares, adapted.safety_net_acted)


def _distance(curves: np.ndarray, form: Form) -> np.ndarray:
    """Return each curve's distance from the nearest curve of a form, as a share of its size."""
    misfits = np.linalg.lstsq(form.basis(torch.tensor(GRID)).numpy(), curves.T)[1]
    return np.sqrt(misfits / np.square(curves).sum(1))

"""Projecting embeddings to two dimensions, for plotting."""

from collections.abc import Sequence

import numpy as np


def project(embeddings: Sequence[np.ndarray]) -> np.ndarray:
    """Project the embeddings at each adaptation step, [steps][points, width], to the plane.

    The result is [steps, points, 2]. Each step gets its own two principal components, scaled to
    unit spread. It is then rotated or mirrored to lie closest to the last step, so that only real
    changes show as movement.
    """
    planes = [_principal_plane(points) for points in embeddings]
    return np.stack([plane @ _best_turn(plane, planes[-1]) for plane in planes])


def _principal_plane(points: np.ndarray) -> np.ndarray:
    centred = np.nan_to_num(points - points.mean(0), posinf=0, neginf=0).astype(np.float64)
    variances, directions = np.linalg.eigh(centred @ centred.T)
    plane = directions[:, :-3:-1] * np.sqrt(variances[:-3:-1].clip(0))
    return plane / (plane.std() or 1)


def _best_turn(plane: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return the orthogonal matrix that best maps `plane` onto `target` (Procrustes)."""
    left, _, right = np.linalg.svd(plane.T @ target)
    return left @ right

"""Fits Gaussian mixtures."""

import warnings

import numpy as np

from edgesig.matching.ink import Array
from edgesig.matching.mixture import Mixture

FRAMES_PER_COMPONENT = 4  # at least; except that a few global frames may still have two components
ITERATIONS = 20


def fit_mixture(frames: Array, components: int, variance_floor: float) -> Mixture:
    """`variance_floor` is added to every variance."""
    from sklearn.exceptions import ConvergenceWarning  # only here: the method `dtw` enrols without it
    from sklearn.mixture import GaussianMixture

    components = min(components, max(len(frames) // FRAMES_PER_COMPONENT, 2))
    model = GaussianMixture(
        components,
        covariance_type="diag",
        reg_covar=variance_floor,
        max_iter=ITERATIONS,
        init_params="k-means++",
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(frames.astype(np.float64))
    return Mixture(model.weights_, model.means_, model.covariances_)

"""Gaussian mixtures with diagonal covariances."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgesig.ink.samples import Array


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: Array  # (components,)
    means: Array  # (components, features)
    variances: Array  # (components, features)

    def marginal(self, columns: list[int]) -> "Mixture":
        return Mixture(self.weights, self.means[:, columns], self.variances[:, columns])

    @cached_property
    def _quadratic(self) -> tuple[Array, Array]:
        # The expanded square would lose precision in float32, so all of this is float64.
        means, precisions = self.means.astype(np.float64), 1 / self.variances.astype(np.float64)
        constants = (np.log(precisions / (2 * np.pi)) - means**2 * precisions).sum(axis=1) / 2
        return np.vstack([-precisions.T / 2, (means * precisions).T]), constants + np.log(
            self.weights, dtype=float
        )

    def explain(self, frames: Array) -> tuple[Array, Array]:
        """Each frame's log density, (frames,), and its posteriors, (frames, components)."""
        factors, constants = self._quadratic
        frames = frames.astype(np.float64)
        joint = np.concatenate([frames**2, frames], axis=1) @ factors + constants
        peak = joint.max(axis=1, keepdims=True)
        shares = np.exp(joint - peak)
        total = shares.sum(axis=1, keepdims=True)
        return (peak + np.log(total))[:, 0], shares / total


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

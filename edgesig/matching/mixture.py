"""Gaussian mixtures with diagonal covariances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgesig.matching.ink import Array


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

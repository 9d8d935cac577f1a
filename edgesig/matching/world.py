"""The world model: what everyone's frames look like. It holds aggregates only."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Array
from edgesig.matching.mixture import Mixture


@dataclass(frozen=True, eq=False)
class World:
    features: tuple[str, ...]
    moments: Array  # (2, features): mean and deviation before scaling
    mixture: Mixture  # of scaled frames

    def covers(self, features: Sequence[str]) -> bool:
        return set(features) <= set(self.features)

    def marginal(self, features: Sequence[str]) -> "World":
        if not self.covers(features):
            raise EdgesigError(
                "the recipe's world model was made for other features; run `edgesig calibrate`"
            )
        columns = [self.features.index(name) for name in features]
        return World(tuple(features), self.moments[:, columns], self.mixture.marginal(columns))

    def to_dict(self) -> dict[str, Any]:
        """Each row of numbers is one string, which keeps a recipe short enough to read."""
        mixture = self.mixture
        tables = {"moments": self.moments, "weights": mixture.weights[None], "means": mixture.means}
        tables["variances"] = mixture.variances
        rows = {name: [" ".join(f"{v:.5g}" for v in row) for row in table] for name, table in tables.items()}
        return {"features": list(self.features), **rows}

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> Self:
        features = tuple(document["features"])
        moments, (weights,), means, variances = (
            np.array([row.split() for row in document[name]], dtype=np.float64)
            for name in ("moments", "weights", "means", "variances")
        )
        if not (
            moments.shape == (2, len(features))
            and means.shape == variances.shape == (len(weights), len(features))
        ):
            raise ValueError("the world model's tables do not fit together")
        if not all((values > 0).all() for values in (moments[1], weights, variances)):
            raise ValueError("the world model's deviations, weights and variances must be above 0")
        return cls(features, moments, Mixture(weights, means, variances))

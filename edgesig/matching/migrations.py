"""Recipes and templates of earlier versions, brought to today's form as they are read.

A step holds its own copy of what its version meant, so that later changes cannot reach it.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from edgesig.ink.samples import Array


class StoredRecipe(NamedTuple):
    document: dict[str, Any]
    network: bytes | None
    intact: bool | None = None  # whether its thresholds were fitted to its settings, if an old digest told


_V1_MEASURES = {
    "fused": ["dtw", "histogram", "world", "pressure_level"],
    "dtw": ["dtw", "pressure_level"],
    "gmm-hist1": ["histogram"],
    "gmm-hist2": ["histogram"],
    "gmm-like": ["likelihood"],
    "gmm-world": ["world"],
    "global-gmm": ["world"],
    "neural": ["dtw", "encoder", "histogram", "world", "pressure_level"],
}
_V1_DEFAULTS = {
    "feature_weights": {},
    "air": False,
    "normalisation": "adapt",
    "scaling": "references",
    "components": 32,
    "world_components": 32,
    "variance_floor": 0.1,
    "segments": 1,
    "overlap": False,
    "scheme": "mean",
    "centred": True,
}
# The encoder's distance rose and fell with plain DTW's, whose weight takes its place.
_V1_TERMS = {"fewness": "inverse_count", "encoder": "dtw", "usual_encoder": "usual_dtw"}


def _recipe_1_to_2(stored: StoredRecipe) -> StoredRecipe:
    """Version 2 names its measures, and has no encoder."""
    document: dict[str, Any] = _V1_DEFAULTS | stored.document
    settings = {name: document[name] for name in ("method", "features", *_V1_DEFAULTS)}
    parts = json.loads(json.dumps([settings, document.get("world")]), parse_int=float)
    digest = hashlib.sha256(json.dumps(parts, sort_keys=True).encode() + (stored.network or b""))
    if document["method"] == "neural":
        document["method"] = "fused"
    document["measures"] = _V1_MEASURES.get(document["method"], [])
    for calibration in document.get("calibrations", {}).values():
        calibration["ranges"].pop("usual_encoder", None)
        for old, new in _V1_TERMS.items():
            for weights in (calibration["forger"], calibration["stranger"]):
                if old in weights:
                    weights[new] = weights.get(new, 0) + weights.pop(old)
            if old in calibration["ranges"]:
                calibration["ranges"][new] = calibration["ranges"].pop(old)
    return StoredRecipe(document, None, document.get("calibrated_for") == digest.hexdigest()[:16])


RECIPE_STEPS: dict[int, Callable[[StoredRecipe], StoredRecipe]] = {1: _recipe_1_to_2}


def migrate_template(template: dict[str, Array], measures: Sequence[str]) -> dict[str, Array]:
    """A template made under a recipe of version 1 has its usual values by position."""
    named = dict(template)
    for key in template.keys() & {"pressure/usual", "no_pressure/usual"}:
        values = named.pop(key)
        order = measures if len(values) == len(measures) else _V1_MEASURES["neural"]
        named |= {f"{key}/{name}": value for name, value in zip(order, values[:, None], strict=True)}
    return named

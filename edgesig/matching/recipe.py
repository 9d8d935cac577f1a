"""A recipe: everything that scoring needs besides a user's template."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from edgesig.errors import EdgesigError
from edgesig.matching.calibration import NO_EVIDENCE, SECURITY_LEVELS, Calibration, usual
from edgesig.matching.features.catalogue import CATALOGUE, channels_of
from edgesig.matching.world import World

VERSION = 1
PRESSURE, NO_PRESSURE = VARIANTS = ("pressure", "no_pressure")

# The first measure of a method is its main one.
MEASURES = {
    "fused": ("dtw", "histogram", "world", "pressure_level"),
    "dtw": ("dtw", "pressure_level"),
    "gmm-hist1": ("histogram",),
    "gmm-hist2": ("histogram",),
    "gmm-like": ("likelihood",),
    "gmm-world": ("world",),
    "global-gmm": ("world",),
    "neural": ("dtw", "encoder", "histogram", "world", "pressure_level"),
}
METHODS = tuple(MEASURES)
MIXTURE_MEASURES = {"histogram", "likelihood", "world"}  # those that need the user's mixture
ENROLMENT_TERMS = ("length", "fewness")  # log of the references' mean seconds of ink; 1 / their number

CHOICES: dict[str, Any] = {
    "method": METHODS,
    "air": (False, True),
    "normalisation": ("adapt", "minmax", "none"),
    "scaling": ("references", "signature", "world", "none"),
    "components": range(1, 129),
    "world_components": range(1, 129),
    "segments": range(1, 65),
    "overlap": (False, True),
    "scheme": ("blend", "mean", "minimum", "maximum"),
    "centred": (False, True),
    "security": SECURITY_LEVELS,
}


class RecipeError(EdgesigError):
    pass


@dataclass(frozen=True, eq=False)
class Recipe:
    """docs/recipes.md describes each field."""

    method: str
    features: tuple[str, ...]
    feature_weights: Mapping[str, float] = field(default_factory=dict)
    air: bool = False
    normalisation: str = "adapt"
    scaling: str = "references"
    components: int = 32
    world_components: int = 32
    variance_floor: float = 0.1
    segments: int = 1
    overlap: bool = False
    scheme: str = "mean"
    centred: bool = True
    security: str = "balanced"
    calibrations: Mapping[str, Calibration] = field(default_factory=dict)  # by variant
    world: World | None = None
    encoder: bytes | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if type(value) is not type(choices[0]) or value not in choices:
                allowed = (
                    f"{choices[0]} to {choices[-1]}" if isinstance(choices, range) else json.dumps(choices)
                )
                raise RecipeError(f"{name} is {value!r}; it takes {allowed}")
        if not all(0 < value < math.inf for value in (self.variance_floor, *self.feature_weights.values())):
            raise RecipeError("variance_floor and feature_weights must be above 0")
        if self.method == "global-gmm" and self.scaling == "signature":
            raise RecipeError("a global feature cannot be scaled by its own signature")
        if self.method == "neural" and not self.streams:
            raise RecipeError("the encoder needs a normalisation and a scaling that stream")
        self._check_features()
        self._check_calibrations()

    def _check_features(self) -> None:
        if not self.features or len(set(self.features)) != len(self.features):
            raise RecipeError("features must name at least one feature, and each only once")
        for name in (*self.features, *self.feature_weights):
            if name not in CATALOGUE:
                raise RecipeError(f"there is no feature {name!r}; `edgesig features` lists them")
            if CATALOGUE[name].is_global != (self.method == "global-gmm"):
                raise RecipeError(
                    f"{self.method} cannot use {name}: global features go with global-gmm alone"
                )

    def _check_calibrations(self) -> None:
        for variant, calibration in self.calibrations.items():
            terms = {*calibration.forger, *calibration.stranger, *calibration.ranges} - {"bias"}
            if variant not in VARIANTS or not terms <= set(self.terms):
                raise RecipeError(f"the calibration {variant!r} is not one for {self.method}")
            if not all(map(math.isfinite, [*calibration.forger.values(), *calibration.stranger.values()])):
                raise RecipeError("a calibration's weights must be finite numbers")
            if not all(NO_EVIDENCE < value < math.inf for value in calibration.thresholds.values()):
                raise RecipeError(f"a threshold must be a finite number above {NO_EVIDENCE:g}")

    @property
    def measures(self) -> tuple[str, ...]:
        return MEASURES[self.method]

    @property
    def terms(self) -> tuple[str, ...]:
        return (*self.measures, *map(usual, self.measures), *ENROLMENT_TERMS)

    @property
    def centring(self) -> float:
        """The share of a measure's usual value that is taken off. A fusion fits the rest for itself."""
        return self.centred * (1.0 if len(self.measures) > 1 else 0.9)

    @property
    def streams(self) -> bool:
        return self.method != "global-gmm" and self.normalisation != "minmax" and self.scaling != "signature"

    @property
    def calibrated(self) -> bool:
        needed = {*self.calibrations, NO_PRESSURE if self.features_of(NO_PRESSURE) else PRESSURE}
        return all(self.security in self.calibration(variant).thresholds for variant in needed)

    def variant(self, channels: frozenset[str]) -> str:
        return PRESSURE if "pressure" in channels & channels_of(self.features) else NO_PRESSURE

    def features_of(self, variant: str) -> tuple[str, ...]:
        return tuple(
            f for f in self.features if variant == PRESSURE or "pressure" not in CATALOGUE[f].channels
        )

    def calibration(self, variant: str) -> Calibration:
        """Without one, the score is the main measure, negated, and nothing matches."""
        main = self.measures[0]
        plain = {main: -1.0, usual(main): self.centring}
        return self.calibrations.get(variant, Calibration(plain, plain))

    def with_security(self, level: str) -> Self:
        return replace(self, security=level)

    def changed(self, **settings: Any) -> Self:
        """Other settings make other scores, so the result has no thresholds."""
        changed = replace(self, calibrations={}, **settings)
        if changed._fingerprint() == self._fingerprint():
            return replace(changed, calibrations=self.calibrations)
        fusion = self.calibrations if len(self.measures) > 1 and changed.method == self.method else {}
        return replace(
            changed, calibrations={v: Calibration(c.forger, c.stranger) for v, c in fusion.items()}
        )

    def settings(self) -> dict[str, Any]:
        apart = ("security", "calibrations", "world", "encoder")
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name not in apart}

    def _fingerprint(self) -> str:
        parts = json.loads(
            json.dumps([self.settings(), self.world and self.world.to_dict()]), parse_int=float
        )
        described = json.dumps(parts, sort_keys=True)  # an editor may write 1.0 as 1
        return hashlib.sha256(described.encode() + (self.encoder or b"")).hexdigest()[:16]

    def to_json(self) -> str:
        document = {
            "version": VERSION,
            **self.settings(),
            "security": self.security,
            "calibrated_for": self._fingerprint(),
            "calibrations": {variant: asdict(c) for variant, c in self.calibrations.items()},
            "world": self.world and self.world.to_dict(),
        }
        return json.dumps(document, indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, encoder: bytes | None = None) -> Self:
        """A recipe whose settings were edited after its calibration comes back without thresholds."""
        try:
            document = dict(json.loads(text))
            if (version := document.pop("version", VERSION)) != VERSION:
                raise RecipeError(f"recipe version {version!r} needs a newer edgesig")
            if unknown := document.keys() - {f.name for f in fields(cls)} - {"calibrated_for"}:
                raise RecipeError(f"a recipe has no field {min(unknown)!r}")
            fingerprint, calibrations = document.pop("calibrated_for", None), document.pop("calibrations", {})
            if missing := {"method", "features"} - document.keys():
                raise RecipeError(f"a recipe needs the field {min(missing)!r}")
            document["features"] = tuple(document["features"])
            document["world"] = World.from_dict(document["world"]) if document.get("world") else None
            recipe = cls(**document, encoder=encoder)
            stored = {variant: _calibration(**parts) for variant, parts in calibrations.items()}
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise RecipeError(f"not a recipe ({type(error).__name__}: {error})") from error
        if fingerprint != recipe._fingerprint():
            terms = {*recipe.terms, "bias"} if len(recipe.measures) > 1 else set()
            stored = {v: Calibration(c.forger, c.stranger) for v, c in stored.items() if terms >= {*c.forger}}
        return replace(recipe, calibrations=stored)


def _calibration(forger: Any, stranger: Any, ranges: Any, thresholds: Any) -> Calibration:
    def numbers(values: Any) -> dict[str, float]:
        return {name: float(value) for name, value in values.items()}

    limits = {term: (float(low), float(high)) for term, (low, high) in ranges.items()}
    return Calibration(numbers(forger), numbers(stranger), limits, numbers(thresholds))

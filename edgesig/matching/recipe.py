"""A recipe: everything that scoring needs besides a user's template."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import MISSING, asdict, dataclass, field, fields, replace
from typing import Any, Self

from edgesig.errors import EdgesigError
from edgesig.ink.segmentation import DOT_SHARE
from edgesig.ink.trace import StrokeRules
from edgesig.matching.calibration import NO_EVIDENCE, SECURITY_LEVELS, Calibration, usual
from edgesig.matching.features.catalogue import CATALOGUE, channels_of
from edgesig.matching.migrations import RECIPE_STEPS, StoredRecipe
from edgesig.matching.world import World

VERSION = 2
PRESSURE, NO_PRESSURE = VARIANTS = ("pressure", "no_pressure")

_ORDERED = ("centroids", "closest_quarter", "occupancy", "flatness", "damping", "mean_shape")
_MANNER = ("air_time", "sluggishness", "plainness", "tremor", "pressure_level")
_FUSED = ("dtw", "shape", *_ORDERED, *_MANNER)
# What a new recipe of each method measures. The first is its main measure.
METHOD_MEASURES = {
    "fused": _FUSED,
    "compact": (*_ORDERED, *_MANNER),
    "dtw": ("dtw", "pressure_level"),
    "gmm-hist1": ("histogram",),
    "gmm-hist2": ("histogram",),
    "gmm-like": ("likelihood",),
    "gmm-world": ("world",),
    "global-gmm": ("world",),
    "neural": (*_FUSED, "network"),
}
METHODS = tuple(METHOD_MEASURES)
# Reproductions, which depend on size and rate and do not learn. `compact` is their like for a door.
PAPER_METHODS = ("gmm-hist1", "gmm-hist2", "gmm-like", "gmm-world", "global-gmm")
_PAPER_MEASURES = {measure for method in PAPER_METHODS for measure in METHOD_MEASURES[method]}
# Learnt references and a pen slower than RATE bring forgers nearer too. Each term is 0 without them.
ALLOWANCES = ("learnt", "slow_pen")
# The logarithm of the references' mean seconds of ink, and 1 / their number.
ENROLMENT_TERMS = ("length", "inverse_count", *ALLOWANCES)

CHOICES: dict[str, Any] = {
    "method": METHODS,
    "air": (False, True),
    "normalisation": ("scale-free", "adapt", "minmax", "none"),
    "scaling": ("references", "signature", "world", "none"),
    "warp_stride": (1, 2),
    "components": range(1, 129),
    "world_components": range(1, 129),
    "segments": range(1, 65),
    "overlap": (False, True),
    "scheme": ("blend", "mean", "minimum", "maximum"),
    "centred": (False, True),
    "security": SECURITY_LEVELS,
}
_NOT_SETTINGS = ("security", "calibrations", "world", "network", "fitted_on")


class RecipeError(EdgesigError):
    pass


@dataclass(frozen=True, eq=False)
class Recipe:
    """docs/recipes.md describes each field. A default never changes, as stored recipes leave it out."""

    method: str
    features: tuple[str, ...]
    measures: tuple[str, ...] = ()  # the method's, if not given
    feature_weights: Mapping[str, float] = field(default_factory=dict)
    air: bool = False
    dot_share: float = DOT_SHARE
    normalisation: str = "scale-free"
    scaling: str = "references"
    warp_stride: int = 1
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
    network: bytes | None = field(default=None, repr=False)
    fitted_on: tuple[str, ...] = field(default=(), repr=False)  # short digests of those writers' signatures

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
        if not 0 <= self.dot_share < 1:
            raise RecipeError("dot_share must be at least 0, and under 1")
        if self.method == "global-gmm" and self.scaling == "signature":
            raise RecipeError("a global feature cannot be scaled by its own signature")
        object.__setattr__(self, "measures", self.measures or METHOD_MEASURES[self.method])
        self._check_measures()
        self._check_features()
        self._check_calibrations()

    def _check_measures(self) -> None:
        own = METHOD_MEASURES[self.method]
        if self.measures[0] != own[0] or ("network" in self.measures) != ("network" in own):
            raise RecipeError(
                f"these are not the measures of {self.method}; leave `measures` out to get them"
            )
        if len(set(self.measures)) != len(self.measures) or not all(type(m) is str for m in self.measures):
            raise RecipeError("measures must name each measure only once")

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
    def terms(self) -> tuple[str, ...]:
        return (*self.measures, *map(usual, self.measures), *ENROLMENT_TERMS)

    @property
    def rules(self) -> StrokeRules:
        return StrokeRules(self.air, self.dot_share)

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

    @property
    def learns(self) -> bool:
        """Only where the thresholds allow for learnt references, and never with the papers' measures."""
        allowed = bool(self.calibrations) and all("learnt" in c.forger for c in self.calibrations.values())
        return allowed and _PAPER_MEASURES.isdisjoint(self.measures)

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
        return self.calibrations.get(variant) or Calibration(plain, plain)

    def with_security(self, level: str) -> Self:
        return replace(self, security=level)

    def changed(self, **settings: Any) -> Self:
        """Other settings make other scores, so the result has no thresholds."""
        if settings.get("method", self.method) != self.method:
            settings.setdefault("measures", ())
        changed = replace(self, calibrations={}, **settings)
        return changed._with_calibrations(self.calibrations, changed._fingerprint() == self._fingerprint())

    def _with_calibrations(self, calibrations: Mapping[str, Calibration], intact: bool) -> Self:
        """Of those fitted to other settings, only a fusion's weights are still worth starting from."""
        if not intact:
            terms = {*self.terms, "bias"} if len(self.measures) > 1 else set()
            calibrations = {
                variant: Calibration(each.forger, each.stranger)
                for variant, each in calibrations.items()
                if terms >= {*each.forger, *each.stranger}
            }
        return replace(self, calibrations=calibrations)

    def settings(self, compact: bool = False) -> dict[str, Any]:
        """`compact` leaves out what is at its default, so that a field added later changes nothing."""
        found = {}
        for each in fields(self):
            default = each.default if each.default_factory is MISSING else each.default_factory()
            if each.name not in _NOT_SETTINGS and not (compact and getattr(self, each.name) == default):
                found[each.name] = getattr(self, each.name)
        return found

    def _fingerprint(self) -> str:
        parts = [self.settings(compact=True), self.world and self.world.to_dict()]
        described = json.dumps(json.loads(json.dumps(parts), parse_int=float), sort_keys=True)  # 1 is 1.0
        return hashlib.sha256(described.encode() + (self.network or b"")).hexdigest()[:16]

    def to_json(self, compact: bool = False) -> str:
        """A kiosk that does not know a newer field can still read the `compact` form, unless it is in use."""
        document = {
            "version": VERSION,
            **self.settings(compact),
            "security": self.security,
            "calibrated_for": self._fingerprint(),
            "calibrations": {variant: asdict(c) for variant, c in self.calibrations.items()},
            "world": self.world and self.world.to_dict(),
        }
        if self.fitted_on and not compact:
            document["fitted_on"] = " ".join(self.fitted_on)
        return json.dumps(document, indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, network: bytes | None = None) -> Self:
        """A recipe whose settings were edited after its calibration comes back without thresholds."""
        try:
            document, network, intact = _migrated(StoredRecipe(dict(json.loads(text)), network))
            if unknown := document.keys() - {f.name for f in fields(cls)} - {"calibrated_for"}:
                raise RecipeError(f"a recipe has no field {min(unknown)!r}")
            fingerprint, calibrations = document.pop("calibrated_for", None), document.pop("calibrations", {})
            document["features"] = tuple(document["features"])
            document["measures"] = tuple(document.get("measures", ()))
            document["fitted_on"] = tuple(document.get("fitted_on", "").split())
            document["world"] = World.from_dict(document["world"]) if document.get("world") else None
            recipe = cls(**document, network=network if document["method"] == "neural" else None)
            stored = {variant: _calibration(**parts) for variant, parts in calibrations.items()}
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise RecipeError(f"not a recipe ({type(error).__name__}: {error})") from error
        return recipe._with_calibrations(
            stored, fingerprint == recipe._fingerprint() if intact is None else intact
        )


def _migrated(stored: StoredRecipe) -> StoredRecipe:
    version = stored.document.pop("version", 1 if "calibrated_for" in stored.document else VERSION)
    if type(version) is not int or version < 1:
        raise RecipeError(f"{version!r} is not the version of a recipe")
    if version > VERSION:
        raise RecipeError(f"recipe version {version} needs a newer edgesig")
    if missing := {"method", "features"} - stored.document.keys():
        raise RecipeError(f"a recipe needs the field {min(missing)!r}")
    for step in range(version, VERSION):
        stored = RECIPE_STEPS[step](stored)
    return stored


def _calibration(forger: Any, stranger: Any, ranges: Any, thresholds: Any) -> Calibration:
    def numbers(values: Any) -> dict[str, float]:
        return {name: float(value) for name, value in values.items()}

    limits = {term: (float(low), float(high)) for term, (low, high) in ranges.items()}
    return Calibration(numbers(forger), numbers(stranger), limits, numbers(thresholds))

"""Features with a value at every point."""

from collections.abc import Callable

import numpy as np

from edgesig.ink.samples import Array
from edgesig.matching import motion
from edgesig.matching.features.feature import DELTA_REACH, Feature, Signals, delta, difference

SWING_POINTS = 20
SLOW = 5.0  # where a scale-free speed averages 100; below this, direction is mostly the pad's noise

PRESSURE, AZIMUTH, ALTITUDE = (frozenset([name]) for name in ("pressure", "azimuth", "altitude"))
NONE: frozenset[str] = frozenset()

Row = tuple[str, str, Callable[[Signals], Array], frozenset[str], int]


def _direction(s: Signals) -> Array:
    # Rounding keeps the direction of a resting pen from depending on where the pen rests.
    direction: Array = np.arctan2(s["vy"].round(6) + 0.0, s["vx"].round(6) + 0.0)
    return direction


def _log_radius(s: Signals) -> Array:
    log_radius: Array = np.log((s["speed"] ** 2 + 1) / (np.abs(s["normal_acceleration"]) + 10))
    return log_radius


def _normal_acceleration(s: Signals) -> Array:
    across: Array = s["cos"] * s["ay"] - s["sin"] * s["ax"]
    return across


def _turn_rate(s: Signals) -> Array:
    return np.arcsinh(s["normal_acceleration"] / (s["speed"] + SLOW) / 10)


def _pressure_swing(s: Signals) -> Array:
    swing: Array = motion.swings(s["pressure"], SWING_POINTS)
    return swing


def _share(part: str, whole: str, floor: float) -> Callable[[Signals], Array]:
    return lambda s: s[part] / (s[whole] + floor)


def _length(across: str, along: str) -> Callable[[Signals], Array]:
    return lambda s: motion.lengths(s[across], s[along])


def _applied(operation: Callable[[Array], Array], name: str) -> Callable[[Signals], Array]:
    return lambda s: operation(s[name])


def _derivative(prefix: str, base: str, row: Row) -> Row:
    name, _, _, channels, reach = row
    operation = (lambda angle: delta(np.unwrap(angle))) if name == "angle" else delta
    return (
        prefix + base,
        f"regression delta of {name}",
        _applied(operation, name),
        channels,
        reach + DELTA_REACH,
    )


_BASE: list[Row] = [
    ("x", "horizontal position from first contact", lambda s: s.column("x"), NONE, 0),
    ("y", "vertical position from first contact", lambda s: s.column("y"), NONE, 0),
    ("pressure", "pressure on the tip", lambda s: s.column("pressure"), PRESSURE, 0),
    ("angle", "direction of the path's tangent", _direction, NONE, 2),
    ("speed", "length of (vx, vy)", _length("vx", "vy"), NONE, 2),
    ("vx", "horizontal velocity", _applied(delta, "x"), NONE, 2),
    ("vy", "vertical velocity", _applied(delta, "y"), NONE, 2),
    ("acceleration", "length of (ax, ay)", _length("ax", "ay"), NONE, 4),
    ("ax", "horizontal acceleration", _applied(delta, "vx"), NONE, 4),
    ("ay", "vertical acceleration", _applied(delta, "vy"), NONE, 4),
    ("log_radius", "logarithm of the radius of curvature", _log_radius, NONE, 4),
    ("azimuth", "compass direction in which the pen leans", lambda s: s.column("azimuth"), AZIMUTH, 0),
    ("altitude", "the pen's elevation above the pad", lambda s: s.column("altitude"), ALTITUDE, 0),
]
_FIRST = [_derivative("d_", row[0], row) for row in _BASE]
_SECOND = [_derivative("dd_", base[0], row) for base, row in zip(_BASE, _FIRST, strict=True)]

_STEPS: list[Row] = [
    *(
        (f"step_{name}", f"{name} at the next point minus this", _applied(difference, name), channels, 1)
        for name, _, _, channels, _ in (_BASE[index] for index in (0, 1, 2, 11, 12))
    ),
    ("step2_x", "second difference of x", _applied(difference, "step_x"), NONE, 2),
    ("step2_y", "second difference of y", _applied(difference, "step_y"), NONE, 2),
    ("step_sin", "sine of the step's direction", _share("step_y", "step_length", 1e-6), NONE, 1),
    ("step_cos", "cosine of the step's direction", _share("step_x", "step_length", 1e-6), NONE, 1),
    ("step_length", "length of (step_x, step_y)", _length("step_x", "step_y"), NONE, 1),
    ("step2_length", "length of (step2_x, step2_y)", _length("step2_x", "step2_y"), NONE, 2),
]

_OWN: list[Row] = [
    ("cos", "cosine of the direction", _share("vx", "speed", 1e-3), NONE, 2),
    ("sin", "sine of the direction", _share("vy", "speed", 1e-3), NONE, 2),
    ("log_speed", "logarithm of speed + 5", lambda s: np.log(s["speed"] + SLOW), NONE, 2),
    ("normal_acceleration", "acceleration across the path", _normal_acceleration, NONE, 4),
    ("turn_rate", "angular velocity, squashed with arcsinh", _turn_rate, NONE, 4),
    ("pressure_swing", "pressure minus its mean over the last 0.2 s", _pressure_swing, PRESSURE, 0),
]

RICHIARDI_LOCAL = [Feature(*row, f"Richiardi local {n}") for n, row in enumerate(_BASE + _FIRST + _SECOND, 1)]
SHARMA_LOCAL = [Feature(*row, f"Sharma {n}") for n, row in enumerate(_STEPS, 1)]
LOCAL_FEATURES = [*RICHIARDI_LOCAL, *SHARMA_LOCAL, *(Feature(*row) for row in _OWN)]

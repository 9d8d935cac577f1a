"""What each security level aims at."""

from dataclasses import dataclass

STEP = 1e-3  # a threshold lies this far above the last score that it must refuse


@dataclass(frozen=True)
class OperatingPoint:
    """In percent."""

    skilled_far: float
    random_far: float
    frr_without_forgeries: float  # strangers are far easier to refuse than forgers, so they cannot stand in


OPERATING_POINTS = {
    "convenient": OperatingPoint(15, 0.5, 6),
    "balanced": OperatingPoint(7, 0.1, 12),
    "strict": OperatingPoint(2, 0.02, 25),
}

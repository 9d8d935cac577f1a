"""What particular protocol IV tablets get wrong or leave unsaid."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple


class Wacom4Model(NamedTuple):
    dpi: int | None = None  # None: ask the tablet
    counts: Sequence[int] | None = None  # maximum x and y; None: ask the tablet
    extra_pressure_bits: int = 1
    eraser_bit: int = 5  # in byte 3
    setup: Sequence[str] = ("MU1", "OC1", "~M0", "~M1", "IT0", "IN0", "SR", "ZF1")


# Patterns for the reply to ~#, from the model's letters to its version. All that match apply; later ones win.
_MODELS: dict[str, dict[str, Any]] = {
    "CT*": {"dpi": 1000, "setup": ["PH1"]},  # PenPartner
    "ET*": {"dpi": 1016, "counts": [5103, 3711], "extra_pressure_bits": 2, "eraser_bit": 6},  # Graphire
    "PL*": {"dpi": 508, "setup": ["OC1", "IT0", "SR"]},  # Cintiq
    "DT*": {"dpi": 508, "setup": ["OC1", "IT0", "SR"]},  # Cintiq II
    "PL-550*": {"extra_pressure_bits": 2},
    "PL-710*": {"dpi": 2540, "extra_pressure_bits": 2},
    "PL-800*": {"extra_pressure_bits": 2},
    "UD*V1.[0-2]": {"extra_pressure_bits": 0},  # Digitizer II with early firmware
}


def wacom4_model(identity: str) -> Wacom4Model:
    model = Wacom4Model()
    for pattern, fields in _MODELS.items():
        if fnmatchcase(identity, pattern):
            model = model._replace(**fields)
    return model

"""Looks a model up in quirks.toml."""

import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from importlib.resources import files
from typing import Any, NamedTuple


class EvdevModel(NamedTuple):
    counts_per_mm: float = 0
    resolution_per_inch: bool = False


class Wacom4Model(NamedTuple):
    dpi: int | None = None  # None: ask the tablet
    counts: Sequence[int] | None = None  # maximum x and y; None: ask the tablet
    extra_pressure_bits: int = 1
    eraser_bit: int = 5  # in byte 3
    setup: Sequence[str] = ("MU1", "OC1", "~M0", "~M1", "IT0", "IN0", "SR", "ZF1")


def evdev_model(bus: int, vendor: int, product: int) -> EvdevModel:
    return EvdevModel(**_matching("evdev", "id", f"{bus:04x}:{vendor:04x}:{product:04x}"))


def wacom4_model(model: str) -> Wacom4Model:
    return Wacom4Model(**_matching("wacom4", "model", model))


def _matching(table: str, key: str, identity: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for entry in tomllib.loads((files("firmware_io") / "quirks.toml").read_text("utf-8"))[table]:
        if fnmatchcase(identity, entry.pop(key)):
            fields |= entry
    return fields

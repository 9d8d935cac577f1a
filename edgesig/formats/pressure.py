"""Goes once its last two callers use `edgesig.ink.cleaning.clean`."""

from edgesig.ink.pressure import without_pseudo_pressure

__all__ = ["without_pseudo_pressure"]

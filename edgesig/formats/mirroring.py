"""Ink from a source whose axis runs the other way from a pad's."""

from edgesig.ink.samples import Ink


def mirrored(ink: Ink, axis: str) -> Ink:
    """Reverses `axis`, "x" or "y", and the pen's lean with it."""
    image = Ink(ink.rows.copy(), ink.channels)
    image.column(axis)[:] = -ink.column(axis)
    if "azimuth" in ink.channels:
        image.column("azimuth")[:] = ({"x": 180, "y": 360}[axis] - ink.column("azimuth")) % 360
    return image

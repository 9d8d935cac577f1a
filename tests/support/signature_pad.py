"""Ink as a browser would report it."""

import numpy as np

from edgesig.formats.signature_pad import MM_PER_CSS_PIXEL


def to_data(ink, pressure=None):
    """What signature_pad's `toData()` gives. A finger or a mouse has a constant `pressure`."""
    strokes = np.flatnonzero(np.diff(ink.down, prepend=False, append=False)).reshape(-1, 2)
    return [
        {
            "penColor": "black",
            "points": [
                {
                    "time": 1_700_000_000_000 + round(each.t * 1000),
                    "x": each.x / MM_PER_CSS_PIXEL,
                    "y": each.y / MM_PER_CSS_PIXEL,
                    "pressure": each.pressure if pressure is None else pressure,
                }
                for each in ink[start:end].samples()
            ],
        }
        for start, end in strokes
    ]

"""A signature drawn as SVG."""

import numpy as np

from edgesig.ink.samples import Array, Ink, X, Y

LINE_SHARE = 1 / 150  # the line's width, as a share of the signature's longer side
THINNEST_LINE_MM = 0.3
GRID = 2000  # units along the longer side
STEP = 8  # units between the points of a stroke
STEPS_PER_SAMPLE = 50  # at most, which bounds the size of the picture


def draw_svg(ink: Ink) -> str:
    """One path for all strokes, in the colour of the text around it, on no background."""
    places = ink.rows[:, [X, Y]]
    touching = places[ink.down] if ink.down.any() else np.zeros((1, 2))
    size = np.ptp(touching, axis=0)
    line = max(size.max() * LINE_SHARE, THINNEST_LINE_MM)
    corner, size = touching.min(axis=0) - line, size + 2 * line
    scale = GRID / size.max()
    edges = np.flatnonzero(np.diff(ink.down, prepend=False, append=False)).reshape(-1, 2)
    path = "".join(_stroke((places[start:end] - corner) * scale) for start, end in edges)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]:.1f}mm" height="{size[1]:.1f}mm"'
        f' viewBox="0 0 {size[0] * scale:.0f} {size[1] * scale:.0f}" role="img" aria-label="Signature">'
        f'<path d="{path}" fill="none" stroke="currentColor" stroke-width="{line * scale:.0f}"'
        ' stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )


def _stroke(places: Array) -> str:
    """Takes equal steps along the line, because the spacing of the samples would show the writer's speed."""
    along = np.append(0, np.hypot(*np.diff(places, axis=0).T).cumsum())
    even = np.linspace(0, along[-1], min(int(along[-1] / STEP), STEPS_PER_SAMPLE * len(places)) + 2)
    x, y = (np.interp(even, along, axis).round().astype(int).tolist() for axis in places.T)
    return "M" + " ".join(map("{} {}".format, x, y))

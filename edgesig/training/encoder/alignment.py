"""The cheapest warping paths of many pairs at once, which training differentiates along."""

import numpy as np

from edgesig.ink.samples import Array
from edgesig.matching.dtw import first_row, next_row


def cheapest_paths(
    costs: Array, probe_lengths: Array, reference_lengths: Array
) -> tuple[Array, Array, Array]:
    """From padded costs, (probe frames, pairs, reference frames), to the indices of the paths' cells."""
    frames, pairs, length = costs.shape
    through = np.cumsum(costs, axis=2)
    before = through - costs
    rows = np.empty((frames + 1, pairs, length + 1), dtype=np.float32)
    rows[0] = row = first_row((pairs, length))
    scratch = np.empty((pairs, length), dtype=np.float32)
    for frame in range(frames):
        next_row(row, before[frame], through[frame], scratch)
        rows[frame + 1] = row

    stride, totals = pairs * (length + 1), rows.ravel()
    moves = np.array([stride + 1, stride, 1])
    cells = probe_lengths * stride + np.arange(pairs) * (length + 1) + reference_lengths
    visited = []
    while len(cells):
        visited.append(cells)
        cells = cells - moves[totals[cells[:, None] - moves].argmin(axis=1)]
        cells = cells[cells >= stride]  # the first row is where every path begins
    frame_of, pair_of, column_of = np.unravel_index(np.concatenate(visited), rows.shape)
    return frame_of - 1, pair_of, column_of - 1

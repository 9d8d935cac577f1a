"""How many copies the replay check catches, and how many fresh signatures it takes for copies."""

import numpy as np

from edgesig.ink.alterations import at_rate, on_grid, scaled, turned
from edgesig.ink.limits import MIN_POINTS
from edgesig.ink.samples import DOWN, Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.replay import is_copy, speed_profile


def crudely_at_rate(ink, rate):
    """Every column is interpolated, through lifts too, which lengthens each stroke."""
    times = ink.column("t")
    grid = np.arange(times[0], times[-1], 1 / rate)
    rows = np.column_stack([np.interp(grid, times, column) for column in ink.rows.T])
    rows[:, DOWN] = (rows[:, DOWN] > 0) & (np.diff(times)[np.searchsorted(times, grid, "right") - 1] < 0.035)
    return Ink(rows, ink.channels)


COPIES = {
    "Scaled and turned": lambda ink: on_grid(turned(scaled(ink, 1.2), 10), 0.01),
    **{f"Resampled to {rate} Hz": lambda ink, rate=rate: at_rate(ink, rate) for rate in (60, 133, 200)},
    "Crudely resampled to 133 Hz": lambda ink: crudely_at_rate(ink, 133),
    "Without its samples in the air": lambda ink: ink[ink.down],
}


def profile(ink):
    return speed_profile(signature_points(ink))


def column(signers):
    caught, fresh = {name: [] for name in COPIES}, []
    for signer in signers:
        # SUSIG holds a few files twice, and those are copies.
        inks = {profile(ink): ink for ink in signer.genuine if len(signature_points(ink)) >= MIN_POINTS}
        profiles = list(inks)
        fresh += [is_copy(profiles[n], profiles[:n]) for n in range(5, len(profiles))]
        for name, copy in COPIES.items():
            caught[name] += [is_copy(profile(copy(inks[original])), [original]) for original in profiles[:5]]
    return [*(f"{100 * np.mean(each):.0f}%" for each in caught.values()), f"{sum(fresh)} of {len(fresh):,}"]


def table(corpora):
    labels = [*COPIES, "Fresh, against all of the writer's earlier ones"]
    return [["Taken for a copy", *corpora], *zip(labels, *map(column, corpora.values()), strict=True)]

"""How many copies the replay check catches, and how many fresh signatures it takes for copies."""

import numpy as np

from edgesig.demo.steadiness import steady_signatures
from edgesig.ink.alterations import at_rate, on_grid, scaled, turned
from edgesig.ink.limits import MIN_POINTS
from edgesig.ink.samples import DOWN, Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.replay import is_copy, speed_profile

REFERENCES, HISTORY, STEADY_WRITERS = 5, 32, 10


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


def distinct(inks):
    """Each with its points and profile. SUSIG holds a few files twice, and those are copies."""
    found = {speed_profile(points): (ink, points) for ink in inks for points in [signature_points(ink)]}
    return [(ink, points, profile) for profile, (ink, points) in found.items() if len(points) >= MIN_POINTS]


def taken_for_copies(references, signatures):
    """For each of one writer's signatures: whether the door refuses it, with all the others as its history.

    No corpus has enough signatures of a writer to fill the history.
    """
    points = [signature_points(ink) for ink in [*references, *signatures]]
    profiles = [b"" if each is None else speed_profile(each) for each in points]
    return [
        bool(own)
        and is_copy(probe, [other for other in profiles if other != own][: len(references) + HISTORY])
        for probe, own in zip(points[len(references) :], profiles[len(references) :], strict=True)
    ]


def column(writers):
    """Takes each writer's genuine signatures."""
    caught, fresh = {name: [] for name in COPIES}, []
    for genuine in writers:
        inks, points, profiles = zip(*distinct(genuine), strict=True)
        fresh += [is_copy(points[n], profiles[:n]) for n in range(REFERENCES, len(points))]
        for name, copy in COPIES.items():
            caught[name] += [is_copy(signature_points(copy(ink)), profiles) for ink in inks[:REFERENCES]]
    return [*(f"{100 * np.mean(each):.0f}%" for each in caught.values()), f"{sum(fresh)} of {len(fresh):,}"]


def table(corpora):
    groups = {name: [writer.genuine for writer in writers] for name, writers in corpora.items()}
    models = [genuine[1] for writers in groups.values() for genuine in writers[:STEADY_WRITERS]]
    groups["very steady (generated)"] = [steady_signatures(ink, REFERENCES + HISTORY + 1) for ink in models]
    labels = [*COPIES, "Fresh, against all of the writer's earlier ones"]
    return [["Taken for a copy", *groups], *zip(labels, *map(column, groups.values()), strict=True)]

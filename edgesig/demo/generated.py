"""Made-up writers, for the demo and the tests. They prove nothing about accuracy.

A signature is a chain of overlapping movements, each towards a target and with a skewed bell for its
speed, as in the kinematic theory of handwriting. Some movements are made in the air.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgesig.formats.folders import user_folder
from edgesig.formats.signature_csv import write_csv
from edgesig.ink.samples import Array, Ink
from edgesig.private import private_folder

RATE_HZ = 100
START_MM = np.array([30.0, 50.0])  # leaves a margin all round on a pad of 150 x 100 mm
WRITER, GENUINE, FORGED = range(3)  # keep the random streams apart


@dataclass(frozen=True)
class Movements:
    """One row per movement."""

    targets: Array  # (movements, 2) mm from the first contact
    seconds: Array  # until the next movement starts
    pressure: Array
    in_air: Array


class GeneratedWriter:
    """The same seed and number always give the same ink."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._plan = _invent(np.random.default_rng([seed, WRITER]))

    def genuine(self, n: int) -> Ink:
        return _write(self._plan, np.random.default_rng([self._seed, GENUINE, n]))

    def forged(self, n: int) -> Ink:
        """The right shape, drawn slowly with another rhythm and pressure."""
        random = np.random.default_rng([self._seed, FORGED, n])
        count = len(self._plan.seconds)
        copy = replace(
            self._plan,
            targets=self._plan.targets + random.normal(0, 0.9, (count, 2)),
            seconds=random.uniform(0.12, 0.28, count),
            pressure=random.uniform(0.3, 0.9, count),
        )
        return _write(copy, random)


def write_enrolment_folder(
    path: Path, seeds: Mapping[str, int], references: int = 5, forgeries: int = 0
) -> Path:
    """Writes each user's first signatures, so those numbered from `references` up are fresh."""
    for user, seed in seeds.items():
        writer, folder = GeneratedWriter(seed), user_folder(path, user)
        for n in range(references):
            write_csv(writer.genuine(n), private_folder(folder) / f"{n + 1}.csv")
        for n in range(forgeries):
            write_csv(writer.forged(n), private_folder(folder / "forged") / f"{n + 1}.csv")
    return path


def _invent(random: np.random.Generator) -> Movements:
    strokes = random.integers(7, 11, size=3)
    in_air = np.concatenate([np.arange(count) == 0 for count in strokes])
    in_air[0] = False
    count = len(in_air)
    heading = np.pi / 2 + np.cumsum(np.pi + random.normal(0, 0.75, count))  # to and fro, with loops
    reach = random.uniform(3, 11, count)[:, None] * np.column_stack([np.cos(heading), np.sin(heading)])
    advance = np.cumsum(random.uniform(0.5, 3.5, count) + 5 * in_air)
    targets = reach + np.column_stack([advance, random.uniform(-0.2, 0.2) * advance])
    seconds = random.uniform(0.07, 0.16, count) + 0.08 * in_air
    seconds *= random.uniform(2.8, 3.5) / seconds.sum()
    return Movements(targets, seconds, random.uniform(0.3, 0.9, count), in_air)


def _write(plan: Movements, random: np.random.Generator) -> Ink:
    """One performance of the plan; no two are quite alike."""
    count = len(plan.seconds)
    seconds = plan.seconds * random.lognormal(0, 0.09, count) * random.uniform(0.96, 1.04)
    targets = (plan.targets + random.normal(0, 0.35, (count, 2))) * random.uniform(0.95, 1.05)
    starts = np.cumsum(seconds) - seconds
    t = np.arange(0, seconds.sum(), 1 / RATE_HZ)

    # The log-logistic curve is close to the theory's lognormal and needs no error function.
    elapsed = np.maximum(t[:, None] - starts + 0.6 * seconds, 0) / (1.1 * seconds)
    progress = elapsed**6 / (1 + elapsed**6)
    x, y = (progress @ np.diff(targets, axis=0, prepend=0) + START_MM + random.uniform(-5, 5, 2)).T

    down = ~plan.in_air[np.searchsorted(starts, t, side="right") - 1]
    down[-1] = False
    pressure = np.interp(t, starts + seconds / 2, plan.pressure + random.normal(0, 0.03, count))
    landing = np.convolve(down, np.ones(7) / 7, mode="same")
    return Ink.from_columns(t, x, y, down, pressure=np.clip(pressure * landing, 0.1, 1) * down)

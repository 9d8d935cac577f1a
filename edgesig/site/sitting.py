"""One person's enrolment, signature by signature. The caller captures the ink and shows the remarks."""

import os
from enum import Enum, auto
from pathlib import Path

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.formats.folders import user_folder
from edgesig.formats.pressure import without_pseudo_pressure
from edgesig.formats.recipes import shipped_recipe
from edgesig.ink.limits import MAX_REFERENCES
from edgesig.ink.resampling import signature_points
from edgesig.ink.samples import Ink
from edgesig.matching.attempt import State, judge
from edgesig.matching.enrolment import enrol
from edgesig.matching.matcher import Matcher
from edgesig.matching.screening import screen, shape_distances
from edgesig.matching.template import Template
from edgesig.names import user_name
from edgesig.site.enrolments import read_references, reference_files, save_references, settle_folder
from edgesig.site.leavers import read_leavers

SIGNATURES = 5
MAX_SETBACKS = 8
MAX_TRIALS = 3
MAX_DRIFT = 0.5  # a shape distance from the nearest enrolled signature; strangers are mostly beyond 0.6
TRIAL_METHOD = "dtw"  # the one that enrols without the workstation's libraries


class Mode(Enum):
    NEW = auto()
    ADD = auto()
    REPLACE = auto()


class Sitting:
    """Nothing is written until the trial signature matches. EdgesigError ends the sitting."""

    def __init__(self, root: Path, user: str, mode: Mode) -> None:
        self.root, self.user, self.mode = root, user_name(user), mode
        self.saved_in: Path | None = None
        self._check_folder()
        self._earlier = read_references(root, self.user) if mode is Mode.ADD else {}
        self._recipe = shipped_recipe(TRIAL_METHOD)
        self._kept: dict[str, Ink] = {}
        self._template: Template | None = None
        self._offered = self._setbacks = self._failed_trials = 0

    @property
    def step(self) -> str:
        if self._template is not None:
            return "Trial signature"
        return f"Signature {len(self._kept) + 1} of {SIGNATURES}"

    def offer(self, ink: Ink) -> list[str]:
        """Takes the next signature, and tells what became of it."""
        ink = without_pseudo_pressure(ink)
        return self._collect(ink) if self._template is None else self._try(self._template, ink)

    def setback(self, reason: str) -> str:
        """A signature cannot be used."""
        self._setbacks += 1
        if self._setbacks > MAX_SETBACKS:
            raise EdgesigError(
                f"{self.user}: {self._setbacks} signatures could not be used (the last: {reason}); "
                "they are too variable or the pen is failing, and nothing was saved"
            )
        return f"Not kept: {reason}. Please sign again."

    def _check_folder(self) -> None:
        nearest = next(path for path in [self.root, *self.root.absolute().parents] if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise EdgesigError(f"{nearest}: not a folder that you may write to")
        settle_folder(self.root, self.user)
        folder, count = user_folder(self.root, self.user), len(reference_files(self.root, self.user))
        if self.user in read_leavers(self.root):
            raise EdgesigError(
                f"{self.user}: revoked in {self.root}; to admit them, use `revoke --lift` first"
            )
        if count and self.mode is Mode.NEW:
            raise EdgesigError(f"{folder}: {self.user} is enrolled already; use --add or --replace")
        if self.mode is Mode.ADD and not count:
            raise EdgesigError(
                f"{self.user}: not enrolled in {self.root}; check the name, or leave out --add"
            )
        if self.mode is Mode.ADD and count + SIGNATURES > MAX_REFERENCES:
            raise EdgesigError(f"{folder}: a person has at most {MAX_REFERENCES} signatures; use --replace")

    def _collect(self, ink: Ink) -> list[str]:
        self._offered += 1
        name = f"drawing {self._offered}"
        if len(self._kept) == SIGNATURES - 1:
            dropped = screen(self._kept | {name: ink})
        else:  # too few to tell which is the odd one, but a slip shows beside any other
            shortest = sorted(self._kept.items(), key=lambda item: item[1].down.sum())[:1]
            reason = screen(dict([*shortest, (name, ink)])).get(name)
            dropped = {name: reason} if reason else {}
        self._kept = {key: kept for key, kept in (self._kept | {name: ink}).items() if key not in dropped}
        remarks = [] if name in dropped else [f"Kept as {name}."]
        for key, reason in dropped.items():
            remarks.append(self.setback(reason if key == name else f"{key}, since {reason}"))
        return remarks + (self._enrol() if len(self._kept) == SIGNATURES else [])

    def _enrol(self) -> list[str]:
        enrolment = enrol(self._recipe, self._earlier | self._kept)
        if self._drift() > MAX_DRIFT or 2 * len(enrolment.dropped.keys() & self._kept) > SIGNATURES:
            raise EdgesigError(
                f"{self.user}: the new signatures do not go with the enrolled ones, and nothing was saved; "
                "if this is the right person, use --replace"
            )
        self._template = enrolment.template
        unused = [f"Export will pass over {name}: {reason}." for name, reason in enrolment.dropped.items()]
        return [*unused, *(f"Warning: {advice}." for advice in enrolment.advice)]

    def _drift(self) -> float:
        """Screening takes two people's signatures, five of each, for one variable writer's."""
        unusable = screen(self._earlier)
        earlier = [ink for name, ink in self._earlier.items() if name not in unusable]
        if not earlier:
            return 0
        points = [signature_points(ink) for ink in [*self._kept.values(), *earlier]]
        distances = shape_distances([each for each in points if each is not None])
        return float(np.median(distances[:SIGNATURES, SIGNATURES:].min(axis=1)))

    def _try(self, template: Template, ink: Ink) -> list[str]:
        verdict = judge(Matcher(self._recipe, template, ink.channels), ink)
        if verdict.state is State.RETRY:
            return [self.setback(str(verdict.reason))]
        if verdict.state is State.MATCH:
            self._check_folder()  # minutes have passed
            references = list(self._kept.values())
            self.saved_in = save_references(self.root, self.user, references, self.mode is Mode.REPLACE)
            return ["The trial signature matches."]
        self._failed_trials += 1
        if self._failed_trials == MAX_TRIALS:
            raise EdgesigError(
                f"{self.user}: {MAX_TRIALS} trial signatures did not match, and nothing was saved; "
                "enrol again, signing at your usual speed"
            )
        return ["The trial signature does not match. Please sign again."]

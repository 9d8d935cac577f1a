"""One person's enrolment, signature by signature. The caller captures the ink and shows the remarks."""

import os
from contextlib import nullcontext
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.formats.folders import user_folder
from edgesig.formats.recipes import shipped_recipe
from edgesig.ink.limits import MAX_REFERENCES
from edgesig.ink.pressure import without_pseudo_pressure
from edgesig.ink.samples import Ink
from edgesig.matching.attempt import State, judge
from edgesig.matching.enrolment import enrol
from edgesig.matching.matcher import Matcher
from edgesig.matching.screening import Screening, screen
from edgesig.matching.template import Template
from edgesig.names import user_name
from edgesig.site.access import read_access
from edgesig.site.enrolments import read_references, reference_files, save_references, settle_folder
from edgesig.site.naming import NameTaken as NameTaken
from edgesig.site.naming import check_badge_is_free, check_name_is_free
from edgesig.site.register import OWN_FOLDER, read_register, site_lock
from edgesig.site.results import Refusal

SIGNATURES = 5
MAX_SETBACKS = 8
MAX_TRIALS = 3


class Mode(Enum):
    NEW = auto()
    ADD = auto()
    REPLACE = auto()


class Outcome(Enum):
    KEPT = auto()
    NOT_KEPT = auto()
    TRIAL_FAILED = auto()
    PASSED = auto()


@dataclass(frozen=True)
class Offer:
    outcome: Outcome
    remarks: list[str]


class AlreadyEnrolled(Refusal):
    pass


class HasLeft(Refusal):
    pass


class Sitting:
    """Nothing is written before `save`, which needs a trial signature that matched. EdgesigError ends it."""

    def __init__(self, root: Path, user: str, mode: Mode, badge: str | None = None) -> None:
        """`badge` is only checked, so that nobody signs in vain."""
        self.root, self.user, self.mode, self.badge = root, user_name(user), mode, badge
        self.passed = False
        self.advice: list[str] = []
        self._check_folder(root)
        self._earlier = read_references(root, self.user) if mode is Mode.ADD else {}
        self._recipe = shipped_recipe()
        self._kept: dict[str, Ink] = {}
        self._template: Template | None = None
        self._offered = self._setbacks = self._failed_trials = 0

    @property
    def kept(self) -> list[Ink]:
        return list(self._kept.values())

    @property
    def is_trial(self) -> bool:
        return self._template is not None

    @property
    def step(self) -> str:
        return "Trial signature" if self.is_trial else f"Signature {len(self._kept) + 1} of {SIGNATURES}"

    def offer(self, ink: Ink) -> Offer:
        """Takes the next signature, and tells what became of it."""
        ink = without_pseudo_pressure(ink)
        return self._collect(ink) if self._template is None else self._try(self._template, ink)

    def redo(self) -> None:
        """Drops the last signature that was kept."""
        if self._kept:
            self._kept.popitem()
        self._template, self.passed, self.advice = None, False, []

    def save(self, root: Path | None = None) -> Path:
        """`root` is where the folder is now, if it has moved. Gives the person's folder."""
        if not self.passed:
            raise EdgesigError(f"{self.user}: the trial signature has not matched; nothing was saved")
        root = root or self.root
        with site_lock(root) if (root / OWN_FOLDER).is_dir() else nullcontext():
            self._check_folder(root)  # minutes have passed
            return save_references(root, self.user, self.kept, self.mode is Mode.REPLACE)

    def setback(self, reason: str) -> str:
        """A signature cannot be used."""
        self._setbacks += 1
        if self._setbacks > MAX_SETBACKS:
            raise EdgesigError(
                f"{self.user}: {self._setbacks} signatures could not be used (the last: {reason}); "
                "they are too variable or the pen is failing, and nothing was saved"
            )
        return f"Not kept: {reason}. Please sign again."

    def _check_folder(self, root: Path) -> None:
        nearest = next(path for path in [root, *root.absolute().parents] if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise EdgesigError(f"{nearest}: not a folder that you may write to")
        settle_folder(root, self.user)
        register = read_register(root)
        access, count = read_access(root, register), len(reference_files(root, self.user))
        if not count:
            check_name_is_free(access, self.user)
        if self.badge:
            check_badge_is_free(access, self.user, user_name(self.badge))
        # A namesake replaces the leaver's signatures first, so that those are never admitted again.
        if register.was_erased(self.user):
            raise HasLeft(f"{self.user}: someone of that name was erased", "`revoke --lift --site` frees it")
        if self.user in access.leavers and self.mode is not Mode.REPLACE:
            raise HasLeft(
                f"{self.user}: revoked in {root}",
                "to admit the same person, use `revoke --lift --site`; for a namesake, use --replace first",
            )
        folder = user_folder(root, self.user)
        if count and self.mode is Mode.NEW:
            raise AlreadyEnrolled(f"{folder}: {self.user} is enrolled already", "use --add or --replace")
        if self.mode is Mode.ADD and not count:
            raise Refusal(f"{self.user}: not enrolled in {root}", "check the name, or leave out --add")
        if self.mode is Mode.ADD and count + SIGNATURES > MAX_REFERENCES:
            raise Refusal(f"{folder}: a person has at most {MAX_REFERENCES} signatures", "use --replace")

    def _collect(self, ink: Ink) -> Offer:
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
        remarks += self._enrol() if len(self._kept) == SIGNATURES else []
        return Offer(Outcome.NOT_KEPT if name in dropped else Outcome.KEPT, remarks)

    def _enrol(self) -> list[str]:
        references = self._earlier | self._kept
        is_mixed = bool(self._earlier and Screening(references).hands)
        enrolment = None if is_mixed else enrol(self._recipe, references)
        if enrolment is None or 2 * len(enrolment.dropped.keys() & self._kept) > SIGNATURES:
            raise Refusal(
                f"{self.user}: the new signatures do not go with the enrolled ones, and nothing was saved; "
                "if this is the right person, replace their signatures",
                "use --replace",
            )
        self._template, self.advice = enrolment.template, enrolment.advice
        unused = [f"Export will pass over {name}: {reason}." for name, reason in enrolment.dropped.items()]
        return [*unused, *(f"Warning: {advice}." for advice in enrolment.advice)]

    def _try(self, template: Template, ink: Ink) -> Offer:
        verdict = judge(Matcher(self._recipe, template, ink.channels), ink)
        if verdict.state is State.RETRY:
            return Offer(Outcome.NOT_KEPT, [self.setback(str(verdict.reason))])
        if verdict.state is State.MATCH:
            self.passed = True
            return Offer(Outcome.PASSED, ["The trial signature matches."])
        self._failed_trials += 1
        if self._failed_trials == MAX_TRIALS:
            raise EdgesigError(
                f"{self.user}: {MAX_TRIALS} trial signatures did not match, and nothing was saved; "
                "enrol again, signing at your usual speed"
            )
        return Offer(Outcome.TRIAL_FAILED, ["The trial signature does not match. Please sign again."])

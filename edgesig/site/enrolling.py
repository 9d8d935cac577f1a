"""One person's enrolment, signature by signature. The caller captures the ink and shows the remarks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain
from itertools import count as count_from
from pathlib import Path

from msgspec.structs import replace

from edgesig.errors import EdgesigError
from edgesig.formats.folders import user_folder
from edgesig.ink.cleaning import clean
from edgesig.ink.limits import MAX_REFERENCES
from edgesig.ink.samples import Ink
from edgesig.matching.attempt import VerdictState, judge
from edgesig.matching.enrolment import enrol
from edgesig.matching.matcher import Matcher
from edgesig.matching.screening import TOO_VARIABLE, Screening, screen
from edgesig.matching.template import TemplateArrays
from edgesig.names import user_name
from edgesig.site.database import Site
from edgesig.site.editing import check_badge_is_free, check_name_is_free
from edgesig.site.importing.leavers import LEAVERS_NAME
from edgesig.site.importing.proposals import import_files
from edgesig.site.importing.roster import read_id
from edgesig.site.importing.signatures import enrolment_id, file_digest
from edgesig.site.migration import was_erased
from edgesig.site.model import Person
from edgesig.site.opening import open_folder, open_site
from edgesig.site.people import Directory
from edgesig.site.results import Refusal
from edgesig.site.settings import read_settings
from edgesig.site.signature_files import read_references, reference_files, save_references, settle_folder
from edgesig.site.templates import ScoringMethod

SIGNATURES = 5
MAX_REJECTED = 8
MAX_TRIALS = 3


class Mode(Enum):
    NEW = auto()
    ADD = auto()
    REPLACE = auto()


class SignatureOutcome(Enum):
    KEPT = auto()
    NOT_KEPT = auto()
    TRIAL_FAILED = auto()
    PASSED = auto()


@dataclass(frozen=True)
class Progress:
    outcome: SignatureOutcome
    remarks: list[str]


class AlreadyEnrolled(Refusal):
    pass


class HasLeft(Refusal):
    pass


class EnrolmentSession:
    """Nothing is written before `save`, which needs a trial signature that matched. EdgesigError ends it."""

    def __init__(self, root: Path, user: str, mode: Mode, badge: str | None = None) -> None:
        """`user` is a name, or the id of someone who shares theirs.

        `badge` is only checked, so that nobody signs in vain.
        """
        self.root, self.user, self.mode, self.badge = root, user_name(user), mode, badge
        self.passed = False
        self.advice: list[str] = []
        self._claim = self._folder = self.user
        with self._checked(root):
            self._earlier = read_references(root, self._folder) if mode is Mode.ADD else {}
        self._recipe = ScoringMethod.of(
            root, read_settings(root)
        ).recipe  # the trial is judged as the doors will
        self._kept: dict[str, Ink] = {}
        self._template: TemplateArrays | None = None
        self._offered = self._rejected = self._failed_trials = 0

    @property
    def kept(self) -> list[Ink]:
        return list(self._kept.values())

    @property
    def is_trial(self) -> bool:
        return self._template is not None

    @property
    def is_too_variable(self) -> bool:
        return TOO_VARIABLE in self.advice

    @property
    def step(self) -> str:
        return "Trial signature" if self.is_trial else f"Signature {len(self._kept) + 1} of {SIGNATURES}"

    def add_signature(self, ink: Ink) -> Progress:
        """Takes the next signature, and tells what became of it."""
        ink = clean(ink)
        return self._collect(ink) if self._template is None else self._try(self._template, ink)

    def redo(self) -> None:
        """Drops the last signature that was kept."""
        if self._kept:
            self._kept.popitem()
        self._template, self.passed, self.advice = None, False, []

    def save(self, root: Path | None = None, accept_variable: bool = False) -> Path:
        """Gives the person's folder. `root` is where the site is now, if it has moved.

        Signatures that are too variable wait for `publish --accept`, unless staff `accept_variable`.
        """
        if not self.passed:
            raise EdgesigError(f"{self.user}: the trial signature has not matched; nothing was saved")
        root = root or self.root
        with self._checked(root):  # minutes have passed
            folder = save_references(root, self._folder, self.kept, self.mode is Mode.REPLACE)
        if accept_variable and self.is_too_variable:
            enrolment = enrolment_id([file_digest(path) for path in reference_files(root, self._folder)])
            with open_site(root, may_create=True) as site, site.transaction():
                site.update_state(accepted_enrolments=(*site.state.accepted_enrolments, enrolment))
        return folder

    def reject_signature(self, reason: str) -> str:
        """A signature cannot be used."""
        self._rejected += 1
        if self._rejected > MAX_REJECTED:
            raise EdgesigError(
                f"{self.user}: {self._rejected} signatures could not be used (the last: {reason}); "
                "they are too variable or the pen is failing, and nothing was saved"
            )
        return f"Not kept: {reason}. Please sign again."

    @contextmanager
    def _checked(self, root: Path) -> Iterator[None]:
        """No other command changes the site during the block."""
        nearest = next(path for path in [root, *root.absolute().parents] if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise EdgesigError(f"{nearest}: not a folder that you may write to")
        if not root.exists():
            self._check_mode(root)
            yield
            return
        with open_folder(root) as site, site.transaction():
            settle_folder(root, self._folder)
            reading = import_files(site)
            folders, person = reading.identities.folders, self._person(site)
            if self._claim in reading.leavers.unknown:
                hint = f"to hire someone of that name, take it out of {LEAVERS_NAME}"
                raise HasLeft(f"{self._claim}: revoked in {site.folder}", hint)
            self.user = person.latest_entry.name if person else self.user
            own = folders.get(person.id, person.folder) if person else None
            numbered = (f"{self.user} ({number})" for number in count_from(2))
            taken = {each.folder for each in site.people.each()} | {*folders.values()}
            self._folder = own or next(name for name in chain([self.user], numbered) if name not in taken)
            self._check_mode(root)
            yield
            if person and self.passed and not own:
                site.people.put(person.id, replace(site.people[person.id], folder=self._folder))

    def _person(self, site: Site) -> Person | None:
        directory, name = Directory(site), self._claim
        is_known = name in directory.by_name or read_id(name)[0] in site.people or name in site.people
        person = directory.one(name) if is_known else None
        if person is None and was_erased(site, name):
            raise HasLeft(f"{name}: someone of that name was erased", "`revoke --lift --site` frees it")
        if person is None:
            check_name_is_free(site, name)
        if self.badge:
            check_badge_is_free(site, self.badge, person.id if person else None)
        # A namesake replaces the leaver's signatures first, so that those are never admitted again.
        if (
            person
            and site.tombstones.has_left(person.id)
            and not (person.readmission or self.mode is Mode.REPLACE)
        ):
            raise HasLeft(
                f"{person.name}: revoked in {site.folder}",
                "to admit the same person, use `revoke --lift --site`; for a namesake, use --replace first",
            )
        return person

    def _check_mode(self, root: Path) -> None:
        folder, count = user_folder(root, self._folder), len(reference_files(root, self._folder))
        if count and self.mode is Mode.NEW:
            raise AlreadyEnrolled(f"{folder}: {self.user} is enrolled already", "use --add or --replace")
        if self.mode is Mode.ADD and not count:
            raise Refusal(f"{self.user}: not enrolled in {root}", "check the name, or leave out --add")
        if self.mode is Mode.ADD and count + SIGNATURES > MAX_REFERENCES:
            raise Refusal(f"{folder}: a person has at most {MAX_REFERENCES} signatures", "use --replace")

    def _collect(self, ink: Ink) -> Progress:
        self._offered += 1
        name = f"drawing {self._offered}"
        if len(self._kept) == SIGNATURES - 1:
            dropped = screen(self._kept | {name: ink})
        else:  # too few to tell which is the odd one, but a stray mark shows beside any other
            shortest = sorted(self._kept.items(), key=lambda item: item[1].down.sum())[:1]
            reason = screen(dict([*shortest, (name, ink)])).get(name)
            dropped = {name: reason} if reason else {}
        self._kept = {key: kept for key, kept in (self._kept | {name: ink}).items() if key not in dropped}
        remarks = [] if name in dropped else [f"Kept as {name}."]
        for key, reason in dropped.items():
            remarks.append(self.reject_signature(reason if key == name else f"{key}, since {reason}"))
        remarks += self._enrol() if len(self._kept) == SIGNATURES else []
        return Progress(SignatureOutcome.NOT_KEPT if name in dropped else SignatureOutcome.KEPT, remarks)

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

    def _try(self, template: TemplateArrays, ink: Ink) -> Progress:
        verdict = judge(Matcher(self._recipe, template, ink.channels), ink)
        if verdict.state is VerdictState.RETRY:
            return Progress(SignatureOutcome.NOT_KEPT, [self.reject_signature(str(verdict.reason))])
        if verdict.state is VerdictState.MATCH:
            self.passed = True
            return Progress(SignatureOutcome.PASSED, ["The trial signature matches."])
        self._failed_trials += 1
        if self._failed_trials == MAX_TRIALS:
            raise EdgesigError(
                f"{self.user}: {MAX_TRIALS} trial signatures did not match, and nothing was saved; "
                "enrol again, signing at your usual speed"
            )
        return Progress(
            SignatureOutcome.TRIAL_FAILED, ["The trial signature does not match. Please sign again."]
        )

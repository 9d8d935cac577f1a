"""Enrolling at the counter. The ink stays in memory, and a sealed site is open only for moments."""

import logging
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from edgesig.errors import EdgesigError
from edgesig.formats.reading import FormatError
from edgesig.formats.sample_json import ink_from_objects
from edgesig.ink.limits import MIN_POINTS
from edgesig.ink.samples import Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.figures import is_plain_figure
from edgesig.names import badge_name, door_name
from edgesig.protocol.admin import Status
from edgesig.protocol.verifier import Sample
from edgesig.site.doors import connect
from edgesig.site.hosts import LOCAL, UNIX
from edgesig.site.publishing import publish
from edgesig.site.recovery import sealing
from edgesig.site.recovery.encryption import WrongPassphrase
from edgesig.site.register import read_register
from edgesig.site.results import cause_of
from edgesig.site.roster_edit import Details, read_details, save_details
from edgesig.site.settings import read_site
from edgesig.site.sitting import AlreadyEnrolled, HasLeft, Mode, NameTaken, Outcome, Sitting
from edgesig.web.terminal.refusal import Refusal

PHRASES = {Outcome.NOT_KEPT: "not_kept", Outcome.TRIAL_FAILED: "trial_failed"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Site:
    """A sealed file, or an enrolment folder and its key."""

    path: Path
    key: Path
    door: str = ""  # the one that newcomers are given

    @property
    def sealed(self) -> bool:
        return sealing.is_sealed(self.path)

    def opened(self, passphrase: str) -> AbstractContextManager[tuple[Path, Path]]:
        return sealing.opened(self.path, passphrase) if self.sealed else nullcontext((self.path, self.key))


class Applicant(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    user: str
    badge: str = ""
    passphrase: str = ""
    replace: bool = False


class Progress(NamedTuple):
    key: str | None  # the phrase for the customer
    remark: str = ""  # the site's own words, for staff
    ends: bool = False


class Enrolment:
    def __init__(self, site: Site, applicant: Applicant) -> None:
        self._site, self._passphrase = site, applicant.passphrase
        self._badge = applicant.badge.strip() or None
        self.consented = False
        if not site.path.exists():
            raise Refusal("no_site")
        mode = Mode.REPLACE if applicant.replace else Mode.NEW
        try:
            with site.opened(self._passphrase) as (folder, _):
                self.sitting = Sitting(folder, applicant.user, mode, self._badge)
                self._door = self._this_door(folder)
        except WrongPassphrase:
            raise Refusal("wrong_passphrase") from None
        except AlreadyEnrolled:
            raise Refusal("already_enrolled", name=applicant.user) from None
        except NameTaken as error:
            raise Refusal("name_taken", other=error.other) from None
        except HasLeft:
            raise Refusal("has_left", name=applicant.user) from None
        except (EdgesigError, OSError) as error:
            raise Refusal("cannot_enrol", reason=cause_of(error)) from None

    @property
    def name(self) -> str:
        return self.sitting.user

    def offer(self, samples: list[Sample]) -> Progress:
        try:
            return self._offer(samples)
        except EdgesigError as error:
            return Progress("enrolment_failed", str(error), ends=True)

    def start_again(self) -> None:
        while self.sitting.kept:
            self.sitting.redo()

    def save(self) -> Progress:
        """Says "enrolled" only once this counter's daemon has confirmed it."""
        phrase = "enrolment_failed"
        try:
            with self._site.opened(self._passphrase) as (folder, key):
                self.sitting.save(folder)
                phrase = "enrolled_later"
                self._add_to_roster(folder)
                own = self._door, self.name
                report = publish(folder, key, may_widen=lambda change: (change.door, change.user) == own)
                grant = read_register(folder).doors[self._door].holds.get(self.name)
        except (EdgesigError, OSError) as error:
            log.warning("enrolment: %s", cause_of(error))
            return Progress(phrase, cause_of(error), ends=True)
        faults = [f"{door}: {fault}" for door, fault in report.faults.items()]
        problems = [problem.text for problem in report.problems if problem.user in (None, self.name)]
        confirmed = grant and self._door in report.answers and not problems
        return Progress("enrolled" if confirmed else phrase, " ".join([*faults, *problems]), ends=True)

    def _offer(self, samples: list[Sample]) -> Progress:
        try:
            ink = ink_from_objects(samples)
        except FormatError as error:
            return Progress("not_kept", self.sitting.setback(str(error)))
        if not self.sitting.is_trial and _is_too_simple([*self.sitting.kept, ink]):
            return Progress("too_simple")
        offer = self.sitting.offer(ink)
        remarks = offer.remarks[1:] if offer.outcome is Outcome.KEPT else offer.remarks  # the step shows that
        return Progress(PHRASES.get(offer.outcome), " ".join(remarks))

    def _add_to_roster(self, folder: Path) -> None:
        """Someone who has a row keeps their doors, dates and badges."""
        before = read_details(folder, self.name)
        details = before or Details(doors=(self._door,))
        if self._badge and badge_name(self._badge) not in map(badge_name, details.badges):
            details = replace(details, badges=(*details.badges, self._badge))
        if details != before:
            save_details(folder, self.name, details, before)

    def _this_door(self, folder: Path) -> str:
        """Enrolling at a counter must not open the site's other doors."""
        doors = read_site(folder).doors
        candidates = [door for door in doors if not self._site.door or door == door_name(self._site.door)]
        if len(candidates) != 1:
            raise EdgesigError(f"the terminal's `door` must name this counter; the site has {list(doors)}")
        _check_reach(doors[candidates[0]])
        return candidates[0]


def _check_reach(host: str) -> None:
    """So that nobody signs six times for a daemon on this machine that will not take the result."""
    if host == LOCAL or host.startswith(UNIX):
        try:
            with connect(host) as admin:
                admin.ask(Status())
        except EdgesigError as error:
            raise EdgesigError(
                f"the daemon must be running, with this account in its setting `admins` ({error})"
            ) from None


def _is_too_simple(inks: list[Ink]) -> bool:
    """As `enrol` would find after the fifth. Dots and overlong ink are the sitting's to refuse."""
    marks = [
        points for points in map(signature_points, inks) if points is not None and len(points) >= MIN_POINTS
    ]
    return len(marks) == len(inks) and is_plain_figure(marks)

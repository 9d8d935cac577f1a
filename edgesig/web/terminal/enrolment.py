"""Enrolling at the counter. The ink stays in memory, and a sealed site is open only for moments."""

import logging
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from edgesig.bundle.keys import SiteKey, load_site_key
from edgesig.errors import EdgesigError
from edgesig.formats.reading import FormatError
from edgesig.formats.sample_json import ink_from_objects
from edgesig.ink.limits import MIN_POINTS
from edgesig.ink.samples import Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.figures import is_plain_figure
from edgesig.matching.screening import TOO_VARIABLE
from edgesig.names import door_name
from edgesig.protocol.admin import Authenticate
from edgesig.protocol.adoption import enrollers_proof
from edgesig.protocol.client import Caller
from edgesig.protocol.errors import PermissionDenied
from edgesig.protocol.verifier import Sample
from edgesig.site import editing
from edgesig.site.doors import Doors, is_on_this_machine
from edgesig.site.enrolling import AlreadyEnrolled, EnrolmentSession, HasLeft, Mode, SignatureOutcome
from edgesig.site.opening import open_site
from edgesig.site.operations import changing, check_doors
from edgesig.site.publishing import publish
from edgesig.site.recovery import sealing
from edgesig.site.recovery.encryption import WrongPassphrase
from edgesig.site.results import cause_of
from edgesig.site.settings import read_settings
from edgesig.site.ssh import ANSWER_SECONDS
from edgesig.web.terminal.applicants import Applicant, check_applicant, known_person, roster_edit
from edgesig.web.terminal.refusal import CounterError
from edgesig.web.terminal.transactions import new_token

PHRASES = {SignatureOutcome.NOT_KEPT: "not_kept", SignatureOutcome.TRIAL_FAILED: "trial_failed"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SiteLocation:
    """A sealed file, or an enrolment folder and its key."""

    path: Path
    key: Path
    door: str = ""  # the one that newcomers are given

    @property
    def sealed(self) -> bool:
        return sealing.is_sealed(self.path)

    def opened(self, passphrase: str) -> AbstractContextManager[tuple[Path, Path]]:
        return sealing.opened(self.path, passphrase) if self.sealed else nullcontext((self.path, self.key))


@dataclass(frozen=True, kw_only=True)
class EnrollersDoors(Doors):
    """A daemon on this machine lets the counter's account sync only once it shows that the site is open."""

    key: SiteKey

    def connect(self, name: str, patience: float = ANSWER_SECONDS) -> Caller:
        try:
            admin = super().connect(name, patience)
        except PermissionDenied:
            raise EdgesigError("the daemon's `enrollers` setting does not name this account") from None
        with ExitStack() as on_failure:
            on_failure.callback(admin.close)
            if is_on_this_machine(self.hosts[name]):
                admin.ask(Authenticate(enrollers_proof(self.key.kiosk_key(name))))
            on_failure.pop_all()
        return admin


class Feedback(NamedTuple):
    key: str | None  # the phrase for the customer
    remark: str = ""  # the site's own words, for staff
    ends: bool = False


class CounterEnrolment:
    def __init__(self, site: SiteLocation, applicant: Applicant) -> None:
        self._site, self._applicant = site, applicant
        self.consented = False
        self._offered: list[Ink] = []  # since the last fresh start
        if not site.path.exists():
            raise CounterError("no_site")
        try:
            with site.opened(applicant.passphrase) as (folder, key):
                self._door = self._this_door(folder)
                self._hear_from_door(folder, key)
                self.session = self._begin(folder)
        except WrongPassphrase:
            raise CounterError("wrong_passphrase") from None
        except AlreadyEnrolled:
            raise CounterError("already_enrolled", name=applicant.user) from None
        except (HasLeft, editing.NameTaken) as error:
            if isinstance(error, editing.NameTaken) and error.other:
                raise CounterError("name_taken", other=error.other.name) from None
            raise CounterError("has_left", name=applicant.user) from None
        except (EdgesigError, OSError) as error:
            log.warning("enrolment: %s", cause_of(error))
            raise CounterError("cannot_enrol", reason=cause_of(error)) from None

    @property
    def name(self) -> str:
        return self.session.user

    def add_signature(self, samples: list[Sample]) -> Feedback:
        try:
            return self._add_signature(samples)
        except EdgesigError as error:
            log.warning("enrolment: %s", error)
            return Feedback("enrolment_failed", str(error), ends=True)

    def start_again(self) -> None:
        self._offered.clear()
        while self.session.kept:
            self.session.redo()

    def save(self) -> Feedback:
        """Says "enrolled" only once this counter's daemon has confirmed it."""
        phrase = "enrolment_failed"
        try:
            with self._site.opened(self._applicant.passphrase) as (folder, key):
                edit = self._checked_edit(folder)  # minutes have passed
                session = self._add_namesake(folder, edit) if self._applicant.is_namesake else self.session
                session.save(folder)
                phrase = "enrolled_later"
                obstacles = self._publish(folder, key)
        except CounterError as refusal:
            obstacles = [f"a manager has changed their access meanwhile ({refusal.key})"]
        except (EdgesigError, OSError) as error:
            obstacles = [cause_of(error)]
        for obstacle in obstacles:
            log.warning("enrolment: %s", obstacle)
        return Feedback(phrase if obstacles else "enrolled", "; ".join(obstacles), ends=True)

    def _this_door(self, folder: Path) -> str:
        doors = read_settings(folder).doors
        candidates = [door for door in doors if not self._site.door or door == door_name(self._site.door)]
        if len(candidates) != 1:
            raise EdgesigError(f"the terminal's `door` must name this counter; the site has {list(doors)}")
        return candidates[0]

    def _hear_from_door(self, folder: Path, key: Path) -> None:
        """Learns who was revoked at the door itself, and that the door can take the result."""
        report = check_doors(folder, key, EnrollersDoors({}, key=load_site_key(key)))
        if fault := report.faults.get(self._door):
            raise EdgesigError(f"{self._door}: {fault}")
        if report.needs_accept:
            raise EdgesigError("the site is older than what its doors hold; see `edgesig publish`")

    def _begin(self, folder: Path) -> EnrolmentSession:
        applicant, edit = self._applicant, self._checked_edit(folder)
        mode = Mode.REPLACE if applicant.replace else Mode.NEW
        # A namesake has no id before they are saved, and their name would lead to the other person.
        claim = new_token() if applicant.is_namesake else edit.person or applicant.user
        session = EnrolmentSession(folder, claim, mode, applicant.badge or None)
        if applicant.is_namesake:
            session.user = edit.entry.name
        editing.preview(folder, edit)  # it refuses what saving would
        return session

    def _add_namesake(self, folder: Path, edit: editing.Edit) -> EnrolmentSession:
        """Gives a session under their new id, with the signatures that they have made."""
        person, _ = editing.save(folder, edit)
        session = EnrolmentSession(folder, person, Mode.NEW)
        for ink in self._offered:
            session.add_signature(ink)
        return session

    def _checked_edit(self, folder: Path) -> editing.Edit:
        with open_site(folder) as site, changing(site):
            person = known_person(site, self._applicant)
            check_applicant(site, self._applicant, person, self._door)
        return roster_edit(self._applicant, person, self._door)

    def _publish(self, folder: Path, key: Path) -> list[str]:
        """Confirms this person at this door, and nothing else. Gives the reasons why they cannot sign yet."""
        person, changes = editing.save(folder, self._checked_edit(folder))
        here = [change for change in changes if change.door == self._door]
        report = publish(folder, key, confirmed=here, reach=EnrollersDoors({}, key=load_site_key(key)))
        obstacles = [problem.text for problem in report.problems if problem.person == person]
        if self._door not in report.answers:
            obstacles.append(f"{self._door}: {report.faults.get(self._door, 'it took nothing')}")
        with open_site(folder) as site, site.reading():
            is_granted = site.people[person].proposal is None
        if not (is_granted or obstacles):
            others = sorted({change.door for change in changes} - {self._door})
            obstacles = [problem.text for problem in report.problems] or [
                f"a counter cannot give access to other doors ({', '.join(others)})"
            ]
        return obstacles

    def _add_signature(self, samples: list[Sample]) -> Feedback:
        try:
            ink = ink_from_objects(samples)
        except FormatError as error:
            return Feedback("not_kept", self.session.reject_signature(str(error)))
        if not self.session.is_trial and _is_too_simple([*self.session.kept, ink]):
            return Feedback("too_simple")
        progress = self.session.add_signature(ink)
        self._offered.append(ink)
        if TOO_VARIABLE in self.session.advice:  # only a manager may accept those
            self.start_again()
            return Feedback("too_variable")
        is_kept = progress.outcome is SignatureOutcome.KEPT  # the first remark says so, and so does the page
        return Feedback(PHRASES.get(progress.outcome), " ".join(progress.remarks[is_kept:]))


def _is_too_simple(inks: list[Ink]) -> bool:
    """As `enrol` would find after the fifth. The session itself refuses dots and overlong ink."""
    marks = [
        points for points in map(signature_points, inks) if points is not None and len(points) >= MIN_POINTS
    ]
    return len(marks) == len(inks) and is_plain_figure(marks)

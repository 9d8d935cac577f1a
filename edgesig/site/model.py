"""What a site's database holds. Times are in seconds since 1970."""

from enum import StrEnum, auto

from msgspec import Struct
from msgspec.structs import replace

from edgesig.bundle.pins import Pin
from edgesig.bundle.policy import DoorFiles
from edgesig.bundle.schedule import Schedule
from edgesig.names import badge_name
from edgesig.protocol.admin import KioskStatus
from edgesig.protocol.tombstones import Tombstone
from edgesig.site.results import Change, Problem
from edgesig.site.settings import SiteToml

Row = dict[str, str]  # one line of the roster: the cells that bear on access, as typed, by their column


class Stored(Struct, frozen=True, omit_defaults=True):
    pass


class RosterEntry(Stored, frozen=True):
    """A person's lines in the roster."""

    name: str
    rows: tuple[Row, ...] = ()


class Access(Stored, frozen=True):
    """The doors that a person may open, and their credentials."""

    badges: tuple[str, ...] = ()
    doors: dict[str, Schedule] = {}
    enrolment: str | None = None  # the id of their signatures
    pin: Pin | None = None

    def within(self, limit: "Access") -> "Access":
        """Without the doors, times and badges that `limit` lacks, or the signatures if it has none."""
        badges = {badge_name(badge) for badge in limit.badges}
        return replace(
            self,
            badges=tuple(badge for badge in self.badges if badge_name(badge) in badges),
            doors={door: own & limit.doors[door] for door, own in self.doors.items() if door in limit.doors},
            enrolment=self.enrolment if limit.enrolment else None,
        )


class Doubt(StrEnum):
    """Why `publish` does not grant a proposal."""

    NEEDS_ACCEPT = auto()  # it is plain, but may come from an outdated file
    UNCLEAR = auto()  # the files must be mended first


class Proposal(Stored, frozen=True):
    """What the folder's files say of a person, where that differs from what was granted.

    What it takes away counts at once, for as long as the files say so. What it adds waits for `publish`.
    """

    entry: RosterEntry
    access: Access
    folder: str | None = None
    files: tuple[str, ...] = ()
    doubt: Doubt | None = None
    is_suspended: bool = False  # they are kept out altogether until the doubt is settled


class Readmission(StrEnum):
    """What was asked for a leaver. The next `publish` decides it."""

    SAME_PERSON = auto()
    IF_UNCHANGED = auto()  # only with the signatures that they left with, and no new badge


class Person(Stored, frozen=True):
    id: str
    entry: RosterEntry
    granted: Access = Access()
    folder: str | None = None  # of their signatures, named as a person is; it is usually their name
    files: tuple[str, ...] = ()  # the digests of the signatures that were granted last
    proposal: Proposal | None = None
    former_names: tuple[str, ...] = ()
    former_badges: tuple[str, ...] = ()
    readmission: Readmission | None = None

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def latest_entry(self) -> RosterEntry:
        """As the roster has it now."""
        return self.proposal.entry if self.proposal else self.entry

    @property
    def badges(self) -> set[str]:
        """Those that were granted, and those that the roster has now."""
        return {*self.granted.badges, *(row["badge"] for row in self.latest_entry.rows if "badge" in row)}

    @property
    def access(self) -> Access:
        """What they have now, unless a tombstone withdraws it."""
        if self.proposal is None:
            return self.granted
        if self.proposal.is_suspended:
            return replace(self.granted, doors={})
        is_replaced = set(self.files).isdisjoint(self.proposal.files)
        limit = self.proposal.access
        return self.granted.within(replace(limit, enrolment=None) if is_replaced else limit)


class Withdrawal(Stored, frozen=True):
    tombstone: Tombstone
    is_lifted: bool = False
    is_replacement: bool = False  # the files replaced this badge or enrolment, so they may bring it back
    is_log_erased: bool = False  # of an erasure, which reaches the collected log only with KEY


class Door(Stored, frozen=True):
    name: str
    host: str  # empty if only another door has told of it
    is_listed: bool = True  # in site.toml; a door that is not gets only withdrawals
    is_published: bool = False  # until then it gets only tombstones
    files: DoorFiles = DoorFiles()  # the settings and wiring that it should have
    folder_files: DoorFiles = DoorFiles()  # what the site's folder had when it last agreed with `files`

    # As it was last found.
    status: KioskStatus | None = None
    last_contact: float | None = None
    answered: bool = False
    fault: str | None = None
    kiosk_files: DoorFiles | None = None
    is_new_kiosk: bool = False  # its files have yet to be looked at
    is_ahead: bool = False  # it has a later policy than any that this database made

    # How far the exchange has come.
    sequence: int = 0  # of the policy that it acknowledged
    issued: tuple[int, ...] = ()  # later sequences that this database has made for it
    records_fetched: int = 0  # the door's number
    records_sent: int = 0  # the site's number


class Undo(Stored, frozen=True):
    """Learning that staff have undone. It also covers what an offline door has yet to report."""

    person: str | None
    since: float | None
    before: float | None
    attempts: tuple[str, ...] | None = None


class Scoring(Stored, frozen=True):
    recipe: bytes  # the digest of its part
    builder: str  # as in `Policy`
    security: str | None = None


class BuiltTemplate(Stored, frozen=True):
    digest: bytes | None = None  # of its part
    fault: str | None = None  # why there is none
    remarks: tuple[str, ...] = ()
    is_too_variable: bool = False  # to protect a door


def template_key(builder: str, enrolment: str | None) -> str:
    return f"{builder} {enrolment}"


class SiteState(Stored, frozen=True):
    """What concerns the site as a whole."""

    key: str | None = None  # KEY's fingerprint
    settings: SiteToml = SiteToml()  # as last published
    timezone: str | None = None  # in which weekly hours are meant
    scoring: Scoring | None = None
    sequence: int = 0  # the highest that was given to any policy
    revision: int = 0  # of the roster
    had_roster: bool = False
    had_doors_column: bool = False
    is_restored: bool = False  # from a backup, which no door has confirmed yet
    retired: tuple[str, ...] = ()  # doors
    unemptied: tuple[str, ...] = ()  # doors whose former kiosk was not reached, and may still admit people
    undone: tuple[Undo, ...] = ()
    accepted_enrolments: tuple[str, ...] = ()  # too variable, but staff have confirmed them

    # What the latest reading of the folder's files found.
    problems: tuple[Problem, ...] = ()
    warnings: tuple[str, ...] = ()
    proposed: tuple[Change, ...] = ()  # to the doors' rules and wiring; they wait for `publish`

"""Administers one kiosk. Only root, the daemon's own user and `admins` may call all of it."""

from enum import StrEnum, auto
from hashlib import sha256

from msgspec import field, msgpack

from edgesig.bundle.policy import DoorFiles
from edgesig.bundle.schedule import Hours
from edgesig.protocol import errors
from edgesig.protocol.alarms import AlarmKind
from edgesig.protocol.messages import Bulk, Empty, Message, Method, R
from edgesig.protocol.messages import Problem as Problem
from edgesig.protocol.records import Record
from edgesig.protocol.tombstones import Tombstone
from edgesig.protocol.varlink import ADMIN


class AdminMethod(Method[R], frozen=True):
    interface = ADMIN


ERRORS = (errors.Failed, errors.Busy, errors.PenUnavailable)


class Introduce(AdminMethod[Empty], frozen=True):
    """Names the login behind this connection, for the log."""

    login: str


class Authenticate(AdminMethod[Empty], frozen=True):
    """Shows that an account in `enrollers` has opened the site. This connection may then sync with it."""

    proof: str


# How the kiosk is


class Bundle(Message, frozen=True):
    """`published` tells a site's bundle from one that was merely exported."""

    path: str
    sequence: int
    door: str | None
    method: str
    users: int
    security: str | None = None
    published: bool = False
    learning: bool = False
    site_doors: list[str] = field(default_factory=list)
    rules: str = ""  # the digest of its recipe and the site's settings


class Pen(Message, frozen=True):
    """`name` is null while the pen is missing."""

    spec: str
    name: str | None
    channels: list[str]
    busy: bool


class Lock(Message, frozen=True):
    """`person` is the id of `user`. A `final` lock lasts until `Unlock`, whatever `seconds` says."""

    user: str
    failures: int
    seconds: float
    person: str = ""
    final: bool = False


class Formats(Message, frozen=True):
    """The newest version of each that the kiosk reads. It reads all earlier ones."""

    bundle: int = 1
    recipe: int = 1
    state: int = 1


class LogHead(Message, frozen=True):
    """The log's last entry. A new `id` is a new log, as after `Recover`, whose numbers begin again."""

    id: str
    number: int
    hash: str


class KioskStatus(Message, frozen=True):
    version: str
    problems: list[str]
    bundle: Bundle | None
    pen: Pen
    locks: list[Lock]
    slowed: bool
    revoked: list[str]
    erased: int  # revoked people whose names are no longer known
    faults: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    formats: Formats = Formats()
    sequence: int = 0  # the highest that was in service under the present key
    time: float | None = None  # the kiosk's date, in seconds since 1970
    log: LogHead | None = None
    unknown_claims: int = 0  # names and badges that nobody has, in the last day
    receipt_key: dict[str, str] | None = None
    fingerprint: str | None = None
    owner: str | None = None  # the site key's fingerprint
    door_id: str | None = None  # as in `Identity`
    tombstones: str = ""  # the digest of those in force
    narrowed: bool = False  # by `Narrow`, since the policy was signed
    files: str = ""  # the digest of what `Settings` gives
    records: int = 0  # the number of the last change that `Records` can give
    steady_date: float | None = None  # the date by which the log expires; a step of the clock leaves it be
    alarms: list[AlarmKind] = field(default_factory=list)  # forced, held and tamper, for as long as they last
    lockdown: bool = False


class Status(AdminMethod[KioskStatus], frozen=True):
    """`problems` is empty when the kiosk can verify and its door can open. `faults` gives them with codes.

    `warnings` need attention, but shut no door.
    """


class Health(Message, frozen=True):
    digest: str


class CheckHealth(AdminMethod[Health], frozen=True):
    """The digest changes with each alarm and fault. It costs far less than `Status`, so it may be polled."""


class SetDate(AdminMethod[Empty], frozen=True):
    """Tells the site's date, in seconds since 1970. It does not set the kiosk's clock.

    `independent` says that the date is another machine's. If that agrees with the kiosk's clock, or with
    `overrule`, the kiosk forgets any later date that its clock has shown.
    """

    date: float
    independent: bool = False
    overrule: bool = False


class Recovered(Message, frozen=True):
    replaced: bool


class Recover(AdminMethod[Recovered], frozen=True):
    """Replaces a damaged database. Revocations and the bundle's sequence are kept elsewhere too, and stay."""


# Whose it is


class Identity(Message, frozen=True):
    """The kiosk's own public keys (a JWK, and X25519), and the site and door of any kiosk key in use."""

    receipt_key: dict[str, str]
    adoption_key: bytes
    owner: str | None
    door_id: str | None


class Identify(AdminMethod[Identity], frozen=True):
    pass


class Adopted(Message, frozen=True):
    proof: str  # that it could read the key


class Adopt(AdminMethod[Adopted], frozen=True):
    """Takes a kiosk key, sealed for `adoption_key`. Fails with the code `owned` if another site has it."""

    key: bytes


class SettingsFiles(Message, frozen=True):
    settings: str | None
    wiring: str | None


class Settings(AdminMethod[SettingsFiles], frozen=True):
    """The text of the daemon's configuration without the kiosk's own paths, and of door.toml beside it."""


def files_digest(files: DoorFiles | SettingsFiles) -> str:
    return sha256(msgpack.encode([files.settings, files.wiring])).hexdigest()[:32]


# Who may come in


class Upload(AdminMethod[Empty], frozen=True):
    """Appends base64 `data` to what this connection is sending for `Install` or `Narrow`."""

    data: Bulk


class Installed(Message, frozen=True):
    """`bundle` is null if nothing was changed, because the parts with the digests in `missing` are needed."""

    bundle: Bundle | None
    erased: list[str] = field(default_factory=list)
    missing: list[bytes] = field(default_factory=list)


class Install(AdminMethod[Installed], frozen=True):
    """Checks every byte of the bundle that was uploaded, and puts it in service. Messages call it `name`.

    With `whole`, the parts that it lacks must be at the door already. Without, their people are left out.
    `erased` names people in it who were erased here before, and who have been taken out again.
    """

    name: str
    whole: bool = False


class Narrow(AdminMethod[Empty], frozen=True):
    """Takes away all that the uploaded list of grants (MessagePack) lacks, until a later policy comes.

    The list is in the order of its people's ids.
    """


class Person(Message, frozen=True):
    """Times are in seconds since 1970. `pin` tells one PIN from another, and nothing of either.

    `hours` are spans of minutes from Monday 00:00.
    """

    user: str
    badges: list[str]
    valid_from: float | None
    valid_until: float | None
    enrolment: str
    pin: str | None
    pin_until: float | None
    id: str = ""
    hours: Hours | None = None


class Roster(Message, frozen=True):
    people: list[Person]


class People(AdminMethod[Roster], frozen=True):
    """Everyone in the policy as it is narrowed, revoked or not, in several replies. Needs `more`."""


class Revocation(Message, frozen=True):
    user: str
    enrolled: bool
    revoked: bool
    changed: bool


class Revoke(AdminMethod[Revocation], frozen=True):
    """`user` is a name, id or badge; the reply gives the name. `enrolled` is false if the bundle lacks it.

    A near miss of someone's name or badge fails with the code `ambiguous_person`, unless `exact`.
    """

    user: str
    lift: bool = False
    exact: bool = False


class TombstonePage(Message, frozen=True):
    tombstones: list[Tombstone]


class Withdrawals(AdminMethod[TombstonePage], frozen=True):
    """The tombstones in force, in several replies. Needs `more`."""


class Withdraw(AdminMethod[Empty], frozen=True):
    """Adds tombstones, which take effect at once. It also tries again to finish any unfinished erasure."""

    tombstones: list[Tombstone]


class Unlocked(Message, frozen=True):
    cleared: list[str]


class Unlock(AdminMethod[Unlocked], frozen=True):
    """Ends one person's locks and failures, or without `user` everyone's and the slow-down."""

    user: str | None = None


class LockedDown(Message, frozen=True):
    locked_down: bool


class Lockdown(AdminMethod[LockedDown], frozen=True):
    """Refuses everyone until it is lifted. An exit button still works."""

    lift: bool = False
    reason: str | None = None


class Ticket(Message, frozen=True):
    ticket: str


class PrepareOpening(AdminMethod[Ticket], frozen=True):
    """Gives a ticket for one `Open` within the next few seconds."""


class Open(AdminMethod[Empty], frozen=True):
    """Has the controller release the lock once, and returns when it has. A late or used ticket is refused."""

    ticket: str
    reason: str


class Forgotten(Message, frozen=True):
    user: str
    enrolled: bool
    remaining: list[str]  # copies left behind
    held: int = 0  # log entries kept because the site holds its records


class Forget(AdminMethod[Forgotten], frozen=True):
    """Revokes a person, and erases them from bundles, learnt ink, history and, unless `hold`, the log.

    `aliases` are their badges and former names, as far as the caller knows. `exact` is as in `Revoke`.
    """

    user: str
    aliases: list[str] = field(default_factory=list)
    hold: bool = False
    exact: bool = False


# The log


class Entry(Message, frozen=True):
    """`time` is ISO 8601 in UTC. `user` is null where the action concerns nobody, and once `erased`.

    `partner` is the second person of an opening. `personal` is a hash of what an erasure takes out.
    """

    time: str
    peer: str
    action: str
    user: str | None
    outcome: str
    reason: str | None
    badge: str | None = None
    partner: str | None = None
    attempt: str | None = None
    reference: str | None = None
    receipt: str | None = None
    erased: bool = False
    number: int = 0
    salt: str | None = None
    personal: str = ""
    previous: str = ""
    hash: str = ""
    person: str | None = None  # the id of `user`, if the door knew them
    partner_person: str | None = None


class Entries(Message, frozen=True):
    entries: list[Entry]


class Log(AdminMethod[Entries], frozen=True):
    """The last `limit` entries or all, oldest first, in several replies. Needs `more`.

    With `after`, those past that number, erased ones included, so that the chain can be checked.
    """

    user: str | None = None
    limit: int | None = None
    after: int | None = None


class Tally(Message, frozen=True):
    user: str
    attempts: int
    refused: int


class Tallies(Message, frozen=True):
    users: list[Tally]


class Summary(AdminMethod[Tallies], frozen=True):
    """People by the share of their scored attempts that were refused, worst first."""


# What one door knows that the others should


class RecordPage(Message, frozen=True):
    """`number` is what to give as `after` for the changes that follow."""

    records: list[Record]
    number: int


class Records(AdminMethod[RecordPage], frozen=True):
    """The changes past the number `after` that began at this door, or with `relayed` all. Needs `more`.

    The numbers begin again with a new log.
    """

    after: int = 0
    relayed: bool = False


class Remember(AdminMethod[Empty], frozen=True):
    """Merges other doors' records. Those of strangers, and ink unlike its enrolment, are ignored."""

    records: list[Record]


class InkState(StrEnum):
    LEARNT = auto()
    HELD = auto()
    UNDONE = auto()


class KeptInk(Message, frozen=True):
    """A signature that was learnt, or is held as a near miss until staff confirm it.

    `attempt` names it at every door, and `time` is in seconds since 1970. `in_use` ends as newer ones come.
    """

    attempt: str
    user: str
    enrolment: str
    time: float
    state: InkState
    vouched: bool = False
    in_use: bool = False
    ink: bytes | None = None
    person: str = ""  # the id of `user`


class KeptInks(Message, frozen=True):
    inks: list[KeptInk]


class Learnt(AdminMethod[KeptInks], frozen=True):
    """How templates changed, oldest first, in several replies. Needs `more`.

    With `ink`, the learnt signatures that are in use come too.
    """

    user: str | None = None
    ink: bool = False


class Vouched(Message, frozen=True):
    user: str
    learnt: bool


class Vouch(AdminMethod[Vouched], frozen=True):
    """Confirms that a held attempt was its owner's. `learnt` is false if the template may not move so far."""

    attempt: str


class Undone(Message, frozen=True):
    attempts: list[str]


class Unlearn(AdminMethod[Undone], frozen=True):
    """Undoes, for good, all learning that meets every condition given. What it had replaced returns."""

    user: str | None = None
    since: float | None = None
    until: float | None = None
    attempts: list[str] | None = None


# The pad


class Sample(Message, frozen=True, omit_defaults=True, gc=False):
    t: float
    x: float
    y: float
    down: bool
    pressure: float | None = None
    azimuth: float | None = None
    altitude: float | None = None


class CaptureState(StrEnum):
    READY = auto()
    WRITING = auto()
    DONE = auto()
    RETRY = auto()
    TIMEOUT = auto()


class Captured(Message, frozen=True, omit_defaults=True):
    state: CaptureState
    reason: str | None = None
    ink: list[Sample] | None = None


class Capture(AdminMethod[Captured], frozen=True):
    """Streams one signature from the pad, for enrolment. Needs `more`.

    Replies `ready`, then `writing` with each run of samples (`t` counts from first ink), then `done`; or
    `retry` or `timeout` with a reason.
    """

    timeout: float | None = None

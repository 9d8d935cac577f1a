"""What the site remembers between commands, and the lock that lets one writer change it at a time."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from edgesig.bundle.pins import Pin
from edgesig.errors import EdgesigError
from edgesig.private import private_folder, remove_partials, write_private
from edgesig.protocol.admin import KioskStatus, Unlearn
from edgesig.site.grants import Grant, Grants

if TYPE_CHECKING:
    from filelock import BaseFileLock

OWN_FOLDER = ".site"  # hidden, since any other folder is a person's
REGISTER = f"{OWN_FOLDER}/register.json"
RESTORED = ".restored"  # left in a folder that came from a backup, until every door agrees with it
DAMAGED = f"{OWN_FOLDER}/register.damaged"
VERSION = 1
LOCK_SECONDS = 1800


class SiteBusy(EdgesigError):
    pass


class PersonRecord(msgspec.Struct, omit_defaults=True):
    """As last published."""

    enrolment: str | None = None
    signatures: list[str] = []  # digests of their files
    badges: tuple[str, ...] = ()
    former_badges: set[str] = set()
    replaced_badges: set[str] = set()  # those that gave way to another, as a lost one does
    former_names: set[str] = set()
    fault: str | None = None  # in their signatures
    faulty: str | None = None  # the enrolment that has it


class DoorRecord(msgspec.Struct, omit_defaults=True):
    host: str | None = None
    # What the door last confirmed.
    sequence: int = 0
    holds: dict[str, Grant] = {}
    stopgaps: set[str] = set()  # revoked there only until it takes a bundle without what they lost
    is_ahead: bool = False  # its bundle is later than any that this folder knows
    # What is owed to it.
    due: dict[str, Grant] | None = None
    unlearn: list[Unlearn] = []
    lacks_learnt: bool = False
    # The bundle last made for it.
    made: int = 0
    content: str | None = None
    # How it was last found.
    last_contact: float | None = None
    status: KioskStatus | None = None
    answered: bool = False
    fault: str | None = None

    @property
    def published(self) -> Grants:
        return self.holds if self.due is None else self.due


class OwedErasure(msgspec.Struct):
    """The name stays only until the last place is clean."""

    aliases: list[str]
    doors: set[str]
    hold: bool


class Readmission(msgspec.Struct):
    """A leaver's signatures count again only while their folder, and maybe their badges, stay within this."""

    signatures: set[str]
    badges: set[str] | None  # None: someone has said that it is the same person


class Register(msgspec.Struct):
    version: int = VERSION
    sequences: list[int] = []  # of every bundle made from this folder, rising
    people: dict[str, PersonRecord] = {}
    pins: dict[str, Pin] = {}
    leavers: set[str] = set()
    barred: dict[str, str] = {}  # a leaver's signature, as a digest, to their name; empty once erased
    readmitted: dict[str, Readmission] = {}  # until the next publication
    erased: set[str] = set()  # `name_digest`s
    erasures: dict[str, OwedErasure] = {}
    doors: dict[str, DoorRecord] = {}
    retired: set[str] = set()
    roster_has_doors: bool = False
    log_revisions: dict[str, int] = {}  # by key

    def next_sequence(self, now: float, *others: int) -> int:
        """Above all that are known, whatever the clock says. It only keeps copies of a folder apart."""
        self.sequences.append(max(int(now * 1000), max([0, *self.sequences[-1:], *others]) + 1))
        return self.sequences[-1]

    def was_erased(self, user: str) -> bool:
        return bool(self.erased) and name_digest(user) in self.erased


def name_digest(user: str) -> str:
    return hashlib.sha256(b"edgesig erased\0" + user.encode()).hexdigest()


def read_register(folder: Path) -> Register:
    """A damaged one is set aside, so that it holds up no withdrawal; `Access` then reports it."""
    path = folder / REGISTER
    try:
        content = path.read_bytes()
        if msgspec.json.decode(content, type=_Counts).version > VERSION:
            raise EdgesigError(f"{path}: written by a newer edgesig; upgrade this one")
        return msgspec.json.decode(content, type=Register)
    except FileNotFoundError:
        return Register()
    except (msgspec.DecodeError, UnicodeDecodeError):
        path.replace(folder / DAMAGED)
        return Register()


def log_revision(folder: Path, fingerprint: str) -> int:
    """Without decoding the rest."""
    with suppress(FileNotFoundError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode((folder / REGISTER).read_bytes(), type=_Counts).log_revisions.get(
            fingerprint, 0
        )
    return 0


def write_register(folder: Path, register: Register) -> None:
    path = private_folder(folder / OWN_FOLDER).parent / REGISTER
    remove_partials(path)
    write_private(path, msgspec.json.encode(register))


@contextmanager
def site_lock(folder: Path, seconds: float = LOCK_SECONDS) -> Iterator[None]:
    """Between processes and between threads. A thread that holds it may take it again."""
    from filelock import Timeout

    lock = _lock_of(folder)
    try:
        lock.acquire(seconds)
    except Timeout:
        raise SiteBusy(f"{folder}: another edgesig is still changing this site; try again later") from None
    try:
        yield
    finally:
        lock.release()


def _lock_of(folder: Path) -> "BaseFileLock":
    from filelock import FileLock  # brings asyncio, which an export of a plain folder need not wait for

    if not folder.is_dir():
        raise EdgesigError(f"{folder}: no such folder")
    return FileLock(private_folder(folder / OWN_FOLDER).resolve() / "lock", is_singleton=True)


class _Counts(msgspec.Struct):
    version: int
    log_revisions: dict[str, int] = {}

"""The register of release 0.2.0, which knew people only by their names."""

import hashlib
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from edgesig.bundle.pins import Pin
from edgesig.bundle.schedule import ALWAYS, Schedule
from edgesig.errors import EdgesigError
from edgesig.protocol.admin import KioskStatus


class OldGrant(Struct):
    badges: tuple[str, ...] = ()
    period: Schedule = ALWAYS
    enrolment: str | None = None  # empty in a bundle of release 0.1.0


class OldPerson(Struct):
    """As last published."""

    enrolment: str | None = None
    signatures: list[str] = []
    badges: tuple[str, ...] = ()
    former_badges: set[str] = set()
    replaced_badges: set[str] = set()
    former_names: set[str] = set()


class OldUndo(Struct):
    user: str | None = None
    since: float | None = None
    until: float | None = None
    attempts: tuple[str, ...] | None = None


class OldDoor(Struct):
    host: str | None = None
    sequence: int = 0
    holds: dict[str, OldGrant] = {}
    due: dict[str, OldGrant] | None = None  # published, but not yet delivered
    stopgaps: set[str] = set()  # revoked there only until its next bundle
    is_ahead: bool = False
    unlearn: list[OldUndo] = []
    made: int = 0  # the sequence of its last bundle
    last_contact: float | None = None
    status: KioskStatus | None = None
    answered: bool = False
    fault: str | None = None

    @property
    def published(self) -> dict[str, OldGrant]:
        return self.holds if self.due is None else self.due


class OldErasure(Struct):
    aliases: list[str]
    hold: bool


class OldReadmission(Struct):
    signatures: list[str]
    badges: tuple[str, ...] | None  # None: someone has said that it is the same person


class Register(Struct):
    version: Literal[1] = 1
    sequences: list[int] = []
    people: dict[str, OldPerson] = {}
    pins: dict[str, Pin] = {}
    leavers: set[str] = set()
    barred: dict[str, str] = {}  # the digest of a leaver's signature, to their name; empty once erased
    readmitted: dict[str, OldReadmission] = {}  # from the next publication
    erased: set[str] = set()  # each name's `erased_digest`
    erasures: dict[str, OldErasure] = {}  # those that are not finished
    doors: dict[str, OldDoor] = {}
    retired: set[str] = set()
    roster_has_doors: bool = False
    log_revisions: dict[str, int] = {}  # by key


def erased_digest(name: str) -> str:
    return hashlib.sha256(b"edgesig erased\0" + name.encode()).hexdigest()


def read_register(path: Path) -> Register:
    """Release 0.1.0 had none."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Register)
    except FileNotFoundError:
        return Register()
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise EdgesigError(
            f"{path}: it is damaged; restore a backup, or delete it and give PINs and finish erasures again"
        ) from None

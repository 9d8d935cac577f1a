"""The site as last seen, without asking any door."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edgesig.protocol.admin import KioskStatus
from edgesig.site.access import Access, read_access
from edgesig.site.doors import is_outdated
from edgesig.site.grants import Change, changes
from edgesig.site.owing import owed_to
from edgesig.site.register import REGISTER, DoorRecord, Register, read_register
from edgesig.site.results import Problem
from edgesig.site.roster import roster_path
from edgesig.site.signatures import read_folder

MAX_CLOCK_ERROR = 300  # seconds
OUTDATED = "outdated", "is behind, on an older edgesig: withdrawals reach it, but no new bundle; upgrade it"


@dataclass(frozen=True)
class DoorState:
    host: str | None
    listed: bool  # in site.toml
    last_contact: float | None
    status: KioskStatus | None  # at that contact
    answered: bool  # at the last try
    fault: str | None  # why that failed
    owed: list[str]
    owed_people: set[str]
    is_ahead: bool  # of this folder, which may be an older copy

    @property
    def outdated(self) -> bool:
        return self.status is not None and is_outdated(self.status)

    @property
    def clock_error(self) -> float | None:
        """Seconds ahead of the workstation's clock."""
        if self.status and self.status.time and self.last_contact:
            return self.status.time - self.last_contact
        return None

    def findings(self) -> Iterator[tuple[str, str]]:
        """Kinds and texts of what the site knows and the door does not."""
        if self.outdated:
            yield OUTDATED
        if self.is_ahead:
            yield "ahead", "has a later bundle than this folder made; is the folder an older backup?"
        if abs(error := self.clock_error or 0) > MAX_CLOCK_ERROR:
            way = "ahead of" if error > 0 else "behind"
            yield "clock", f"its clock is {abs(error) / 60:,.0f} minutes {way} this computer's"
        yield from (("owed", text) for text in self.owed)


@dataclass(frozen=True)
class Overview:
    access: Access
    doors: dict[str, DoorState]
    problems: list[Problem]
    changes: list[Change]  # in the folder, and not yet published


def overview(folder: Path, read_signatures: bool = False) -> Overview:
    """Without `read_signatures` it is quick, and knows signature files only as they were last published."""
    register = read_register(folder)
    if read_signatures:
        return overview_of(read_folder(folder, register)[0], register)
    access = read_access(folder, register)
    for name, known in register.people.items():
        if known.fault and name in access.people and not access.people[name].left:
            access.refuse(known.fault, name)
    return overview_of(access, register)


def overview_of(access: Access, register: Register) -> Overview:
    doors, unpublished, now = {}, [], time.time()
    for door in dict.fromkeys([*access.site.doors, *register.doors]):
        record = register.doors.get(door) or DoorRecord()
        doors[door] = _state(access, register, door, record)
        if access.is_readable:
            live = {
                n: g
                for n, g in record.published.items()
                if n not in access.leavers and not g.period.has_ended(now)
            }
            unpublished += [
                c for c in changes(door, live, access.grants(door, now)) if c.user not in register.erasures
            ]
    return Overview(access, doors, access.problems, unpublished)


def fingerprint(folder: Path) -> object:
    """Changes whenever `overview` may, apart from the passing of time."""
    paths = [folder, folder / REGISTER, roster_path(folder), *folder.glob("*.t[xo][tm]*")]
    return [(path.name, (facts := path.stat()).st_mtime_ns, facts.st_size) for path in paths if path.exists()]


def _state(access: Access, register: Register, door: str, record: DoorRecord) -> DoorState:
    owed = list(owed_to(door, register, access.leavers))
    return DoorState(
        access.site.doors.get(door, record.host),
        door in access.site.doors,
        record.last_contact,
        record.status,
        record.answered,
        record.fault,
        [f"{user}: {text}" if user else text for user, text in owed],
        {user for user, _ in owed if user},
        record.is_ahead,
    )

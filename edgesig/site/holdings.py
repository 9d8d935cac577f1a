"""Who a door or a bundle holds, and the bundles that `publish` keeps in the folder."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from edgesig.bundle.keys import SiteKey
from edgesig.bundle.reader import Bundle, BundleError, erase_users
from edgesig.errors import Code, EdgesigError
from edgesig.formats.folder_names import user_of_folder
from edgesig.protocol.admin import KioskStatus, People
from edgesig.protocol.client import Caller
from edgesig.site.dates import Period
from edgesig.site.doors import is_first_release
from edgesig.site.grants import Grant
from edgesig.site.likely import Spellings, did_you_mean
from edgesig.site.register import DoorRecord, PersonRecord, Register
from edgesig.site.settings import BUNDLES
from edgesig.site.signatures import ENROLMENT_PREFIX


def published_bundles(folder: Path) -> dict[str, Path]:
    return {user_of_folder(path.stem): path for path in sorted((folder / BUNDLES).glob("*.bundle"))}


def held_at(admin: Caller) -> dict[str, Grant]:
    return {
        each.user: _grant(each.badges, Period(each.valid_from, each.valid_until), each.enrolment, each.pin)
        for page in admin.follow(People())
        for each in page.people
    }


def check_is_meant(admin: Caller, status: KioskStatus, claim: str) -> None:
    """For a name or badge that the door's bundle lacks: raises if it may be a slip for one that it has."""
    if status.bundle is None:
        return
    likely = (
        []
        if is_first_release(status)
        else Spellings({n: g.badges for n, g in held_at(admin).items()}).likely(claim)
    )
    if likely or is_first_release(status):
        raise EdgesigError(
            f"nobody here has the name or badge '{claim}'{did_you_mean(likely) or '.'} "
            "If it is right, add --exact",
            Code.UNKNOWN_PERSON,
        )


def take_stock(folder: Path, register: Register, key: SiteKey | None) -> None:
    """A folder from before the register knows its doors, and whom they hold, only by their bundles."""
    for door, path in published_bundles(folder).items():
        record = register.doors.setdefault(door, DoorRecord())
        if record.made or key is None:
            continue
        with suppress(BundleError), Bundle(path, key) as bundle:
            holds = {
                p.name: _grant(
                    p.badges, Period(p.valid_from, p.valid_until), p.enrolment, p.pin.id if p.pin else None
                )
                for p in bundle.people()
            }
            record.made = bundle.sequence
            register.sequences = sorted({*register.sequences, bundle.sequence})
            if not record.sequence:
                record.sequence, record.holds = bundle.sequence, holds
            for name, grant in holds.items():
                register.people.setdefault(name, PersonRecord(badges=grant.badges))


def take_out(folder: Path, register: Register, key: SiteKey | None, users: Collection[str]) -> None:
    """Of the published bundles, since an offline door or a replaced kiosk gets one of those."""
    for door, path in published_bundles(folder).items():
        record = register.doors[door]
        try:
            if key is None:
                raise BundleError
            if not erase_users(path, key, users):
                continue
        except BundleError:
            path.unlink()  # `publish` makes it again
        record.content = None
    for record in register.doors.values():
        if record.due is not None:
            record.due = {name: grant for name, grant in record.due.items() if name not in users}


def _grant(badges: Iterable[str], period: Period, enrolment: str, pin: str | None) -> Grant:
    known = enrolment if enrolment.startswith(ENROLMENT_PREFIX) else ""
    return Grant(tuple(badges), period, known if enrolment else None, pin)

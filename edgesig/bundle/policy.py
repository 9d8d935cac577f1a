"""What a site tells one door: who may come in, with which credentials, when, and under which settings.

A policy names its parts by their digests: a grant for each person, their templates, and the recipe. A door
keeps the parts that it has, so a change sends only the policy and what is new. A bundle file is a policy with
all of its parts. Unknown fields are refused, since they may be restrictions from a later release.
"""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from edgesig.bundle.errors import BundleError
from edgesig.bundle.pins import Pin
from edgesig.bundle.schedule import ALWAYS, Schedule
from edgesig.errors import Code, EdgesigError
from edgesig.names import badge_name, user_name

ID_BYTES = 8  # a person's id is these, as 16 hexadecimal digits
DIGEST_BYTES = 24
GRANT_NAME_BYTES = ID_BYTES + DIGEST_BYTES

T = TypeVar("T")


class _Strict(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Grant(_Strict, frozen=True, gc=False):
    """What one door gives one person."""

    person: str  # their id
    name: str
    badges: tuple[str, ...] = ()  # as the roster spells them; compare them by `badge_name`
    schedule: Schedule = ALWAYS
    enrolment: str | None = None  # the id of their enrolled signatures; None for someone with only a PIN
    template: bytes | None = None  # the digest of a `TemplatePart`
    pin: Pin | None = None

    @property
    def numbers(self) -> set[str]:
        """What a reader may give for this person: their badges, and their name if it is all digits."""
        return {badge_name(each) for each in (*self.badges, *filter(str.isdigit, [self.name]))}

    def within(self, limit: "Grant") -> "Grant":
        """What is left of this grant if it may give no more than `limit` does."""
        badges = {badge_name(badge) for badge in limit.badges}
        signs = self.enrolment == limit.enrolment
        return replace(
            self,
            badges=tuple(badge for badge in self.badges if badge_name(badge) in badges),
            schedule=self.schedule & limit.schedule,
            enrolment=self.enrolment if signs else None,
            template=self.template if signs else None,
            pin=self.pin.within(limit.pin) if self.pin else None,
        )


class TemplatePart(_Strict, frozen=True):
    packed: bytes  # as `pack_template` gives it
    remarks: tuple[str, ...] = ()  # what enrolment dropped or advised; doors ignore them


class RecipePart(_Strict, frozen=True):
    json: str
    network: bytes = b""


class SiteSettings(_Strict, frozen=True):
    learning: bool = True
    log_days: float | None = None  # the door's own setting may be shorter
    hold_log: bool = False  # the log keeps an erased person's entries
    published: bool = False  # by a site that keeps track of its doors, not by a bare export
    language: str = "en"
    timezone: str | None = None  # an IANA name; it is set if any grant has hours
    holidays: tuple[date, ...] = ()  # on these days, a grant with hours opens nothing
    doors: tuple[str, ...] = ()  # all of the site's, so that a restored backup learns of one that it lacks


class DoorFiles(_Strict, frozen=True):
    """The text of a kiosk's edgesig.toml and door.toml. None leaves a file as it is."""

    settings: str | None = None
    wiring: str | None = None


class Policy(_Strict, frozen=True):
    door: str | None
    grants: bytes  # each grant's `grant_name`, joined
    recipe: bytes  # the digest of a `RecipePart`
    settings: SiteSettings = SiteSettings()
    files: DoorFiles = DoorFiles()
    readmitted: tuple[str, ...] = ()  # the ids of tombstones that the site has lifted
    builder: str = ""  # stands for the recipe and code that built the templates, so that they can be reused

    @property
    def rules_digest(self) -> str:
        """Of the recipe and the settings, so that a copy of a site can tell whether a door has its rules."""
        return digest_of(msgspec.msgpack.encode([self.recipe, replace(self.settings, doors=())])).hex()


@dataclass(frozen=True)
class Part:
    digest: bytes
    content: bytes

    @classmethod
    def of(cls, value: Grant | TemplatePart | RecipePart) -> "Part":
        content = msgspec.msgpack.encode(value)
        return cls(digest_of(content), content)


def digest_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:DIGEST_BYTES]


def grant_name(person: str, digest: bytes) -> bytes:
    return bytes.fromhex(person) + digest


def grant_names(grants: bytes) -> list[bytes]:
    """Splits `Policy.grants`."""
    return [grants[start : start + GRANT_NAME_BYTES] for start in range(0, len(grants), GRANT_NAME_BYTES)]


def person_of(name: bytes) -> str:
    return name[:ID_BYTES].hex()


def named_grants(grants: bytes) -> Iterator[tuple[str, bytes]]:
    """The id of each person in `Policy.grants`, with the digest of their grant."""
    for start in range(0, len(grants), GRANT_NAME_BYTES):
        name = grants[start : start + GRANT_NAME_BYTES]
        yield person_of(name), name[ID_BYTES:]


def decoded(content: bytes, kind: type[T]) -> T:
    """Reads what a site has signed, so whatever does not fit `kind` comes from a later release."""
    try:
        return msgspec.msgpack.decode(content, type=kind)
    except msgspec.DecodeError as error:
        raise BundleError(
            f"the bundle needs a newer edgesig, as this one does not understand it: {error}",
            Code.BUNDLE_TOO_NEW,
        ) from None


def grant_in(content: bytes, person: str) -> Grant:
    grant = decoded(content, Grant)
    if grant.person != person:
        raise BundleError("the bundle names a grant under another person's id", Code.BUNDLE_DAMAGED)
    return grant


def find_grant(claim: str, grants: Iterable[Grant]) -> Grant | None:
    """Whom a name, id or badge stands for. One that two people share stands for nobody.

    An exact id, name or badge comes before the other spellings of a badge.
    """
    try:
        text, number = user_name(claim), badge_name(claim)
    except EdgesigError:
        return None
    found = [grant for grant in grants if text in (grant.person, grant.name) or number in grant.numbers]
    found = (
        [grant for grant in found if text == grant.person]
        or [grant for grant in found if text == grant.name]
        or [grant for grant in found if text in grant.badges]
        or found
    )
    return found[0] if len(found) == 1 else None

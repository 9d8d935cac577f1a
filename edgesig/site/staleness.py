"""Keeps an outdated copy of a site, such as a restored backup, from giving back what was withdrawn since."""

from collections.abc import Callable, Iterator, Mapping

from edgesig.bundle.pins import Pin
from edgesig.bundle.policy import Grant
from edgesig.bundle.schedule import Schedule
from edgesig.protocol import admin
from edgesig.site.changes import grant_changes
from edgesig.site.database import Site
from edgesig.site.link import DoorLink
from edgesig.site.policies import Policies
from edgesig.site.results import Change, Problem

IF_RIGHT = "if the changes listed are right, use `publish --accept`"
OLDER = Problem(
    "this folder is older than what the doors have, or is a second copy, so only revocations were passed on; "
    "use the newest copy",
    hint=IF_RIGHT,
    needs_accept=True,
)
UNCONFIRMED = Problem(
    "a new kiosk cannot tell whether this folder is the newest copy, and no door that could has answered; "
    "revoke whoever has left",
    hint=IF_RIGHT,
    needs_accept=True,
)


def why_stale(
    site: Site, reached: Mapping[str, DoorLink], policies: Callable[[], Policies], accept: bool
) -> tuple[dict[str, Problem], list[Change]]:
    """The doors that must get no policy, and what one would change there. With `accept` there are none."""
    with site.reading():
        doors, is_restored = site.doors.each(), site.state.is_restored
    unheard = [door for door in doors if door.name not in reached and (door.sequence or door.is_ahead)]
    blank = [name for name, link in reached.items() if link.status and link.status.bundle is None]
    is_older = any(door.is_ahead for door in doors)
    held_back = dict.fromkeys(reached, OLDER) if is_older else {}
    if not is_older and (unheard or is_restored):
        held_back = dict.fromkeys(blank, UNCONFIRMED)
    if held_back and not accept:
        changes = [each for name in held_back for each in _changes(site, reached[name], policies())]
        if changes or (is_older and unheard):
            return held_back, changes
    with site.transaction():  # the doors give just what this folder does, or the user has vouched for it
        for door in site.doors.each():
            if door.is_ahead and door.status and door.status.bundle:
                site.update_door(door.name, is_ahead=False, sequence=door.status.bundle.sequence)
                site.audit([door.name], "accept_copy", outcome="done")
        if is_restored and (accept or not unheard):
            site.update_state(is_restored=False)
    return {}, []


def _changes(site: Site, link: DoorLink, policies: Policies) -> Iterator[Change]:
    held = {person.id: _grant(person) for person in link.held_grants()}
    with site.reading():
        held = {person: grant for person, own in held.items() if (grant := site.tombstones.remainder(own))}
        policy, settings = policies.of(link.name), site.state.settings
        wanted = {grant.person: grant for grant in policies.grants_of(policy)}
        is_locked_down = bool(site.tombstones.lockdowns(link.name))
    for person in {**held, **wanted}:
        old = held.get(person)
        if person in wanted or not (old and old.schedule.has_ended(policies.now)):
            yield from grant_changes(link.name, old, wanted.get(person), settings.zone)
    bundle = link.status.bundle if link.status else None
    if bundle and bundle.security != (settings.security or "balanced"):
        yield Change(link.name, None, f"security is no longer {bundle.security}", True, False)
    elif bundle and bundle.rules != policy.rules_digest:
        yield Change(link.name, None, "takes this folder's holidays, method and other settings", True, False)
    if is_locked_down and link.status and not link.status.lockdown:
        yield Change(link.name, None, "is locked down again, as it was in this copy", False, True)


def _grant(held: admin.Person) -> Grant:
    hours = None if held.hours is None else tuple((first, last) for first, last in held.hours)
    pin = Pin(bytes.fromhex(held.pin), 0, b"", held.pin_until) if held.pin else None
    schedule = Schedule(held.valid_from, held.valid_until, hours)
    return Grant(held.id, held.user, tuple(held.badges), schedule, held.enrolment or None, pin=pin)

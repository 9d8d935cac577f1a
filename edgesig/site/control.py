"""Acts on doors from afar: opens one, locks them down, and acknowledges their alarms."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from time import monotonic

from edgesig.errors import EdgesigError
from edgesig.names import door_name
from edgesig.protocol.admin import Lockdown, LockedDown, Open, PrepareOpening, Status
from edgesig.protocol.tombstones import Withdrawn
from edgesig.site import alarms
from edgesig.site.database import StorageError
from edgesig.site.doors import NO_DOORS, Doors, chosen_doors
from edgesig.site.keys import site_key
from edgesig.site.log.store import CollectedLog
from edgesig.site.model import Alarm
from edgesig.site.opening import open_site
from edgesig.site.operations import changing, refresh, require_doors, sync_doors
from edgesig.site.results import Problem, SiteReport
from edgesig.site.settings import read_settings
from edgesig.site.sync import Sync
from edgesig.site.withdrawing import lift, withdraw

OPEN_WITHIN_SECONDS = 15  # of asking; by then whoever waited at the door may have gone
MAX_REASON = 300
NO_REASON = "no reason given"


def open_door(folder: Path | None, door: str, reason: str, reach: Doors = NO_DOORS) -> None:
    """Releases the lock once. Without `folder`, `reach` has the one kiosk. Nothing is tried again later."""
    deadline, door = monotonic() + OPEN_WITHIN_SECONDS, door_name(door)
    if folder:
        with open_site(folder) as site, site.reading():
            hosts = {each.name: each.host for each in site.doors.each() if each.host}
            if site.tombstones.lockdowns(door):  # the door itself may not have heard yet
                raise EdgesigError(f"{door}: it is locked down")
        reach = replace(reach, hosts={door: hosts[chosen_doors(folder, [door], hosts)[0]]})
    (name,) = reach.hosts
    try:
        with reach.connect(name, OPEN_WITHIN_SECONDS) as admin:
            bundle = admin.ask(Status()).bundle
            if bundle is None or bundle.door not in (None, door):
                raise EdgesigError(f"that kiosk serves {bundle.door if bundle else 'no door'}")
            ticket = admin.ask(PrepareOpening()).ticket
            if monotonic() > deadline:
                raise EdgesigError("it took too long to reach; if someone is still waiting, ask again")
            admin.ask(Open(ticket, reason))
    except EdgesigError as error:
        raise EdgesigError(f"{door}: no opening was confirmed: {error}", error.code) from None


def lock_down_at(doors: Doors, reason: str | None, is_lift: bool = False) -> SiteReport[LockedDown]:
    """At kiosks alone."""
    return doors.ask(lambda admin, _: admin.ask(Lockdown(is_lift, reason)))


def lock_down(
    folder: Path, key_path: Path, doors: Collection[str], reason: str | None, reach: Doors = NO_DOORS
) -> SiteReport[LockedDown]:
    """These doors, or all. One that is not reached is locked down at its next contact."""
    try:
        with open_site(folder) as site:
            with changing(site) as reading:
                require_doors(site, reading)
                names = chosen_doors(folder, doors, site.doors)
                for name in names:  # also one that is locked down, since a later copy may have lifted that
                    withdraw(site, Withdrawn.LOCKDOWN, name, None)
                site.audit(names, "lockdown", reason=reason)
            sync = sync_doors(site, key_path, reading, reach)
    except StorageError as error:
        # The doors keep the tombstone, and the site gets it from them once it can write again.
        hosts = read_settings(folder).doors
        chosen = {name: hosts[name] for name in chosen_doors(folder, doors, hosts)}
        report = lock_down_at(replace(reach, hosts=chosen), reason)
        report.problems.append(Problem(f"{error}, so only the doors were told"))
        return report
    return _outcome(sync, names, locked_down=True)


def lift_lockdown(
    folder: Path, key_path: Path, doors: Collection[str], reason: str | None, reach: Doors = NO_DOORS
) -> SiteReport[LockedDown]:
    """It gives access back, so it needs KEY."""
    with open_site(folder) as site:
        require_doors(site, reading := refresh(site))
        with site.reading():
            names = chosen_doors(folder, doors, site.doors)
        if sync_doors(site, key_path, reading, reach).key is None:  # a door may know of another lockdown
            raise EdgesigError(f"{key_path}: not the site's key, without which no lockdown is lifted")
        with site.transaction():
            for name in names:
                if lockdowns := site.tombstones.lockdowns(name):
                    lift(site, lockdowns)
                    site.audit([name], "lift_lockdown", reason=reason)
        return _outcome(sync_doors(site, key_path, reading, reach), names, locked_down=False)


def acknowledge_alarms(
    folder: Path, key_path: Path, doors: Collection[str], is_meant: Callable[[Alarm], bool] = lambda _: True
) -> list[str]:
    """Gives their titles. It asks no door, so that it takes no alarm that nobody could have seen."""
    with open_site(folder) as site:
        with site.transaction():
            named = doors and chosen_doors(folder, doors, {*site.doors, *site.state.retired})
            waiting = (each for each in site.alarms.each() if not each.is_acknowledged)
            chosen = [each for each in waiting if is_meant(each) and (not named or each.door in named)]
            for alarm in chosen:
                alarms.acknowledge(site, alarm)
            titles = [alarms.title(alarm, site.people) for alarm in chosen]
        if key := site_key(site, key_path):
            CollectedLog(site, key).take_journal()
        return titles


def plain_reason(typed: str | None) -> str | None:
    """It is cut and never refused, since a lockdown must not fail for its reason."""
    return " ".join((typed or "").encode(errors="replace").decode().split())[:MAX_REASON] or None


def _outcome(sync: Sync, doors: list[str], locked_down: bool) -> SiteReport[LockedDown]:
    """Goes by what each door now says of itself. The other doors do not count."""
    report = SiteReport[LockedDown](problems=sync.report.problems)
    for door in doors:
        status = sync.statuses.get(door)
        if door not in sync.report.faults and status and status.lockdown == locked_down:
            report.answers[door] = LockedDown(locked_down)
        else:
            report.fail(
                door, sync.report.faults.get(door) or sync.setbacks.get(door) or "it has not confirmed"
            )
    return report

"""Takes a door out of the site."""

import time
from pathlib import Path

from msgspec.structs import replace

from edgesig.bundle.writer import bundle_chunks
from edgesig.errors import EdgesigError
from edgesig.site import access_history, alarms
from edgesig.site.database import Site
from edgesig.site.doors import NO_DOORS, Doors, chosen_doors
from edgesig.site.link import DoorLink, issue_sequence
from edgesig.site.opening import open_site
from edgesig.site.operations import refresh, syncing
from edgesig.site.policies import Policies
from edgesig.site.results import SiteReport
from edgesig.site.settings import set_door
from edgesig.site.templates import Parts


def retire_door(
    folder: Path, key_path: Path, door: str, gone: bool = False, reach: Doors = NO_DOORS
) -> SiteReport[None]:
    """Empties the door and forgets it; its log and receipt keys stay. With `gone`, it need not answer."""
    with open_site(folder) as site:
        reading = refresh(site)
        with syncing(site, key_path, reading, reach) as sync:
            (door,) = chosen_doors(folder, [door], site.doors)
            sync.run()
            report = sync.report
            report.answers = sync.each(_empty, {door} - report.faults.keys())
        if not (report.answers or gone):
            report.fail(door, "so it stays; if the kiosk is dead or wiped, add --gone")
            report.faults = {door: report.faults[door]}
            return report
        if door in (reading.rules.settings or site.state.settings).refuse_pins:
            report.note(f"{door}: refused PINs; if another door takes its place, list that under refuse_pins")
        set_door(folder, door, None)
        with site.transaction():
            forget_door(site, door, "emptied" if report.answers else "not emptied")
            if not report.answers:
                note_unemptied(site, door)
        if not report.answers:
            report.note(f"{door}: was not emptied; wipe its card, or it admits whom it held")
        report.faults = {}
        return report


def note_unemptied(site: Site, door: str) -> None:
    site.update_state(unemptied=tuple(sorted({*site.state.unemptied, door})))


def note_out_of_use(folder: Path, door: str) -> None:
    """Someone has seen that the door's former kiosk is wiped, or off for good."""
    with open_site(folder) as site, site.transaction():
        site.update_state(unemptied=tuple(each for each in site.state.unemptied if each != door))
        site.audit([door], "retire", reason="its former kiosk is out of use", outcome="done")


def forget_door(site: Site, door: str, reason: str) -> None:
    site.audit([door], "retire", reason=reason, outcome="done")
    site.doors.remove(door)
    site.acknowledged.remove(door)
    alarms.end_alarms_at(site, door)
    access_history.record(site, door, [], dropped=None)
    site.update_state(retired=tuple(sorted({*site.state.retired, door})))
    for person in site.people.each():  # a new door of that name must be granted anew
        doors = {name: schedule for name, schedule in person.granted.doors.items() if name != door}
        site.people.put(person.id, replace(person, granted=replace(person.granted, doors=doors)))


def _empty(link: DoorLink) -> None:
    site, status = link.site, link.status
    if status is None or status.bundle is None or status.bundle.door not in (None, link.name):
        return
    link.admin.narrow([])
    with site.transaction():
        policy = replace(Policies(site, time.time()).of(link.name), grants=b"")
        sequence = issue_sequence(site, [link.name], status.sequence)
    if link.key is None or not policy.recipe:
        raise EdgesigError(
            "it admits nobody now, but drops its templates only after a `publish` with the site's key"
        )
    link.admin.install(
        bundle_chunks(link.key, policy, sequence, [Parts(site, link.key).get(policy.recipe)]), "its policy"
    )

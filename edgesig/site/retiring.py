"""Takes a door out of the site."""

import time
from pathlib import Path

from edgesig.bundle.writer import write_bundle
from edgesig.errors import EdgesigError
from edgesig.names import door_name
from edgesig.private import private_folder
from edgesig.site.contact import Contact, contact_with
from edgesig.site.doors import NO_DOORS, Doors, is_outdated
from edgesig.site.export.bundles import settings_of
from edgesig.site.likely import closest, did_you_mean
from edgesig.site.publishing import recipe_of
from edgesig.site.results import Report
from edgesig.site.settings import set_door
from edgesig.site.visits import Visit


def retire_door(
    folder: Path, key_path: Path, door: str, gone: bool = False, reach: Doors = NO_DOORS
) -> Report[None]:
    """Empties the door and forgets it; its log and receipt keys stay. With `gone`, it need not answer."""
    with contact_with(folder, key_path, reach) as contact:
        door, report = door_name(door), contact.report
        if door not in contact.register.doors:
            near = closest(door, contact.register.doors)
            raise EdgesigError(f"{folder}: there is no door '{door}'{did_you_mean([near] if near else [])}")
        contact.withdraw()
        contact.share()
        report.answers = contact.each(lambda visit: _empty(contact, visit), [door])
        if report.answers or gone:
            contact.collect()
            if door in contact.site.doors:
                set_door(folder, door, None)
            contact.forget_door(door)
            if not report.answers:
                report.note(f"{door}: was not emptied; wipe its card, or it admits whom it held")
        else:
            report.fail(door, "so it stays; if the kiosk is dead or wiped, add --gone")
    report.faults = {} if report.answers or gone else {door: report.faults[door]}
    return report


def _empty(contact: Contact, visit: Visit) -> None:
    if visit.status.bundle is None:
        return
    if is_outdated(visit.status):
        contact.plug(visit, {})
        contact.report.note(
            f"{visit.door}: admits nobody, but is too old to drop its templates; wipe its card"
        )
        return
    if contact.key is None:
        raise EdgesigError(f"{contact.key_path}: not the site's key")
    site, record = contact.site, visit.record
    record.made = contact.register.next_sequence(time.time(), visit.status.highest_sequence)
    record.due, record.content = {}, None
    private_folder(site.bundle_of(visit.door).parent)
    settings = settings_of(site, published=True)
    write_bundle(
        site.bundle_of(visit.door), contact.key, recipe_of(site), [], record.made, visit.door, settings
    )
    contact.deliver(visit)

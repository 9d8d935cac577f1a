"""`edgesig status`."""

import math
from collections.abc import Iterator

import click
import msgspec

from edgesig.cli.admin import Target, as_text, conclude, describe_bundle, failures, on_doors, say, say_by_door
from edgesig.errors import EdgesigError
from edgesig.protocol.admin import KioskStatus
from edgesig.site.dates import local_time
from edgesig.site.status import ACKNOWLEDGE, DoorStatus, kiosks_status, site_status

LABELS = {"owed": "WAITING"}  # where the kind that --json gives is no plain word


def show_kiosk(status: KioskStatus) -> Iterator[str]:
    pen = status.pen
    yield f"daemon:  edgesig {status.version}, {'OUT OF ORDER' if status.problems else 'ready'}"
    if status.lockdown:
        yield "LOCKDOWN: it admits nobody until `edgesig lockdown --lift`"
    if status.fingerprint and status.owner is None:
        yield f"fingerprint: {status.fingerprint}"
    yield from (f"problem: {problem}" for problem in status.problems)
    yield from (f"warning: {warning.text}" for warning in status.warnings)
    yield f"bundle:  {describe_bundle(status.bundle) if status.bundle else 'none'}"
    details = [pen.name or "missing", *pen.channels, *(["in use"] if pen.busy else [])]
    yield f"pen:     {pen.spec} ({', '.join(details)})"
    if status.slowed:
        yield "slowed:  many attempts have failed lately, so each waits for a pause"
    if status.unknown_claims:
        yield f"unknown: {status.unknown_claims} names or badges that this door lacks, in the last day"
    for lock in status.locks:
        length = "until unlocked" if lock.final else f"for {math.ceil(lock.seconds)} s"
        yield f"locked:  {lock.user} {length} ({lock.failures} failures)"
    yield from (f"revoked: {user}" for user in status.revoked)
    if status.erased:
        yield f"erased:  {status.erased}"


def show(door: DoorStatus) -> Iterator[str]:
    if door.status:
        yield from show_kiosk(door.status)
    else:
        yield f"DOWN:    last seen {local_time(door.last_contact) if door.last_contact else 'never'}"
    yield from (f"ALARM:   {text}" for text in door.alarms)
    if door.old:
        yield f"OLD:     {door.old}"
    yield from (
        f"BEHIND:  {user} has left, but this door admitted them until now" for user in door.not_revoked
    )
    yield from (f"{LABELS.get(kind, kind.upper()) + ':':8} {text}" for kind, text in door.findings)


def as_data(door: DoorStatus) -> dict[str, object]:
    findings = [{"kind": kind, "text": text} for kind, text in door.findings]
    return {
        **msgspec.to_builtins(door.status),
        "old": door.old,
        "not_revoked": door.not_revoked,
        "findings": findings,
        "open_alarms": door.alarms,
    }


@click.command()
@on_doors
def command(target: Target, as_json: bool) -> None:
    """Show each door's alarms, problems, bundle, pen and locks; with --site, also what is pending.

    Exits with 3 while a door is offline or out of order, or has an open alarm.
    """
    folder = target.folder
    outcome = site_status(folder, target.key_path, target.doors) if folder else kiosks_status(target.doors)
    doors = outcome.answers
    if target.doors.is_here:
        for door in doors.values():
            say([as_text(door.status)] if as_json else show(door))
    elif as_json:
        kiosks = {door: as_data(each) for door, each in doors.items() if each.status}
        owed = {
            door: [text for kind, text in each.findings if kind == "owed"] for door, each in doors.items()
        }
        say([as_text({"kiosks": kiosks, "owed": {d: o for d, o in owed.items() if o}, **failures(outcome)})])
    else:
        say_by_door((door, line) for door, each in doors.items() for line in show(each))
    conclude(outcome)
    if troubled := [name for name, door in doors.items() if door.needs_attention]:
        where = "this door" if target.doors.is_here else ", ".join(troubled)
        advice = f"; {ACKNOWLEDGE}" if folder and any(door.alarms for door in doors.values()) else ""
        raise EdgesigError(f"there is trouble at {where}{advice}")

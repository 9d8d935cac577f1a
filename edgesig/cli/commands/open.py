"""`edgesig open`."""

import sys

import click

from edgesig.cli.admin import Target, as_text, on_doors, reason_option, say


@click.command()
@click.argument("door")
@reason_option
@on_doors
def command(target: Target, as_json: bool, door: str, reason: str | None) -> None:
    """Release DOOR's lock once. The log keeps your login and the reason.

    A request that cannot be carried out at once is dropped. A two-person door, a door behind an access panel
    and a door in lockdown refuse it.
    """
    from edgesig.site.control import NO_REASON, open_door, plain_reason

    if len(target.doors.hosts) > (0 if target.folder else 1):
        raise click.UsageError("give --site, or one --kiosk")
    if reason is None and sys.stdin.isatty():
        reason = click.prompt("Reason", err=True)
    open_door(target.folder, door, plain_reason(reason) or NO_REASON, target.doors)
    say([as_text({"opened": door}) if as_json else f"{door}: the lock is released"])

"""`edgesig lockdown`."""

import click

from edgesig.cli.admin import FINISHED_LATER, Target, on_doors, reason_option, report
from edgesig.protocol.admin import LockedDown


def show(door: LockedDown) -> list[str]:
    return ["locked down; it admits nobody" if door.locked_down else "not locked down"]


@click.command()
@click.argument("doors", metavar="[DOOR]...", nargs=-1)
@click.option("--lift", is_flag=True, help="End the lockdown.")
@reason_option
@on_doors
def command(target: Target, as_json: bool, doors: tuple[str, ...], lift: bool, reason: str | None) -> None:
    """Refuse everyone at every door, or at each DOOR, until it is lifted. Exits are not affected.

    A door that cannot be reached is named, and is told at its next contact with the site.
    """
    from edgesig.site.control import lift_lockdown, lock_down, lock_down_at, plain_reason

    reason = plain_reason(reason)
    if target.folder and target.doors.hosts:
        raise click.UsageError("give --site or --kiosk, not both")
    if target.folder:
        act = lift_lockdown if lift else lock_down
        report(
            act(target.folder, target.key_path, doors, reason, target.doors), show, as_json, FINISHED_LATER
        )
    elif doors:
        raise click.UsageError("doors have names only with --site; without it, name kiosks with --kiosk")
    else:
        outcome = lock_down_at(target.doors, reason, lift)
        if lift:
            outcome.note("if the site knows of this lockdown, lift it with --site too, or it comes back")
        report(outcome, show, as_json)

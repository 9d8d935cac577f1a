"""`edgesig unlock`."""

import click

from edgesig.cli.admin import Target, on_doors, report
from edgesig.protocol.admin import Unlock, Unlocked


def show(result: Unlocked) -> list[str]:
    return [f"unlocked {user}" for user in result.cleared] or ["there were no failures to clear"]


@click.command()
@click.argument("user", required=False)
@on_doors
def command(target: Target, as_json: bool, user: str | None) -> None:
    """Clear USER's failures and lock. Without USER, clear everyone's, and the slow-down."""
    from edgesig.site.operations import unlock

    if target.folder:
        report(unlock(target.folder, target.key_path, user, target.doors), show, as_json)
    else:
        report(target.doors.ask(lambda admin, _: admin.ask(Unlock(user))), show, as_json)

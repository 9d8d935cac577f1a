"""`edgesig recover`."""

import click

from edgesig.cli.admin import Target, on_doors, report
from edgesig.protocol.admin import Recover, Recovered


def show(result: Recovered) -> list[str]:
    if not result.replaced:
        return ["the state is sound; nothing was changed"]
    return ["recovered: locks, replay history and the log start afresh; everyone who was revoked still is"]


@click.command()
@on_doors
def command(target: Target, as_json: bool) -> None:
    """Replace the running daemon's state if it is damaged, and readmit nobody who is revoked."""
    from edgesig.site.operations import recover

    if target.folder:
        report(recover(target.folder, target.key_path, target.doors), show, as_json)
    else:
        report(target.doors.ask(lambda admin, _: admin.ask(Recover())), show, as_json)

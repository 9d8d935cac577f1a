"""`edgesig recover`."""

import click

from edgesig.cli.admin import administers
from edgesig.protocol.client import Caller
from edgesig.protocol.varlink import Parameters


def show(result: Parameters) -> list[str]:
    if not result["replaced"]:
        return ["the state is sound; nothing was changed"]
    return ["recovered: locks, replay history and the log start afresh; everyone who was revoked still is"]


@click.command()
@administers(show)
def command(admin: Caller) -> Parameters:
    """Replace the running daemon's state if it is damaged, and readmit nobody who is revoked."""
    return admin.call("Recover")

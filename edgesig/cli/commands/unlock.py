"""`edgesig unlock`."""

import click

from edgesig.cli.admin import administers
from edgesig.protocol.client import Caller
from edgesig.protocol.varlink import Parameters


def show(result: Parameters) -> list[str]:
    return [f"unlocked {user}" for user in result["cleared"]] or ["there were no failures to clear"]


@click.command()
@click.argument("user", required=False)
@administers(show)
def command(admin: Caller, user: str | None) -> Parameters:
    """Clear USER's failures and lock. Without USER, clear everyone's, and the slow-down."""
    return admin.call("Unlock", user=user)

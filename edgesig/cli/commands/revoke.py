"""`edgesig revoke`."""

from collections.abc import Iterator

import click

from edgesig.cli.admin import administers
from edgesig.daemon.client import Client
from edgesig.daemon.varlink import Parameters

OUTCOMES = {  # by revoked and changed
    (True, True): "is revoked",
    (True, False): "was revoked already",
    (False, True): "is no longer revoked",
    (False, False): "was not revoked",
}


def show(result: Parameters) -> Iterator[str]:
    note = "" if result["enrolled"] else " (nobody of that name or badge is in this door's bundle)"
    yield f"{result['user']} {OUTCOMES[result['revoked'], result['changed']]}{note}"


@click.command()
@click.argument("user")
@click.option("--lift", is_flag=True, help="Admit them again.")
@administers(show)
def command(admin: Client, user: str, lift: bool) -> Parameters:
    """Shut USER, a name or a badge, out: at once, and whatever bundle comes later."""
    return admin.call("Revoke", user=user, lift=lift)

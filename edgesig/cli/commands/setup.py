"""`edgesig setup`"""

from pathlib import Path
from typing import Any

import click

from edgesig.cli.commands.install import show as show_installed
from edgesig.cli.output import printable

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option("--pen", metavar="PEN", help="The pen, if not the one in the settings (at first: auto).")
@click.option(
    "--controller",
    "controllers",
    metavar="ACCOUNT",
    multiple=True,
    help="An account that may ask for verdicts.",
)
@click.option(
    "--login",
    "logins",
    metavar="ACCOUNT",
    multiple=True,
    help="An ssh login through which a workstation may administer this kiosk, and read its pad.",
)
@click.option("--terminal", is_flag=True, help="Also serve the page for signing at a counter.")
@click.option(
    "--disown", is_flag=True, help="Drop the site's key. Nobody is let in until a site adopts the kiosk."
)
@click.option("--key", type=FILE, help="The kiosk key (KEY.kiosk) to serve with from now on. Needs --bundle.")
@click.option("--bundle", type=FILE, help="A bundle to put in service.")
@click.option("--from-package", is_flag=True, hidden=True)
def command(**options: Any) -> None:
    """Make this machine a kiosk, or change one, and start its services.

    Run it as root, any number of times: it keeps whatever you do not name, and takes back a change that
    fails. Installing the Debian package runs it for you.
    """
    from edgesig.host.setup import Changes, set_up

    changes = Changes(**options)
    if changes.key and not changes.bundle:
        raise click.UsageError("--key needs --bundle: a new key does not open the bundle in service")
    if changes.disown and changes.bundle:
        raise click.UsageError("--disown leaves no key to open a bundle with; to change the key, use --key")
    outcome = set_up(changes, click.echo)

    if not (status := outcome.status):
        click.echo(
            "edgesig is set up, but not running. Once it is, see its fingerprint with: sudo edgesig doctor"
        )
        return
    if outcome.installed:
        for line in show_installed(outcome.installed):
            click.echo(printable(line))
    click.echo(
        f"edgesig {status.version} is running, and starts at every boot. To check it: sudo edgesig doctor"
    )
    for account in changes.controllers:
        click.echo(f"{printable(account)} may ask for verdicts from their next login.")
    if changes.terminal:
        click.echo("For the counter's addresses: sudo edgesig terminal --addresses")
    if not status.owner:
        click.echo(
            "\nThis kiosk has no owner yet. On the workstation, run: edgesig adopt DOOR LOGIN@HOST DIR"
        )
        click.echo(f"Its fingerprint is {status.fingerprint}")

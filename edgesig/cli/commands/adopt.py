"""`edgesig adopt`."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import click

from edgesig.cli.admin import with_hints
from edgesig.cli.commands.publish import show_publication
from edgesig.cli.keys import key_option
from edgesig.cli.output import tell
from edgesig.cli.passphrases import new_passphrase, passphrase_of
from edgesig.cli.sealed import unsealed


@click.command()
@click.argument("name")
@click.argument("host")
@click.argument("site", metavar="DIR", type=Path)
@click.option("--fingerprint", help="As `sudo edgesig status` shows it on the kiosk.  [default: ask]")
@click.option("--new-key", is_flag=True, help="Move the site to the key given by --key, made if need be.")
@key_option
@with_hints()
def command(name: str, host: str, site: Path, fingerprint: str | None, new_key: bool, key_path: Path) -> None:
    """Add a kiosk to a site, or replace a dead door.

    The kiosk at HOST becomes the door NAME, and gets its key, settings, wiring and people. A new site's
    folder DIR and key are created.

    \b
    From a workstation:  edgesig adopt front pi@front.local people
    A shop with one box: sudo edgesig adopt shop local shop.sealed

    A DIR that ends in .sealed is one file under a passphrase, which is asked for, or read as a line of
    standard input. Every command takes it in place of a folder.
    """
    from edgesig.site.recovery.adoption import adopt, checked_fingerprint, own_fingerprint

    fingerprint = checked_fingerprint(
        fingerprint or own_fingerprint(host) or click.prompt("The fingerprint that the kiosk shows", err=True)
    )
    with _opened(site, key_path) as (folder, key_path):
        may_ask = sys.stdin.isatty()
        report = adopt(folder, key_path, name, host, fingerprint, tell, new_key=new_key, may_ask=may_ask)
        show_publication(report)


def _opened(site: Path, key_path: Path) -> AbstractContextManager[tuple[Path, Path]]:
    from edgesig.site.recovery import sealing

    if not sealing.is_sealed(site):
        return nullcontext((site, key_path))
    if site.exists():
        return unsealed(site, passphrase_of(site), sealing.opened)
    return unsealed(site, new_passphrase(site), sealing.created)

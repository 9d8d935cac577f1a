"""`edgesig console`."""

import signal
import sys
from pathlib import Path

import click

from edgesig.cli.keys import key_option


@click.command()
@click.argument("folder", metavar="DIR", required=False, type=click.Path(path_type=Path, readable=False))
@key_option
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="On 127.0.0.1.  [default: 0, any free one]"
)
@click.option("--demo", is_flag=True, help="Instead of DIR, a generated site that is gone afterwards.")
def command(folder: Path | None, key_path: Path, port: int, demo: bool) -> None:
    """Serve the reception desk's page for the site DIR, which may be empty or new.

    It prints the address to open, whose secret is new at each start, and runs until Ctrl-C. While it runs,
    it collects the doors' logs and retries those that are offline.
    """
    from edgesig.web.console.app import serve

    def announce(address: str) -> None:
        click.echo(address)
        click.echo("Open that address in a browser on this computer. Ctrl-C stops the console.", err=True)
        if (
            demo and sys.stdout.isatty()
        ):  # a real site's secret stays off command lines, which others can read
            click.launch(address)

    if demo == (folder is not None):
        raise click.UsageError("give DIR, or --demo")
    if folder is not None:
        serve(folder, key_path, port, announce)
        return
    from edgesig.web.console.demo import demo_site

    click.echo("Generating a clinic with three doors and two months of history…", err=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its daemons are stopped too
    with demo_site() as site:
        serve(site.folder, site.key_path, port, announce)

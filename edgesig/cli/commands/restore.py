"""`edgesig restore`."""

import shlex
from pathlib import Path

import click
from click.core import ParameterSource

from edgesig.cli.keys import key_option
from edgesig.cli.output import complain, printable
from edgesig.cli.passphrases import passphrase_of


@click.command()
@click.argument("file", metavar="FILE", type=Path)
@click.argument("target", metavar="DIR", type=Path)
@key_option
def command(file: Path, target: Path, key_path: Path) -> None:
    """Check a backup, and make a site of it again.

    It creates the folder DIR and the site's key or, if DIR ends in .sealed, a sealed site. The passphrase is
    asked for, or read as a line of standard input.

    Then run `edgesig publish DIR`, which first learns what was withdrawn since the backup.
    """
    from edgesig.site.recovery.backups import check_restore, restore

    check_restore(target)
    summary = restore(file, target, key_path, passphrase_of(file))
    when = f" as of {summary.made.astimezone():%Y-%m-%d %H:%M}" if summary.made else ""
    click.echo(printable(f"Restored and checked {target}{when} ({summary})."))
    for problem in summary.problems:
        complain(f"restored as it was: {problem}")
    given = click.get_current_context().get_parameter_source("key_path") is ParameterSource.COMMANDLINE
    publish = ["edgesig", "publish", str(target), *(["--key", str(key_path)] if given else [])]
    click.echo(printable(f"No door has changed. Next: {shlex.join(publish)}"))

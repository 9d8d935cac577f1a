"""`edgesig backup`."""

from pathlib import Path

import click

from edgesig.cli.admin import with_hints
from edgesig.cli.keys import key_option
from edgesig.cli.output import complain, printable
from edgesig.cli.passphrases import new_passphrase


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.argument("file", metavar="FILE", type=Path)
@key_option
@with_hints()
def command(folder: Path, file: Path, key_path: Path) -> None:
    """Write a whole site to one encrypted file.

    FILE holds the key and DIR's people, roster, settings, wiring, PINs, collected log and receipt keys. The
    passphrase is asked for, or read as a line of standard input. `edgesig restore` makes a site of it again.
    """
    from edgesig.site.recovery.backups import back_up, check_backup

    check_backup(folder, key_path, file)
    summary = back_up(folder, key_path, file, new_passphrase(file))
    click.echo(printable(f"Wrote {file} and read it back ({summary})."))
    for problem in summary.problems:
        complain(f"backed up as it is: {problem}")

"""`edgesig enroll`."""

import shutil
from contextlib import closing
from pathlib import Path

import click

from edgesig.cli.admin import connect_admin, socket_option
from edgesig.cli.capture import DaemonsPen, LocalPen, Spoilt
from edgesig.cli.drawing import draw
from edgesig.cli.output import printable
from edgesig.cli.sitting import SIGNATURES, Mode, Sitting
from edgesig.daemon.config import MAX_TIMEOUT_SECONDS
from firmware_io.spec import open_pen, parse_pen


@click.command()
@click.argument("user")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, readable=False))
@click.option("--add", is_flag=True, help="Add to the signatures that USER has.")
@click.option("--replace", is_flag=True, help="Replace the signatures that USER has.")
@click.option("--pen", metavar="PEN", help="A pen on this machine, such as auto.  [default: the daemon's]")
@socket_option
@click.option(
    "--timeout",
    type=click.IntRange(1, MAX_TIMEOUT_SECONDS),
    default=60,
    show_default=True,
    help="Seconds to wait for each signature.",
)
def command(
    user: str, folder: Path, add: bool, replace: bool, pen: str | None, socket: Path | None, timeout: int
) -> None:
    """Take five signatures and a trial from USER, and save them in the enrolment folder DIR.

    DIR changes only once the trial signature has matched.
    """
    if add and replace:
        raise click.UsageError("give --add or --replace, not both")
    if pen is not None and socket:
        raise click.UsageError("--pen reads a pen without a daemon; leave out --socket")
    sitting = Sitting(folder, user, Mode.ADD if add else Mode.REPLACE if replace else Mode.NEW)
    if pen is not None:
        with closing(open_pen(parse_pen(pen))) as opened:
            guide(sitting, LocalPen(opened, timeout))
    else:
        with connect_admin(socket) as admin:
            guide(sitting, DaemonsPen(admin, timeout))


def guide(sitting: Sitting, pen: LocalPen | DaemonsPen) -> None:
    _say(f"Enrolling {sitting.user}. Sign as you always do, and lift the pen for 2 seconds after each.")
    while not sitting.saved_in:
        try:
            ink = pen.capture(lambda: click.echo(f"\n{sitting.step}. Sign now."))
        except Spoilt as spoilt:
            _say(sitting.setback(str(spoilt)))
            continue
        _say(*(f"  {line}" for line in draw(ink, shutil.get_terminal_size().columns - 4)))
        _say(*sitting.offer(ink))
    _say(f"Saved {SIGNATURES} signatures in {sitting.saved_in}. The doors know them from their next bundle.")


def _say(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line))

"""`edgesig enroll`."""

import shutil
from contextlib import closing
from pathlib import Path

import click

from edgesig.cli.admin import kiosk_option, say, socket_option
from edgesig.cli.drawing import draw
from edgesig.daemon.config import MAX_TIMEOUT_SECONDS
from edgesig.errors import EdgesigError
from edgesig.site.capture import DaemonsPen, LocalPen, UnusableInk
from edgesig.site.doors import Doors
from edgesig.site.sitting import SIGNATURES, Mode, Sitting
from edgesig.site.ssh import ANSWER_SECONDS, Unreachable
from firmware_io.spec import open_pen, parse_pen


@click.command()
@click.argument("user")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, readable=False))
@click.option("--add", is_flag=True, help="Add to the signatures that USER has.")
@click.option("--replace", is_flag=True, help="Replace the signatures that USER has.")
@click.option("--pen", metavar="PEN", help="A pen on this machine, such as auto.  [default: the daemon's]")
@kiosk_option
@socket_option
@click.option(
    "--timeout",
    type=click.IntRange(1, MAX_TIMEOUT_SECONDS),
    default=60,
    show_default=True,
    help="Seconds to wait for each signature.",
)
def command(
    user: str,
    folder: Path,
    add: bool,
    replace: bool,
    pen: str | None,
    hosts: list[str],
    socket: Path | None,
    timeout: int,
) -> None:
    """Take five signatures and a trial from USER, and save them in the enrolment folder DIR.

    DIR changes only once the trial signature has matched.
    """
    if add and replace:
        raise click.UsageError("give --add or --replace, not both")
    if pen is not None and (socket or hosts):
        raise click.UsageError("--pen reads a pen without a daemon; leave out --socket and --kiosk")
    if len(hosts) > 1:
        raise click.UsageError("a person signs at one kiosk; give one --kiosk")
    sitting = Sitting(folder, user, Mode.ADD if add else Mode.REPLACE if replace else Mode.NEW)
    if pen is not None:
        with closing(open_pen(parse_pen(pen))) as opened:
            guide(sitting, LocalPen(opened, timeout))
        return
    doors = Doors.of(hosts, socket)
    (door,) = doors.hosts
    try:
        with doors.connect(door, ANSWER_SECONDS + timeout) as admin:
            guide(sitting, DaemonsPen(admin, timeout))
    except Unreachable as error:
        raise EdgesigError(f"{door}: {error}") from None


def guide(sitting: Sitting, pen: LocalPen | DaemonsPen) -> None:
    say([f"Enrolling {sitting.user}. Sign as you always do, and lift the pen for 2 seconds after each."])
    while not sitting.saved_in:
        try:
            ink = pen.capture(lambda: say(["", f"{sitting.step}. Sign now."]))
        except UnusableInk as spoilt:
            say([sitting.setback(str(spoilt))])
            continue
        say(f"  {line}" for line in draw(ink, shutil.get_terminal_size().columns - 4))
        say(sitting.offer(ink))
    say([f"Saved {SIGNATURES} signatures in {sitting.saved_in}. They reach the doors with the next bundle."])

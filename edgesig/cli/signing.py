"""What the commands that take signatures share: choose the pad, prompt, and draw the ink."""

import functools
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from edgesig.cli.admin import kiosk_option, say, socket_option
from edgesig.cli.drawing import draw
from edgesig.errors import EdgesigError
from edgesig.ink.samples import Ink
from edgesig.protocol.verifier import MAX_TIMEOUT_SECONDS
from edgesig.site.capture import DaemonsPen
from edgesig.site.doors import connect
from edgesig.site.hosts import LOCAL
from edgesig.site.settings import read_settings
from edgesig.site.ssh import ANSWER_SECONDS, Unreachable


@dataclass(frozen=True)
class PadOptions:
    pen: str | None
    host: str
    socket: Path | None
    timeout: int

    @contextmanager
    def open(self, folder: Path) -> Iterator[DaemonsPen]:
        """The host may be the name of one of the folder's doors."""
        if self.pen is not None:
            from edgesig.daemon.pad.local import LocalPad

            with LocalPad(self.pen) as pad:
                yield DaemonsPen(pad, self.timeout)
            return
        host = (
            self.host if self.host == LOCAL else read_settings(folder).doors.get(self.host.lower(), self.host)
        )
        try:
            with connect(host, self.socket, sys.stdin.isatty(), ANSWER_SECONDS + self.timeout) as admin:
                yield DaemonsPen(admin, self.timeout)
        except Unreachable as error:
            raise EdgesigError(f"{self.host}: {error}") from None


def on_pad(command: Callable[..., None]) -> Any:
    """Gives a command --pen, --kiosk, --socket and --timeout. It takes `PadOptions` for those."""

    @click.option(
        "--pen", metavar="PEN", help="A pen on this machine, such as auto.  [default: the daemon's]"
    )
    @kiosk_option
    @socket_option
    @click.option(
        "--timeout",
        type=click.IntRange(1, MAX_TIMEOUT_SECONDS),
        default=60,
        show_default=True,
        help="Seconds to wait for each signature.",
    )
    @functools.wraps(command)
    def run(pen: str | None, hosts: list[str], socket: Path | None, timeout: int, **arguments: Any) -> None:
        if pen is not None and (socket or hosts):
            raise click.UsageError("--pen reads a pen without a daemon; leave out --socket and --kiosk")
        if len(hosts) > 1:
            raise click.UsageError("a person signs at one kiosk; give one --kiosk")
        command(PadOptions(pen, hosts[0] if hosts else LOCAL, socket, timeout), **arguments)

    return run


def take_signature(pen: DaemonsPen, step: str) -> Ink:
    ink = pen.capture(lambda: say(["", f"{step}. Sign now."]))
    say(f"  {line}" for line in draw(ink, shutil.get_terminal_size().columns - 4))
    return ink

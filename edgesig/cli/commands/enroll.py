"""`edgesig enroll`."""

from pathlib import Path

import click

from edgesig.cli.admin import say, with_hints
from edgesig.cli.signing import PadOptions, on_pad, take_signature
from edgesig.site.capture import UnusableInk
from edgesig.site.enrolling import SIGNATURES, EnrolmentSession, Mode


@click.command()
@click.argument("user")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, readable=False))
@click.option("--add", is_flag=True, help="Add to the signatures that USER has.")
@click.option("--replace", is_flag=True, help="Replace the signatures that USER has.")
@on_pad
@with_hints()
def command(pad: PadOptions, user: str, folder: Path, add: bool, replace: bool) -> None:
    """Take five signatures and a trial from USER, and save them in the enrolment folder DIR.

    DIR changes only once the trial signature has matched.
    """
    if add and replace:
        raise click.UsageError("give --add or --replace, not both")
    session = EnrolmentSession(folder, user, Mode.ADD if add else Mode.REPLACE if replace else Mode.NEW)
    with pad.open(folder) as pen:
        say([f"Enrolling {session.user}. Sign as you always do, and lift the pen after each."])
        while not session.passed:
            try:
                say(session.add_signature(take_signature(pen, session.step)).remarks)
            except UnusableInk as unusable:
                say([session.reject_signature(str(unusable))])
    say([f"Saved {SIGNATURES} signatures in {session.save()}. They reach the doors with the next `publish`."])

"""`edgesig demo`"""

import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edgesig.errors import EdgesigError
from edgesig.protocol.verifier import State, Verify

if TYPE_CHECKING:
    from edgesig.demo.kiosk import VirtualKiosk
    from edgesig.ink.samples import Ink

SEEDS = {"alice": 1, "bob": 2, "carol": 3}
REFERENCES = 5


@click.command()
def command() -> None:
    """Run the whole path on generated signatures and a virtual pad.

    It needs no hardware and leaves nothing behind. It fails unless the genuine signature is let in and the
    forgery is refused.
    """
    if sys.platform != "linux":
        raise EdgesigError("the demo starts the kiosk's daemon, which runs only on Linux")
    from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
    from edgesig.demo.kiosk import VirtualKiosk
    from edgesig.formats.recipes import choose_recipe
    from edgesig.site.exporting import export_folder

    recipe = choose_recipe(None, None)

    with tempfile.TemporaryDirectory(prefix="edgesig-demo-") as name:
        folder = Path(name)
        click.echo(f"1. Generating {REFERENCES} signatures each for {', '.join(SEEDS)}")
        people = write_enrolment_folder(folder / "people", SEEDS, REFERENCES)

        click.echo(f"2. Exporting with the method {recipe.method} (the default)")
        bundle = folder / "demo.bundle"
        export = export_folder(people, bundle, folder / "demo.key")
        click.echo(f"   a signed and encrypted bundle of {bundle.stat().st_size // 1024} KB")

        click.echo("3. Starting the daemon on a virtual serial pad")
        with VirtualKiosk(bundle, export.kiosk_key_path) as kiosk:
            alice = GeneratedWriter(SEEDS["alice"])
            click.echo("4. alice signs")
            _expect("match", _sign(kiosk, "alice", alice.genuine(REFERENCES)))
            click.echo("5. A forger copies the shape of her signature")
            _expect("no_match", _sign(kiosk, "alice", alice.forged(0)))
    click.echo("The genuine signature was let in, and the forgery was refused.")


def _sign(kiosk: "VirtualKiosk", user: str, ink: "Ink") -> str:
    with kiosk.client() as controller:
        for answer in controller.follow(Verify(user)):
            click.echo(f"   the controller hears: {answer.state}")
            if answer.state is State.READY:
                kiosk.pad.play(ink.samples())
    return answer.state


def _expect(wanted: str, state: str) -> None:
    if state != wanted:
        raise EdgesigError(f"the demo failed: the verdict was {state}, and should have been {wanted}")
    click.echo(f"   the door {'opens' if state == 'match' else 'stays shut'}")

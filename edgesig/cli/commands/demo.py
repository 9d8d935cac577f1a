"""`edgesig demo`"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edgesig.errors import EdgesigError

if TYPE_CHECKING:
    from edgesig.ink.samples import Ink
    from firmware_io.virtual import VirtualPad

SEEDS = {"alice": 1, "bob": 2, "carol": 3}
REFERENCES = 5
TRAIN_LIBRARIES = ("joblib", "scipy", "sklearn", "tqdm")


@click.command()
def command() -> None:
    """Run the whole path on generated signatures and a virtual pad.

    It needs no hardware and leaves nothing behind. It fails unless the genuine signature is let in and the
    forgery is refused.
    """
    if sys.platform != "linux":
        raise EdgesigError("the demo starts the kiosk's daemon, which runs only on Linux")
    from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
    from edgesig.formats.recipes import choose_recipe
    from edgesig.site.export.bundles import export_folder
    from firmware_io.virtual import VirtualPad

    can_train = all(map(find_spec, TRAIN_LIBRARIES))
    recipe = choose_recipe(None if can_train else "dtw", None)
    why = "the default" if can_train else "the default needs: pip install '.[train]'"

    with tempfile.TemporaryDirectory(prefix="edgesig-demo-") as name, VirtualPad() as pad:
        folder = Path(name)
        click.echo(f"1. Generating {REFERENCES} signatures each for {', '.join(SEEDS)}")
        people = write_enrolment_folder(folder / "people", SEEDS, REFERENCES)

        click.echo(f"2. Exporting with the method {recipe.method} ({why})")
        bundle = folder / "demo.bundle"
        export = export_folder(people, bundle, folder / "demo.key", recipe)
        click.echo(f"   a signed and encrypted bundle of {bundle.stat().st_size // 1024} KB")

        click.echo("3. Starting the daemon on a virtual serial pad")
        with _daemon(folder, bundle, export.kiosk_key_path, pad.spec) as socket:
            alice = GeneratedWriter(SEEDS["alice"])
            click.echo("4. alice signs")
            _expect("match", _sign(socket, pad, "alice", alice.genuine(REFERENCES)))
            click.echo("5. A forger copies the shape of her signature")
            _expect("no_match", _sign(socket, pad, "alice", alice.forged(0)))
    click.echo("The genuine signature was let in, and the forgery was refused.")


@contextmanager
def _daemon(folder: Path, bundle: Path, key: Path, pen: str) -> Iterator[Path]:
    """Gives its socket. Empty settings keep those of a real kiosk on this machine out of it."""
    socket, settings = folder / "verifier.sock", folder / "settings.toml"
    settings.touch()
    flags = {"config": settings, "bundle": bundle, "key": key, "pen": pen, "socket": socket}
    flags["state"] = folder / "state"
    serve = [
        sys.executable,
        "-m",
        "edgesig",
        "serve",
        *(f"--{name}={value}" for name, value in flags.items()),
    ]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True, cwd=folder) as daemon:
        try:
            assert daemon.stderr
            said = "nothing"
            for said in daemon.stderr:
                if "listening on" in said:
                    break
            else:
                raise EdgesigError(f"the daemon did not start; it said: {said.strip()}")
            yield socket
        finally:
            daemon.terminate()


def _sign(socket: Path, pad: "VirtualPad", user: str, ink: "Ink") -> str:
    from edgesig.protocol.client import Client
    from edgesig.protocol.varlink import VERIFIER

    with Client(socket, VERIFIER) as controller:
        for reply in controller.stream("Verify", user=user):
            click.echo(f"   the controller hears: {reply['state']}")
            if reply["state"] == "ready":
                pad.play(ink.samples())
    return str(reply["state"])


def _expect(wanted: str, state: str) -> None:
    if state != wanted:
        raise EdgesigError(f"the demo failed: the verdict was {state}, and should have been {wanted}")
    click.echo(f"   the door {'opens' if state == 'match' else 'stays shut'}")

"""`edgesig install`."""

import time
from collections.abc import Iterator
from pathlib import Path

import click

from edgesig.cli.admin import describe_bundle, doors_of, json_option, kiosk_option, report, socket_option
from edgesig.protocol.admin import Installed, SetDate
from edgesig.protocol.client import Caller


def show(result: Installed) -> Iterator[str]:
    assert result.bundle
    yield f"installed: {describe_bundle(result.bundle)}"
    for user in result.erased:
        yield f"left out {user}, who was erased here; to admit them, `revoke --lift` and install again"


@click.command()
@click.argument("bundle", type=click.Path(path_type=Path, allow_dash=True, readable=False))
@click.option(
    "--trust-clock", is_flag=True, help="Today's date is correct, so the kiosk may forget any later one."
)
@kiosk_option
@socket_option
@json_option
def command(bundle: Path, trust_clock: bool, hosts: list[str], socket: Path | None, as_json: bool) -> None:
    """Check BUNDLE and put it in service. With -, read it from standard input.

    A bad or older bundle is refused, and the present one stays. Where each door has a bundle of its own,
    use `edgesig publish`.
    """
    doors = doors_of(hosts, socket, or_here=True)
    name = "standard input" if str(bundle) == "-" else str(bundle)
    with click.open_file(bundle, "rb") as stream:
        shared = stream.read() if len(doors.hosts) > 1 else None

        def install(admin: Caller, host: object) -> Installed:
            installed = admin.install(stream if shared is None else [shared], name)
            if trust_clock:  # last, so that a refusal changes nothing and the bundle's own date is overruled
                admin.ask(SetDate(time.time(), overrule=True))
            return installed

        outcome = doors.ask(install)
    report(outcome, show, as_json)

"""`edgesig forget`."""

from contextlib import suppress
from pathlib import Path

import click

from edgesig.cli.admin import kiosk_option, say, socket_option
from edgesig.cli.keys import key_option
from edgesig.cli.output import complain, printable
from edgesig.errors import EdgesigError
from edgesig.names import user_name
from edgesig.site.doors import Doors, admin_socket
from edgesig.site.erasure import Erasure
from edgesig.site.settings import BUNDLES, SITE_NAME, read_site
from edgesig.site.staff import person_in


@click.command()
@click.argument("user")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--bundle", "bundles", metavar="PATH", multiple=True, type=Path, help="A bundle, or a folder of them."
)
@kiosk_option
@socket_option
@key_option
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
def command(
    user: str,
    folder: Path | None,
    bundles: tuple[Path, ...],
    hosts: list[str],
    socket: Path | None,
    key_path: Path,
    yes: bool,
) -> None:
    """Erase USER, a name or a badge, from the enrolment folder DIR, from bundles and from kiosks.

    It looks for bundles in DIR, beside it, beside KEY and in the current folder. The kiosks are those of
    DIR/site.toml and --kiosk or, if there are none, the daemon on this machine.
    """
    user = user_name(user)
    if folder and not folder.is_dir():
        raise EdgesigError(f"{folder}: no such folder")
    doors = Doors.of(hosts, socket, read_site(folder) if folder and (folder / SITE_NAME).exists() else None)
    if not (doors.are_remote or socket or admin_socket(None).exists()):
        doors = doors.only([])
    erasure = _look(user, folder, bundles, key_path)
    if not (folder or bundles or erasure.steps or doors.hosts):
        raise click.UsageError("there is nothing here to erase from; give DIR, --bundle or --kiosk")

    if folder and not erasure.steps:
        say([f"Nothing was found of {erasure.user} in {folder}."])
    if not yes and (erasure.steps or doors.hosts):
        say([f"This erases {erasure.user} for good from:", *(f"  {path}" for path in erasure.steps)])
        say(f"  {door}: bundles, history and log" for door in doors.hosts)
        if not click.confirm(printable(f"Erase {erasure.user}?")):
            raise EdgesigError("nothing was erased")
    say(f"erased from {path}" for path in erasure.carry_out())
    missed = [*erasure.missed, *_erase_at(doors, erasure.user)]

    unseen = ["backups and copies kept elsewhere"]
    unseen += ["the enrolment folder (give DIR)"] * (not folder) + ["kiosks (give --kiosk)"] * (
        not doors.hosts
    )
    say([f"not looked at: {'; '.join(unseen)}"])
    for line in missed:
        complain(line)
    if missed:
        raise EdgesigError(f"the above may still hold {erasure.user}; mend that, and forget this name again")


def _look(user: str, folder: Path | None, bundles: tuple[Path, ...], key_path: Path) -> Erasure:
    erasure, nearby = Erasure(user), [Path(), key_path.parent]
    if folder:
        with suppress(EdgesigError):  # a file that cannot be read is listed later
            erasure = Erasure(person_in(folder, user) or user)
        erasure.look_in_folder(folder)
        nearby = [folder / BUNDLES, folder, *nearby, folder.resolve().parent]
    erasure.look_for_bundles(bundles, nearby, key_path)
    if erasure.steps:
        erasure.look_in_cache()
    return erasure


def _erase_at(doors: Doors, user: str) -> list[str]:
    """Tells of what is left."""
    answers = doors.ask(lambda admin, _: admin.call("Forget", user=user))
    missed = [f"{door}: {fault}" for door, fault in answers.faults.items()]
    for door, result in answers.data.items():
        missed += [f"{door}: {copy}" for copy in result["remaining"]]
        if not result["remaining"]:
            say([f"erased from {door}{'' if result['enrolled'] else ' (whose bundle did not hold them)'}"])
    return missed

"""`edgesig forget`."""

from pathlib import Path

import click

from edgesig.cli.admin import (
    FINISHED_LATER,
    conclude,
    doors_of,
    exact_option,
    kiosk_option,
    say,
    socket_option,
)
from edgesig.cli.keys import key_option
from edgesig.cli.output import printable
from edgesig.errors import EdgesigError


@click.command()
@click.argument("user")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--bundle", "bundles", metavar="PATH", multiple=True, type=Path, help="A bundle, or a folder of them."
)
@kiosk_option
@socket_option
@key_option
@exact_option
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
def command(
    user: str,
    folder: Path | None,
    bundles: tuple[Path, ...],
    hosts: list[str],
    socket: Path | None,
    key_path: Path,
    exact: bool,
    yes: bool,
) -> None:
    """Erase USER, a name or a badge, from the enrolment folder DIR, from bundles and from kiosks.

    It looks for bundles in DIR, beside it, beside KEY and in the current folder. The kiosks are those of
    DIR/site.toml and --kiosk or, if there are none, the daemon on this machine.
    """
    from edgesig.site.erasure import erase, plan_erasure

    plan = plan_erasure(
        folder, key_path, user, bundles, [Path()], doors_of(hosts, socket), exact, or_here=True
    )
    if not (folder or bundles or plan.places or plan.doors):
        raise click.UsageError("there is nothing here to erase from; give DIR, --bundle or --kiosk")
    if folder and not plan.places:
        say([f"Nothing was found of {plan.user} in {folder}."])
    if not yes and (plan.places or plan.doors):
        say([f"This erases {plan.user} for good from:", *(f"  {path}" for path in plan.places)])
        say(f"  {door}: bundles, learnt ink, history{'' if plan.held else ' and log'}" for door in plan.doors)
        if not click.confirm(printable(f"Erase {plan.user}?")):
            raise EdgesigError("nothing was erased")
    outcome = erase(plan)
    say(f"erased from {path}" for path in plan.erased)
    for door, answer in outcome.answers.items():
        remark = " (whose bundle did not hold them)" if answer and not answer.enrolled else ""
        say([f"erased from {door}{remark}"])
    if plan.held or any(answer and answer.held for answer in outcome.answers.values()):
        say([f"kept: the log's entries of {plan.user}, since this site holds its access records (hold_log)"])
    unseen = ["backups and copies kept elsewhere"]
    if not folder:
        unseen.append("the enrolment folder (give DIR)")
    if not plan.doors:
        unseen.append("kiosks (give --kiosk)")
    say([f"not looked at: {'; '.join(unseen)}"])
    is_pending = outcome.faults.keys() <= {*plan.site_doors}
    conclude(
        outcome,
        f", which may still hold {plan.user}{FINISHED_LATER if is_pending else '; forget this name again'}",
    )

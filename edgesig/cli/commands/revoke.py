"""`edgesig revoke`."""

from collections.abc import Iterator

import click

from edgesig.cli.admin import OWED, Target, exact_option, on_doors, report
from edgesig.protocol.admin import Revocation

OUTCOMES = {  # by revoked and changed
    (True, True): "is revoked",
    (True, False): "was revoked already",
    (False, True): "is no longer revoked",
    (False, False): "was not revoked",
}


def show(result: Revocation) -> Iterator[str]:
    note = "" if result.enrolled else " (nobody of that name or badge is in this door's bundle)"
    yield f"{result.user} {OUTCOMES[result.revoked, result.changed]}{note}"


@click.command()
@click.argument("user")
@click.option("--lift", is_flag=True, help="Admit them again; with --site, from the next `publish`.")
@exact_option
@on_doors
def command(target: Target, as_json: bool, user: str, lift: bool, exact: bool) -> None:
    """Shut USER, a name or a badge, out: at once, and whatever bundle comes later.

    With --site the enrolment folder keeps a note too, so that it reaches a door that is down or replaced.
    """
    from edgesig.site.revoking import admit_again, revoke, revoke_at

    advice = "; run this again when that is mended"
    if target.folder is None:
        outcome = revoke_at(target.doors, user, lift, exact)
    elif lift:
        outcome = admit_again(target.folder, target.key_path, user, target.doors)
    else:
        outcome = revoke(target.folder, target.key_path, user, target.doors)
        advice = f", where they may still get in{OWED}"
    report(outcome, show, as_json, advice)

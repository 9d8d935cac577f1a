"""`edgesig revoke`."""

from collections.abc import Iterator

import click

from edgesig.cli.admin import FINISHED_LATER, Target, exact_option, on_doors, report
from edgesig.cli.output import printable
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
@click.option(
    "--same-person/--namesake",
    default=None,
    help="With --lift --site: whether the leaver's signatures count again. At a terminal, it asks.",
)
@exact_option
@on_doors
def command(
    target: Target, as_json: bool, user: str, lift: bool, same_person: bool | None, exact: bool
) -> None:
    """Shut out USER at once. USER is a name or a badge, and no later bundle admits them again.

    With --site the enrolment folder keeps a note too, so that it reaches a door that is down or replaced.
    """
    from edgesig.site.revoking import admit_again, revoke, revoke_at

    if same_person is not None and not (lift and target.folder):
        raise click.UsageError("--same-person and --namesake go with --lift and --site")
    advice = "; run this again when that is mended"
    if target.folder is None:
        outcome = revoke_at(target.doors, user, lift, exact)
    elif lift:
        if same_person is None and target.doors.may_ask:
            question = f"Is this the very {user} who left, and not someone else of that name?"
            same_person = click.confirm(printable(question), default=None, err=True)
        outcome = admit_again(target.folder, target.key_path, user, target.doors, same_person)
    else:
        outcome = revoke(target.folder, target.key_path, user, target.doors)
        advice = f", where they may still get in{FINISHED_LATER}"
    report(outcome, show, as_json, advice)

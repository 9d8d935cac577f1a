"""`edgesig revoke`."""

from collections.abc import Iterator
from pathlib import Path

import click

from edgesig.cli.admin import on_doors, report, say, site_option
from edgesig.cli.keys import key_option
from edgesig.errors import EdgesigError
from edgesig.names import user_name
from edgesig.protocol.varlink import Parameters
from edgesig.site.doors import Answers, Doors
from edgesig.site.leavers import LEAVERS_NAME, read_leavers, write_leavers
from edgesig.site.staff import note_leavers, person_in

OUTCOMES = {  # by revoked and changed
    (True, True): "is revoked",
    (True, False): "was revoked already",
    (False, True): "is no longer revoked",
    (False, False): "was not revoked",
}


def show(result: Parameters) -> Iterator[str]:
    note = "" if result["enrolled"] else " (nobody of that name or badge is in this door's bundle)"
    yield f"{result['user']} {OUTCOMES[result['revoked'], result['changed']]}{note}"


@click.command()
@click.argument("user")
@click.option("--lift", is_flag=True, help="Admit them again.")
@site_option
@key_option
@on_doors
def command(doors: Doors, as_json: bool, user: str, lift: bool, key_path: Path) -> None:
    """Shut USER, a name or a badge, out: at once, and whatever bundle comes later.

    With --site the enrolment folder keeps a note too, so that it holds on a kiosk that is replaced.
    """
    user, advice = user_name(user), "; run this again when that is mended"
    if not doors.site:
        answers = _revoke(doors, user, lift)
    elif lift:
        answers = _lift_on_site(doors, doors.site.folder, user)
    else:
        answers = _revoke_on_site(doors, doors.site.folder, user, key_path)
        if LEAVERS_NAME not in answers.faults:
            advice = f", where they can still get in; {LEAVERS_NAME} has them, so `publish` when it is back"
    report(doors, answers, show, as_json, advice)
    if doors.site and lift and not as_json:
        say(["to put them back in the bundles, run `edgesig publish`"])


def _revoke(doors: Doors, user: str, lift: bool) -> Answers:
    return doors.ask(lambda admin, _: admin.call("Revoke", user=user, lift=lift))


def _revoke_on_site(doors: Doors, folder: Path, user: str, key_path: Path) -> Answers:
    if not (person := person_in(folder, user)):
        raise EdgesigError(f"{user}: nobody in {folder} has that name or badge; nothing was changed")
    unnoted = {}
    try:
        note_leavers(folder, [person], key_path)
    except (EdgesigError, OSError) as error:  # the doors are told all the same
        unnoted[LEAVERS_NAME] = str(error)
    answers = _revoke(doors, person, lift=False)
    return Answers(answers.data, answers.faults | unnoted)


def _lift_on_site(doors: Doors, folder: Path, user: str) -> Answers:
    """Someone who was erased is not in the folder, and may be hired again."""
    person = person_in(folder, user) or user
    answers = _revoke(doors, person, lift=True)
    if not answers.faults:
        write_leavers(folder, read_leavers(folder) - {person})
    return answers

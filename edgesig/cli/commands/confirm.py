"""`edgesig confirm`."""

import click

from edgesig.cli.admin import Target, on_doors, report
from edgesig.protocol.admin import Vouch, Vouched


def show(result: Vouched) -> list[str]:
    if result.learnt:
        return [f"learnt for {result.user}"]
    return [f"not learnt: it is too unlike {result.user}'s enrolled signatures; use `enroll --replace`"]


@click.command()
@click.argument("attempt")
@on_doors
def command(target: Target, as_json: bool, attempt: str) -> None:
    """Vouch that the refused ATTEMPT was its owner's, so that it is learnt. `edgesig learnt` lists them.

    Do it only if you saw them sign, or they say so in person: a forgery that is confirmed is learnt too.
    """
    from edgesig.site.learning import confirm

    if target.folder:
        report(confirm(target.folder, target.key_path, attempt, target.doors), show, as_json)
    else:
        report(target.doors.ask(lambda admin, _: admin.ask(Vouch(attempt))), show, as_json)

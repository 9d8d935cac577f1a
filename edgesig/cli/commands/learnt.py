"""`edgesig learnt`."""

import click

from edgesig.cli.admin import (
    FINISHED_LATER,
    Target,
    on_doors,
    period_of,
    report,
    since_option,
    table,
    until_option,
)
from edgesig.protocol.admin import InkState, KeptInk, Undone, Unlearn
from edgesig.site.dates import local_time


def state_of(ink: KeptInk) -> str:
    if ink.state is InkState.LEARNT:
        return ("learnt" if ink.in_use else "replaced") + (", confirmed by staff" if ink.vouched else "")
    return "near miss" if ink.state is InkState.HELD else "undone"


def show(inks: list[KeptInk]) -> list[str]:
    rows = ([local_time(ink.time), ink.user, ink.attempt, state_of(ink)] for ink in inks)
    return table(["time", "user", "attempt", "state"], rows) if inks else ["nothing was learnt"]


def show_undone(undone: Undone) -> list[str]:
    return [f"undone: {', '.join(undone.attempts)}" if undone.attempts else "there was nothing to undo"]


@click.command()
@click.argument("user", required=False)
@since_option
@until_option
@click.option("--attempt", "attempts", metavar="ID", multiple=True, help="Only this attempt.")
@click.option("--undo", is_flag=True, help="Undo these changes for good.")
@on_doors
def command(
    target: Target,
    as_json: bool,
    user: str | None,
    since: str,
    until: str,
    attempts: tuple[str, ...],
    undo: bool,
) -> None:
    """Show when templates changed, for USER or everyone, and the near misses that staff may `confirm`."""
    from edgesig.site import learning

    period, folder = period_of(since, until), target.folder
    span = Unlearn(user, period.start, period.end, list(attempts) or None)
    if undo and span == Unlearn():
        raise click.UsageError("say what to undo: USER, --since, --until or --attempt")
    if undo and folder:
        undone = learning.undo(
            folder, target.key_path, user, period.start, period.end, span.attempts, target.doors
        )
        report(undone, show_undone, as_json, FINISHED_LATER)
    elif undo:
        report(target.doors.ask(lambda admin, _: admin.ask(span)), show_undone, as_json)
    else:
        if folder:
            kept = learning.changes(folder, target.key_path, user, target.doors)
        else:
            kept = target.doors.ask(lambda admin, _: learning.kept_at(admin, user))
        for inks in kept.answers.values():
            within = [ink for ink in inks if period.has_begun(ink.time) and not period.has_ended(ink.time)]
            inks[:] = [ink for ink in within if not attempts or ink.attempt in attempts]
        report(kept, show, as_json)

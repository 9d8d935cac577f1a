"""`edgesig log`."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, datetime

import click
import msgspec

from edgesig.cli.admin import (
    Target,
    as_text,
    conclude,
    failures,
    on_doors,
    period_of,
    report,
    say,
    since_option,
    table,
    until_option,
)
from edgesig.cli.output import printable
from edgesig.names import door_name, user_name
from edgesig.protocol.admin import Tallies, Tally
from edgesig.site.dates import local_time
from edgesig.site.hosts import HERE
from edgesig.site.hours import hours_to_leave_out
from edgesig.site.log.entries import LogEntry
from edgesig.site.log.query import Filter, csv_lines
from edgesig.site.trail import Trail, kiosks_trail, site_trail
from edgesig.spreadsheets import csv_bytes

WIDTHS = {
    "time": 19,
    "door": 10,
    "peer": 12,
    "action": 13,
    "user": 16,
    "badge": 10,
    "outcome": 12,
    "reason": 0,
}


def print_text(trail: Trail, with_doors: bool) -> None:
    """The columns are fixed, so that no entry has to wait for the rest."""
    widths = {name: width for name, width in WIDTHS.items() if with_doors or name != "door"}
    form = "  ".join(f"{{:{width or ''}}}" for width in widths.values())
    gaps, write = sorted(trail.gaps, key=lambda gap: -gap.time), sys.stdout.write

    def write_gaps(before: float) -> None:
        while gaps and gaps[-1].time <= before:
            gap = gaps.pop()
            write(
                printable(f"{local_time(gap.time)}  {gap.door or '-':{WIDTHS['door']}}  GAP: {gap.text}")
                + "\n"
            )

    write(form.format(*widths) + "\n")
    for entry in trail.entries(None):
        write_gaps(entry.time)
        cells = [entry.peer, entry.action, entry.who, entry.badge, entry.outcome, entry.reason]
        cells = [entry.door, *cells] if with_doors else cells
        write(printable(form.format(local_time(entry.time), *(cell or "-" for cell in cells))) + "\n")
    write_gaps(float("inf"))


def print_entries(entries: Iterable[LogEntry]) -> None:
    sys.stdout.write('{"entries": [')
    for number, entry in enumerate(entries):
        time = datetime.fromtimestamp(entry.time, UTC).isoformat(timespec="seconds")
        sys.stdout.write(", " * bool(number) + as_text(msgspec.structs.asdict(entry) | {"time": time}))
    sys.stdout.write("]}")


def print_json(trail: Trail, is_here: bool) -> None:
    if is_here:
        print_entries(trail.entries(HERE))
    else:
        sys.stdout.write('{"kiosks": {')
        for number, door in enumerate(trail.doors):
            sys.stdout.write(f"{', ' * bool(number)}{as_text(door)}: ")
            print_entries(trail.entries(door))
        sys.stdout.write("}, " + as_text({"gaps": trail.gaps, **failures(trail.report)}).removeprefix("{"))
    sys.stdout.write("\n")


def show_tallies(users: Iterable[Tally]) -> list[str]:
    rows = ([each.user, each.attempts, each.refused, f"{each.refused / each.attempts:.0%}"] for each in users)
    return table(["user", "attempts", "refused", "share"], rows)


def print_summary(trail: Trail, as_json: bool) -> None:
    if trail.doors and not as_json:
        say(show_tallies(trail.tallies(None)))
    answers = {door: Tallies(trail.tallies(door)) for door in trail.doors} if as_json else {}
    report(replace(trail.report, answers=answers), lambda _: [], as_json)


def print_csv(trail: Trail) -> None:
    sys.stdout.buffer.writelines(csv_bytes(csv_lines(trail.entries(None))))
    trail.report.notes += [
        f"gap at {local_time(gap.time)}: {gap.door or 'log'}: {gap.text}" for gap in trail.gaps
    ]


@click.command()
@click.option("--user", "users", multiple=True, help="Only this person, or this badge.")
@click.option("--door", "doors", multiple=True, help="Only this door.")
@since_option
@until_option
@click.option("--outcome", "outcomes", multiple=True, help="Only this outcome, such as match or forced.")
@click.option(
    "--outside", metavar="HOURS", default="", help='Only outside these hours, such as "Mon-Fri 07:00-19:00".'
)
@click.option("-n", "--last", type=click.IntRange(0, 10**9), help="Only so many of the latest entries.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV for a spreadsheet.")
@click.option("--summary", is_flag=True, help="Rank people by how often they are refused.")
@on_doors
def command(
    target: Target,
    as_json: bool,
    as_csv: bool,
    users: tuple[str, ...],
    doors: tuple[str, ...],
    since: str,
    until: str,
    outcomes: tuple[str, ...],
    outside: str,
    last: int | None,
    summary: bool,
) -> None:
    """Show the audit trail: who asked, for whom, when, and the outcome.

    --user, --door and --outcome may each be given several times. With --site it is the collected log, which
    also has the entries of doors that are down.
    """
    period = period_of(since, until)
    wanted = Filter(
        tuple(map(user_name, users)),
        tuple(map(door_name, doors)),
        period.start,
        period.end,
        tuple(map(str.lower, outcomes)),
        hours_to_leave_out(outside),
    )
    if summary and (last is not None or as_csv):
        raise click.UsageError("--summary takes neither -n nor --csv")
    if as_csv and as_json:
        raise click.UsageError("give --csv or --json, not both")
    folder = target.folder
    with (
        site_trail(folder, target.key_path, wanted, last, target.doors)
        if folder
        else nullcontext(kiosks_trail(target.doors, wanted, last))
    ) as trail:
        if HERE in trail.report.faults:
            conclude(trail.report)
        if summary:
            print_summary(trail, as_json)
            return
        if as_json:
            print_json(trail, target.doors.is_here)
        elif as_csv:
            print_csv(trail)
        else:
            print_text(trail, with_doors=not target.doors.is_here)
    sys.stdout.flush()
    conclude(trail.report, "; its entries end at the last contact" if folder else "")

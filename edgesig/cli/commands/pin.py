"""`edgesig pin`."""

from pathlib import Path

import click

from edgesig.cli.admin import as_text, folder_argument, json_option, say, with_hints
from edgesig.site.pins import DEFAULT_DAYS, MAX_DAYS, draw_pin, remove_pin


@click.command()
@click.argument("user")
@folder_argument
@click.option(
    "--days", type=click.IntRange(1, MAX_DAYS), help=f"How long it lasts.  [default: {DEFAULT_DAYS}]"
)
@click.option("--remove", is_flag=True, help="Take their PIN away.")
@json_option
@with_hints()
def command(user: str, folder: Path, days: int | None, remove: bool, as_json: bool) -> None:
    """Generate a PIN for USER, a name or a badge, and show it once. `publish` takes it to their doors."""
    if remove and days:
        raise click.UsageError("give --days or --remove, not both")
    if remove:
        name = remove_pin(folder, user)
        text = f"{name} has no PIN in {folder}; the doors take an earlier one until you run `edgesig publish`"
        say([as_text({"user": name, "pin": None, "until": None}) if as_json else text])
        return
    drawn = draw_pin(folder, user, days or DEFAULT_DAYS)
    if as_json:
        say([as_text({"user": drawn.user, "pin": drawn.pin, "until": drawn.last_day})])
    else:
        say([f"{drawn.user}'s PIN is {drawn.pin}, until {drawn.last_day}."])
        say(["It is not shown again. Run `edgesig publish` to take it to their doors."])

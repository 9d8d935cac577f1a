"""`edgesig people`."""

from pathlib import Path

import click

from edgesig.cli.admin import as_text, conclude, folder_argument, json_option, say, table
from edgesig.site.listing import Listed, list_people


def doors_of(person: Listed) -> str | None:
    """With their dates, where those differ from door to door."""
    alike = len({(door.start, door.until) for door in person.doors.values()}) < 2
    described = (
        name
        if alike
        else " ".join(
            [
                name,
                *([f"from {door.start}"] if door.start else []),
                *([f"until {door.until}"] if door.until else []),
            ]
        )
        for name, door in person.doors.items()
    )
    return "; ".join(described) or None


def as_data(person: Listed) -> dict[str, object]:
    return {
        "user": person.name,
        "state": person.state,
        "badges": person.badges,
        "doors": list(person.doors),
        "from": person.start,
        "until": person.until,
        "dates": {name: {"from": door.start, "until": door.until} for name, door in person.doors.items()},
        "pin_until": person.pin_until,
    }


@click.command()
@folder_argument
@json_option
def command(folder: Path, as_json: bool) -> None:
    """Show who can open what, and until when, by the enrolment folder DIR. It asks no door."""
    people, outcome = list_people(folder)
    if as_json:
        problems = [*map(str, outcome.problems)]
        say([as_text({"people": list(map(as_data, people)), "problems": problems})])
    else:
        rows = (
            [p.name, p.state, ", ".join(p.badges) or None, doors_of(p), p.start, p.until, p.pin_until]
            for p in people
        )
        say(table(["user", "state", "badges", "doors", "from", "until", "PIN until"], rows))
    conclude(outcome)

"""Asks what a column of the roster means, when it may limit access."""

from collections import Counter
from collections.abc import Callable, Collection
from http import HTTPStatus
from typing import cast

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.site.dates import read_period
from edgesig.site.hours import read_hours
from edgesig.site.importing.cells import door_names
from edgesig.site.importing.columns import MAX_STATUSES, NO, YES
from edgesig.site.importing.roster import read_roster, roster_path
from edgesig.site.settings import EVERY_DOOR, Meaning, SiteToml, read_settings, set_column
from edgesig.web.console.context import begin, the_desk
from edgesig.web.console.jobs import Job

STATUSES = "statuses"
ANSWERS = {
    "until": "It is each person's last day",
    "from": "It is each person's first day",
    "hours": "It is the hours at which they may come in",
    "doors": "It is the doors that they may open",
    "active": "Yes means that they may come in",
    "left": "Yes means that they must stay out",
    STATUSES: "Only those that I have ticked may come in",
    "ignore": "It has nothing to do with access",
}

pages = Blueprint("column", __name__)


@pages.route("/column", methods=["GET", "POST"])
def ask() -> ResponseReturnValue:
    desk, heading, error = the_desk(), request.args.get("heading", ""), None
    settings = read_settings(desk.folder)
    roster = read_roster(roster_path(desk.folder), settings)
    places = [at for at in roster.unknown if roster.table and roster.table.headings[at] == heading]
    if not places:
        abort(HTTPStatus.NOT_FOUND, "There is no question about that column any more.")
    cells = Counter(line.record[places[0]] for line in roster.lines)
    answers, answer = _fitting(cells.keys() - {""}, settings), request.form.get("meaning")
    if answer == STATUSES and not request.form.getlist("admits"):
        error = "Tick at least one, or nobody could come in"
    elif answer in answers:
        meaning = request.form.getlist("admits") if answer == STATUSES else cast(Meaning, answer)
        set_column(desk.folder, heading, meaning)
        return begin(Job(f"Explain the column “{heading}”"), lambda tell: desk.sync(), "today.show")
    return render_template(
        "column.html",
        heading=heading,
        cells=cells.most_common(MAX_STATUSES + 1),
        answers=answers,
        error=error,
    )


def _fitting(cells: Collection[str], settings: SiteToml) -> dict[str, str]:
    """The answers that suit the cells, since a wrong one may keep everybody out."""

    def can_read(read: Callable[[str], object]) -> bool:
        for cell in cells:
            try:
                if read(cell):
                    return True
            except EdgesigError:
                continue
        return False

    doors = {*settings.doors, *settings.groups, *EVERY_DOOR}
    are_dates = can_read(lambda cell: read_period(cell, "", settings.dates or "day-first").start)
    are_yes_and_no = {cell.lower() for cell in cells} <= YES | NO
    fits = {
        **dict.fromkeys(["until", "from"], are_dates),
        **dict.fromkeys(["active", "left"], are_yes_and_no),
        "hours": can_read(read_hours),
        "doors": can_read(lambda cell: doors.intersection(door_names(cell))),
        STATUSES: len(cells) <= MAX_STATUSES and not (are_dates or are_yes_and_no),
    }
    return {answer: label for answer, label in ANSWERS.items() if fits.get(answer, True)}

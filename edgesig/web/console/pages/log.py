"""One timeline over all doors. The page and the download ask the log the same question."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.names import user_name
from edgesig.site.dates import read_period
from edgesig.site.hours import hours_to_leave_out
from edgesig.site.log.query import Filter, csv_lines
from edgesig.web.console.chart import chart_of
from edgesig.web.console.context import csv_download, go_to, the_desk
from edgesig.web.console.paging import ROWS, Page
from edgesig.web.console.search import named_like
from edgesig.web.console.words import OUTCOMES, REFUSALS

FIELDS = ("person", "door", "from", "to", "outcome", "outside")
ANY_REFUSAL = "any_refusal"

pages = Blueprint("log", __name__)


@pages.get("/log")
def show() -> str:
    desk, asked = the_desk(), {name: text for name in FIELDS if (text := request.args.get(name, "").strip())}
    log, error = None, None
    try:
        log = desk.log(_filter())
    except EdgesigError as fault:
        error = str(fault)
    page, days = Page(len(log or ())), log.per_day() if log else {}
    doors = dict.fromkeys(
        [*desk.overview().doors, *(() if log is None else log.doors), *filter(None, [asked.get("door")])]
    )
    return render_template(
        "log.html",
        asked=asked,
        error=error,
        page=page,
        entries=[*log.entries(True, page.offset, ROWS)] if log else [],
        gaps=log.gaps if log is not None else [],
        chart=days and chart_of(days, min(days), max(days), with_other=True),
        doors=[("", "All doors"), *((door, door) for door in doors)],
        outcomes=[
            ("", "Anything"),
            (ANY_REFUSAL, "Any refusal"),
            *((c, o.label) for c, o in OUTCOMES.items()),
        ],
    )


@pages.get("/log.csv")
def download() -> ResponseReturnValue:
    try:
        log = the_desk().log(_filter())
    except EdgesigError:  # the page says why, under the filters as they were typed
        return go_to("log.show", **{name: request.args.get(name) for name in (*FIELDS, "id")})
    return csv_download("log", csv_lines(log.entries(newest_first=True) if log else ()))


def _filter() -> Filter:
    person, door, first, last, outcome, outside = (request.args.get(name, "").strip() for name in FIELDS)
    period = read_period(first, last)
    outcomes = REFUSALS if outcome == ANY_REFUSAL else (outcome,) * bool(outcome)
    return Filter(
        _meant(person) if person else (),
        (door,) * bool(door),
        period.start,
        period.end,
        outcomes,
        hours_to_leave_out(outside),
    )


def _meant(typed: str) -> tuple[str, ...]:
    """Part of a name stands for all who have it, unless someone is called just that.

    The address of one person's entries also has their id, which tells namesakes apart.
    """
    text, people = user_name(typed), the_desk().overview().people
    if (person := people.get(request.args.get("id", ""))) and person.name == text:
        return (person.id,)
    alike = named_like(people.values(), text)
    exact = [each for each in alike if each.name.casefold() == text.casefold()]
    return text, *(each.id for each in exact or alike)

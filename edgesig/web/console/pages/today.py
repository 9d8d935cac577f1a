"""Today, the first steps of a new site, and the review of changes that were made elsewhere."""

from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.site.log.query import Filter
from edgesig.site.publishing import publish
from edgesig.site.register import site_lock
from edgesig.site.results import Report, Tell
from edgesig.web.console.attention import Item, needs_attention
from edgesig.web.console.chart import chart_of
from edgesig.web.console.context import begin, go_to, is_confirmed, the_desk, the_rounds, token_of
from edgesig.web.console.jobs import Job
from edgesig.web.console.standing import (
    ACTIVE,
    LOCKED,
    NOT_ENROLLED,
    Standings,
    is_offline,
    may_be_older,
    told,
)

RECENT_DAYS = 14
OF_A_KIND = 4  # items, unless all are asked for

pages = Blueprint("today", __name__)


@pages.get("/")
def show() -> str:
    desk, today = the_desk(), date.today()
    view, first = desk.overview(), today - timedelta(RECENT_DAYS - 1)
    standings, log, fault = Standings(view), None, the_rounds().fault
    try:
        log = desk.log(Filter(since=datetime.combine(first, time.min).timestamp()))
    except EdgesigError as error:
        fault = str(error)
    items = needs_attention(view, standings, log.tallies() if log else [])
    if fault:
        items.insert(0, Item("fault", "bad", "alert", "The console cannot do all of its work", fault))
    kinds, shown = Counter[str](), []
    for item in items:
        kinds[item.kind] += 1
        shown += [item] if kinds[item.kind] <= OF_A_KIND or "all" in request.args else []
    people = [*view.access.people.values()]
    chart = chart_of(log.per_day() if log else {}, first, today)
    return render_template(
        "today.html",
        today=today,
        items=shown,
        hidden=len(items) - len(shown),
        is_new=not (view.doors and any(person.enrolled or person.pin for person in people)),
        newcomer=next((person for person in people if standings.of(person) is NOT_ENROLLED), None),
        active=sum(standings.of(person) in (ACTIVE, LOCKED) for person in people),
        online=sum(door.status is not None and not is_offline(door) for door in view.doors.values()),
        chart=chart,
        counts=next((bar.counts for bar in chart.bars if bar.day == today), Counter()),
    )


@pages.post("/dismiss")
def dismiss() -> ResponseReturnValue:
    """A job's failure stays on every screen if its own page was left before it ended."""
    for job in the_desk().jobs:
        job.is_seen |= job.id == request.args.get("job")
    return go_to("today.show")


@pages.route("/changes", methods=["GET", "POST"])
def changes() -> ResponseReturnValue:
    desk = the_desk()
    view = desk.overview()
    is_older = may_be_older(view)
    shown = [is_older, *view.changes]
    # Not by their words: to a publication, a renewal after the end date is a change of dates.
    approved = {(change.door, change.user) for change in view.changes if change.widens}

    def apply(tell: Tell) -> Report[Any]:
        with site_lock(desk.folder):
            if desk.read_signatures().changes != view.changes:
                raise EdgesigError("The folder holds other changes than were shown; review them again")
            return publish(
                desk.folder, desk.key_path, tell, is_older, lambda each: (each.door, each.user) in approved
            )

    if is_confirmed(shown):
        return begin(Job("Apply the changes"), apply, "today.show")
    return render_template(
        "changes.html",
        gains=told([change for change in view.changes if change.widens]),
        losses=told([change for change in view.changes if not change.widens]),
        is_older=is_older,
        token=token_of(shown),
    )

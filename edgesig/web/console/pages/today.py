"""Today, the first steps of a new site, and the review of changes that were made elsewhere."""

from collections import Counter
from datetime import date, timedelta
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.site.log.query import Filter
from edgesig.site.overview import AccessStatus
from edgesig.site.results import Problem, SiteReport, Tell
from edgesig.web.console.attention import RECENT_DAYS, needs_attention
from edgesig.web.console.chart import chart_of, start_of
from edgesig.web.console.context import begin, go_to, is_confirmed, the_desk, the_rounds, token_of
from edgesig.web.console.jobs import Job, is_never_awaited
from edgesig.web.console.standing import Standings, is_offline, may_be_older, to_review

OF_A_KIND = 4  # items, unless all are asked for

pages = Blueprint("today", __name__)


@pages.get("/")
def show() -> str:
    desk, today = the_desk(), date.today()
    view, first = desk.overview(), today - timedelta(RECENT_DAYS - 1)
    log, fault = None, the_rounds().fault
    try:
        log = desk.log(Filter(since=start_of(first)))
    except EdgesigError as error:
        fault = str(error)
    standings = Standings(view)
    items, kinds, shown = needs_attention(desk, standings, log, fault), Counter[str](), []
    for item in items:
        kinds[item.kind] += 1
        shown += [item] if kinds[item.kind] <= OF_A_KIND or "all" in request.args else []
    people = [*view.people.values()]
    chart = chart_of({} if log is None else log.per_day(), first, today)
    has_begun = view.tombstones.by_id or any(each.granted.enrolment or each.granted.pin for each in people)
    return render_template(
        "today.html",
        today=today,
        items=shown,
        hidden=len(items) - len(shown),
        is_new=not (view.doors and has_begun),
        newcomer=next(iter(people), None),
        active=sum(standings.of(person) is AccessStatus.ACTIVE for person in people),
        online=sum(each.door.status is not None and not is_offline(each) for each in view.doors.values()),
        chart=chart,
        counts=next((bar.counts for bar in chart.bars if bar.day == today), Counter()),
    )


@pages.post("/check")
def check() -> ResponseReturnValue:
    """Reads the folder again, and is done only if nothing in it is unclear."""
    desk, rounds = the_desk(), the_rounds()

    def work(tell: Tell) -> SiteReport[Any]:
        rounds.make()
        desk.key()
        unclear = [problem for problem in desk.overview().state.problems if not problem.needs_accept]
        return SiteReport(problems=[Problem(rounds.fault)] if rounds.fault else unclear)

    return begin(Job("Check the site's folder", lacks=is_never_awaited), work, "today.show")


@pages.post("/dismiss")
def dismiss() -> ResponseReturnValue:
    """A job's failure stays on every screen if its own page was left before it ended."""
    for job in the_desk().jobs:
        job.is_seen |= job.id == request.args.get("job")
    return go_to("today.show")


@pages.route("/changes", methods=["GET", "POST"])
def changes() -> ResponseReturnValue:
    desk = the_desk()
    view = desk.read_files() if request.method == "POST" else desk.overview()
    is_older, doubts = may_be_older(view), [each.text for each in view.state.problems if each.needs_accept]
    listed = [*to_review(view), *desk.held_changes]
    asked = [is_older, *doubts, *listed]
    if is_confirmed(asked):
        accept = is_older or bool(doubts or desk.held_changes)
        return begin(Job("Apply the changes"), lambda tell: desk.publish(listed, tell, accept), "today.show")
    return render_template(
        "changes.html",
        rules=[change for change in listed if not change.person],
        gains=[change for change in listed if change.person and change.widens],
        losses=[change for change in listed if change.person and not change.widens],
        doubts=doubts,
        is_older=is_older or bool(desk.held_changes),
        token=token_of(asked),
        error="The folder has changed meanwhile. Review it again." if request.method == "POST" else None,
    )

"""The list of people."""

from flask import Blueprint, render_template, request

from edgesig.web.console.context import the_desk
from edgesig.web.console.paging import Page
from edgesig.web.console.search import matching
from edgesig.web.console.standing import ALL_TAGS, Standings

pages = Blueprint("people", __name__)


@pages.get("/people")
def show() -> str:
    view, search, status = the_desk().overview(), request.args.get("search", ""), request.args.get("status")
    standings = Standings(view)
    found = matching(sorted(view.people.values(), key=lambda person: person.name.casefold()), search)
    found = [person for person in found if not status or standings.tag(person).label == status]
    page = Page(len(found))
    rows = [(person, standings.tag(person)) for person in found[page.offset : page.end]]
    statuses = [("", "Everyone"), *((each.label, each.label) for each in ALL_TAGS)]
    return render_template("people.html", rows=rows, page=page, statuses=statuses)

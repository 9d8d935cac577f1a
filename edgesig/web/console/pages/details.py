"""The forms that hire someone, or change their name, badges, doors, dates and hours."""

import time
from dataclasses import replace
from http import HTTPStatus

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.site import editing
from edgesig.site.dates import read_period
from edgesig.site.editing import Conflict, Edit, NameTaken
from edgesig.site.model import Person, RosterEntry
from edgesig.site.settings import SiteToml
from edgesig.web.console import words
from edgesig.web.console.context import (
    begin,
    is_confirmed,
    refuse_leaver,
    shown,
    the_desk,
    the_person,
    token_of,
)
from edgesig.web.console.jobs import Job
from edgesig.web.console.rows import ALL_DOORS, Fields, edited_rows, fields_of, with_badge

CHANGED_MEANWHILE = (
    "Someone else changed this person while you were editing. "
    "The form now shows their change; make yours again."
)

pages = Blueprint("details", __name__)


@pages.route("/people/hire", methods=["GET", "POST"])
def hire() -> ResponseReturnValue:
    return _answer(None)


@pages.route("/person/edit", methods=["GET", "POST"])
@pages.route("/person/badge", methods=["GET", "POST"], endpoint="badge")
def edit() -> ResponseReturnValue:
    return _answer(the_person())


def _answer(person: Person | None) -> ResponseReturnValue:
    if request.method == "GET":
        return _form(person)
    if "back" in request.form:
        return _form(person, as_typed=True)
    try:
        if person:
            refuse_leaver(person)
        return _review(_edit(person), person)
    except Conflict:
        the_desk().read_files()
        return _form(the_person(), CHANGED_MEANWHILE)
    except EdgesigError as error:
        return _form(person, str(error), as_typed=True)


def _edit(person: Person | None) -> Edit:
    before, desk = shown(RosterEntry), the_desk()
    if request.endpoint == "details.badge":
        if not (badge := request.form["badge"].strip()):
            raise EdgesigError("Type or swipe the new badge")
        entry = RosterEntry(before.name, with_badge(before.rows, badge, request.form.get("replaces", "")))
    else:
        typed = _typed(before)
        if not (person or typed[0].doors) and desk.overview().doors:
            raise EdgesigError("Tick the doors that they may open")
        entry = RosterEntry(request.form["name"], edited_rows(before.rows, typed, desk.settings()))
    return Edit(entry, person.id, before) if person else Edit(entry)


def _review(edit: Edit, person: Person | None) -> ResponseReturnValue:
    """Saves at once, unless the edit gives access or looks like a mistake."""
    desk, taken = the_desk(), None
    try:
        changes = editing.preview(desk.folder, edit)
    except NameTaken as error:
        taken, edit = error, replace(edit, is_namesake=True)
        changes = editing.preview(desk.folder, edit)
    passed = _passed_end_dates(edit, desk.settings())
    asked = [*changes, *passed, taken and str(taken)]
    if (taken or passed or any(change.widens for change in changes)) and not is_confirmed(asked):
        return render_template(
            "review.html", person=person, changes=changes, taken=taken, passed=passed, token=token_of(asked)
        )
    saved, _ = editing.save(desk.folder, edit)
    job = Job(f"{'Change' if person else 'Hire'} {edit.entry.name.strip()}", saved)
    return begin(job, lambda tell: desk.publish(changes, tell))


def _passed_end_dates(edit: Edit, settings: SiteToml) -> list[str]:
    """Those that this edit brings."""
    earlier = {row.get("until") for row in edit.expected.rows} if edit.expected else set()
    typed = sorted({row.get("until", "") for row in edit.entry.rows} - earlier)
    ends = (read_period("", until, settings.dates, settings.zone).end for until in typed)
    return [words.last_day(end, settings.zone) for end in ends if end and end <= time.time()]


def _form(person: Person | None, error: str | None = None, as_typed: bool = False) -> ResponseReturnValue:
    view = the_desk().overview()
    settings, entry = the_desk().settings(), person.latest_entry if person else RosterEntry("")
    if as_typed:
        entry = shown(RosterEntry)
        rows = _typed(entry)
    else:
        only_door = frozenset(view.doors if len(view.doors) == 1 and not person else ())
        rows = [*(fields_of(row, settings) for row in entry.rows), Fields(doors=only_door)]
    named = sorted({door for row in rows for door in row.doors})
    page = render_template(
        "badge.html" if request.endpoint == "details.badge" else "details.html",
        person=person,
        entry=entry,
        typed_name=request.form.get("name", "") if as_typed else entry.name,
        rows=rows,
        groups=settings.groups,
        blank=Fields(),
        doors=[*dict.fromkeys([ALL_DOORS, *view.doors, *settings.groups, *named])],
        error=error,
    )
    return page, HTTPStatus.UNPROCESSABLE_ENTITY if error else HTTPStatus.OK


def _typed(entry: RosterEntry) -> list[Fields]:
    """The fields of each of the entry's rows, and of one more."""

    def fields(place: int) -> Fields:
        badge, start, until, hours = (
            request.form.get(f"{name}-{place}", "").strip() for name in ("badge", "start", "until", "hours")
        )
        return Fields(badge, frozenset(request.form.getlist(f"doors-{place}")), start, until, hours)

    return [fields(place) for place in range(len(entry.rows) + 1)]

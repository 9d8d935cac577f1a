"""Puts the console's pages together."""

import sys
from collections.abc import Callable
from datetime import datetime
from http import HTTPStatus
from pathlib import Path

import msgspec
from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from edgesig.errors import EdgesigError
from edgesig.site.overview import Overview
from edgesig.site.results import cause_of
from edgesig.site.watching.rounds import SOONEST, WATCHED
from edgesig.site.watching.watcher import Watcher
from edgesig.web.console import standing, troubles, words
from edgesig.web.console.context import name_of, the_desk
from edgesig.web.console.desk import Desk
from edgesig.web.console.jobs import Job
from edgesig.web.console.once import answer_forms_once
from edgesig.web.console.pages import (
    alarms,
    backup,
    column,
    details,
    doors,
    enrol,
    log,
    people,
    person,
    report,
    today,
)
from edgesig.web.serving import PrivateServer, new_app

FILTERS = (
    *(words.ago, words.counted, words.day, words.day_and_time, words.duration, words.explain),
    *(words.is_change, words.last_day, words.listed, words.outcome_of, words.sentence),
    *(
        words.by_times,
        words.fits_date_field,
        words.typed_day,
        standing.door_tag,
        standing.is_offline,
        name_of,
    ),
    *(standing.proposed_access, troubles.troubles_at, alarms.banners),
)


def console_app(desk: Desk) -> Flask:
    app = new_app(__package__)
    app.extensions["desk"] = desk
    for screen in today, column, people, person, details, enrol, doors, alarms, log, report, backup:
        app.register_blueprint(screen.pages)
    for function in FILTERS:
        app.add_template_filter(function)
    app.add_template_filter(lambda row: msgspec.json.encode(row).decode(), "as_json")
    app.add_template_filter(lambda moment: f"{datetime.fromtimestamp(moment):%H:%M:%S}", "clock")
    app.add_template_filter(lambda text: words.for_staff(text, desk.folder), "for_staff")
    app.add_template_filter(lambda changes: standing.told(changes, desk.overview()), "told")
    answer_forms_once(app)
    app.context_processor(_on_every_page)
    for kind in EdgesigError, OSError:
        app.register_error_handler(kind, _fault)
    app.register_error_handler(HTTPStatus.NOT_FOUND, _not_found)
    return app


def serve(folder: Path, key_path: Path, port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. `announce` is given the address. The folder is made if need be."""
    desk = Desk(folder, key_path)
    server = PrivateServer(console_app(desk), port)
    desk.read_files()  # a site that cannot be read at all is refused now, and not on every page
    sys.setswitchinterval(0.0005)  # or a page waits 5 ms after each read while the doors are being visited
    with Watcher(folder, key_path, desk.rounds):
        announce(server.address)
        server.run()


def _on_every_page() -> dict[str, object]:
    if request.endpoint is None or request.environ.get("edgesig.failed"):
        return {}
    desk = the_desk()
    desk.rounds.hurry(SOONEST if request.headers.get("Sec-Fetch-Mode") == "navigate" else WATCHED)
    # Before the overview, so that a job is never shown as finished beside the site as it was before.
    running = desk.running
    view = desk.overview()
    return {
        "view": view,
        "zone": view.state.settings.zone,
        "site_name": desk.folder.resolve().name,
        "running": running,
        "finished": _jobs_to_show([job for job in desk.jobs if job not in running], view),
        "is_busy": running or desk.rounds.has_news_soon,
    }


def _jobs_to_show(finished: list[Job], view: Overview) -> list[Job]:
    """The job that the address names, and then each failure that nobody has seen yet."""
    asked = [job for job in finished if job.id == request.args.get("job")]
    for job in asked:
        job.is_seen = True
    return asked + [job for job in finished if not job.is_seen and job.result(view).tone == "bad"]


def _fault(error: EdgesigError | OSError) -> ResponseReturnValue:
    request.environ["edgesig.failed"] = True
    page = render_template("fault.html", title="This cannot be done now", text=cause_of(error))
    return page, HTTPStatus.CONFLICT


def _not_found(error: HTTPException) -> ResponseReturnValue:
    text = error.description if request.endpoint else "There is no such page."
    return render_template("fault.html", title="Not found", text=text), HTTPStatus.NOT_FOUND

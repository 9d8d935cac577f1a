"""The report for an auditor."""

from datetime import date, timedelta
from http import HTTPStatus

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.site.dates import read_period
from edgesig.web.console.context import csv_download, the_desk
from edgesig.web.console.report import AuditReport

pages = Blueprint("report", __name__, url_prefix="/report")


@pages.get("")
def ask(error: str | None = None) -> str:
    view = the_desk().overview()
    removed = [(door, f"{door} (removed)") for door in view.state.retired if door not in view.doors]
    return render_template(
        "ask_report.html",
        doors=[("", "All doors"), *((door, door) for door in view.doors), *removed],
        first=request.args.get("from", date.today() - timedelta(30)),
        last=request.args.get("to", date.today()),
        error=error,
    )


@pages.get("/page")
def page() -> ResponseReturnValue:
    try:
        return Response(_report().html(url_for("static", filename="report.css")), mimetype="text/html")
    except EdgesigError as error:
        return ask(str(error)), HTTPStatus.UNPROCESSABLE_ENTITY


@pages.get("/csv")
def download() -> ResponseReturnValue:
    try:
        return csv_download("report", _report().csv_lines())
    except EdgesigError as error:
        return ask(str(error)), HTTPStatus.UNPROCESSABLE_ENTITY


def _report() -> AuditReport:
    desk, (door, first, last) = the_desk(), (request.args.get(name, "") for name in ("door", "from", "to"))
    if (key := desk.key()) is None:
        raise EdgesigError("There is nothing to report until the site has a door")
    return AuditReport(desk.site, key, read_period(first, last), [door] if door else [])

"""The report for an auditor."""

from datetime import date, timedelta

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.site.dates import read_period
from edgesig.web.console.context import csv_download, the_desk
from edgesig.web.console.report import AuditReport

pages = Blueprint("report", __name__, url_prefix="/report")


@pages.get("")
def ask() -> str:
    doors = [("", "All doors"), *((door, door) for door in the_desk().overview().doors)]
    return render_template(
        "ask_report.html", doors=doors, first=date.today() - timedelta(30), last=date.today()
    )


@pages.get("/page")
def page() -> Response:
    return Response(_report().html(url_for("static", filename="report.css")), mimetype="text/html")


@pages.get("/csv")
def download() -> ResponseReturnValue:
    return csv_download("report", _report().csv_lines())


def _report() -> AuditReport:
    desk, (door, first, last) = the_desk(), (request.args.get(name, "") for name in ("door", "from", "to"))
    if (key := desk.key()) is None:
        raise EdgesigError("There is nothing to report until the site has a door")
    return AuditReport(desk.site, key, read_period(first, last), [door] if door else [])

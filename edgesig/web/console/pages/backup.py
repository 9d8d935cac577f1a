"""The whole site as one encrypted download."""

from http import HTTPStatus

from flask import Blueprint, render_template, request, send_file
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.site.recovery.backups import last_backup, note_backup
from edgesig.web.console.backup import Backup
from edgesig.web.console.context import go_to, the_desk

pages = Blueprint("backup", __name__, url_prefix="/backup")


@pages.get("")
def show(error: str | None = None) -> str:
    last = last_backup(the_desk().folder)
    return render_template("backup.html", last=last and last.timestamp(), error=error)


@pages.post("")
def make() -> ResponseReturnValue:
    desk, passphrase = the_desk(), request.form["passphrase"]
    try:
        if passphrase != request.form["again"]:
            raise EdgesigError("The two passphrases differ; type them again")
        earlier, desk.backup = desk.backup, Backup(desk.folder, desk.key_path, passphrase)
    except EdgesigError as error:
        return show(str(error)), HTTPStatus.UNPROCESSABLE_ENTITY
    if earlier:
        earlier.discard()
    return go_to("backup.ready")


@pages.route("/ready", methods=["GET", "POST"])
def ready() -> ResponseReturnValue:
    """The page starts the download, and its form says that the file has been saved."""
    desk = the_desk()
    if (backup := desk.backup) is None:
        return go_to("backup.show")
    if request.method == "GET" or not backup.was_downloaded:
        return render_template("backup_ready.html", backup=backup)
    note_backup(desk.folder, backup.made)
    desk.backup = None
    backup.discard()
    return go_to("backup.show")


@pages.get("/file")
def download() -> ResponseReturnValue:
    if (backup := the_desk().backup) is None:
        return go_to("backup.show")
    backup.was_downloaded = True
    return send_file(backup.file, "application/octet-stream", as_attachment=True)

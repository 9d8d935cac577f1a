"""The whole site as one encrypted download."""

import tempfile
from collections.abc import Iterator
from datetime import date
from functools import partial
from http import HTTPStatus
from pathlib import Path

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.private import write_private
from edgesig.site.recovery.backups import BACKED_UP, back_up, last_backup
from edgesig.site.register import site_lock
from edgesig.web.console.context import go_to, the_desk
from edgesig.web.console.desk import Desk

CHUNK_BYTES = 1 << 20

pages = Blueprint("backup", __name__)


@pages.get("/backup")
def show(error: str | None = None) -> str:
    last = last_backup(the_desk().folder)
    return render_template("backup.html", last=last and last.timestamp(), error=error)


@pages.post("/backup")
def download() -> ResponseReturnValue:
    desk, passphrase = the_desk(), request.form["passphrase"]
    scratch = tempfile.TemporaryDirectory(prefix="edgesig-backup-")
    file = Path(scratch.name) / f"edgesig-{date.today()}.backup"
    try:
        if passphrase != request.form["again"]:
            raise EdgesigError("The two passphrases differ; type them again")
        desk.downloaded_backup = _back_up_uncounted(desk, file, passphrase)
    except EdgesigError as error:
        scratch.cleanup()
        return show(str(error)), HTTPStatus.UNPROCESSABLE_ENTITY

    def content() -> Iterator[bytes]:
        with scratch, file.open("rb") as stream:
            yield from iter(partial(stream.read, CHUNK_BYTES), b"")

    headers = {
        "Content-Disposition": f'attachment; filename="{file.name}"',
        "Content-Length": str(file.stat().st_size),
    }
    return Response(content(), mimetype="application/octet-stream", headers=headers)


@pages.post("/backup/saved")
def saved() -> ResponseReturnValue:
    desk = the_desk()
    made, desk.downloaded_backup = desk.downloaded_backup, None
    if made is None:
        return show("Download a backup first"), HTTPStatus.UNPROCESSABLE_ENTITY
    write_private(desk.folder / BACKED_UP, made)
    return go_to("backup.show")


def _back_up_uncounted(desk: Desk, file: Path, passphrase: str) -> bytes:
    """A server cannot tell whether a download was kept, so the site's record waits for `saved`."""
    record = desk.folder / BACKED_UP
    with site_lock(desk.folder):
        before = record.read_bytes() if record.exists() else b""
        try:
            back_up(desk.folder, desk.key_path, file, passphrase)
            return record.read_bytes()
        finally:
            write_private(record, before)

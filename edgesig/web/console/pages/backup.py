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
from edgesig.site.recovery.backups import back_up, last_backup
from edgesig.web.console.context import the_desk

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
        back_up(desk.folder, desk.key_path, file, passphrase)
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

"""Bundles: receiving one, and who is in the one in service."""

import asyncio
import base64
from itertools import islice
from pathlib import Path

from edgesig.bundle.contents import Person
from edgesig.bundle.reader import Bundle
from edgesig.daemon.admin.common import described, entry, uninterrupted
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.connection import Call
from edgesig.errors import Code, EdgesigError
from edgesig.protocol import admin
from edgesig.protocol.errors import InvalidParameter
from edgesig.protocol.messages import Empty

MAX_BUNDLE_BYTES = 2 << 30
PEOPLE_A_PAGE = 200


async def upload(kiosk: Kiosk, call: Call, request: admin.Upload) -> Empty:
    try:
        content = base64.b64decode(request.data, validate=True)
    except ValueError:
        raise InvalidParameter("data") from None
    connection = call.connection
    if connection.upload is None:
        connection.upload = kiosk.bundles.new_incoming()
    await asyncio.to_thread(_append_to, connection.upload, content)
    return Empty()


@uninterrupted
async def install(kiosk: Kiosk, call: Call, request: admin.Install) -> admin.Installed:
    path, call.connection.upload = call.connection.upload or kiosk.bundles.new_incoming(), None
    key, pen, bundles = kiosk.in_service.key, kiosk.pad.pen, kiosk.bundles
    try:
        if key is None:
            raise EdgesigError(kiosk.in_service.problem, Code.NO_KEY)
        erased = await asyncio.to_thread(bundles.install, path, key, pen.channels if pen else None)
    except EdgesigError as error:
        cause = str(error).removeprefix(f"{path}: ")
        await kiosk.store.note_admin(entry(call, "install", None, "refused", cause))
        raise EdgesigError(f"{request.name}: {cause}", error.code) from None
    finally:
        path.unlink(missing_ok=True)
    await kiosk.switch_to(await asyncio.to_thread(bundles.put_in_service, bundles.installed, key))
    await kiosk.store.note_admin(entry(call, "install", reason=f"sequence {kiosk.bundle.sequence}"))
    return admin.Installed(described(kiosk.bundle), erased)


async def people(kiosk: Kiosk, call: Call, request: admin.People) -> admin.Roster:
    call.require_more()
    key, in_service = kiosk.in_service.key, kiosk.in_service.bundle
    if not (key and in_service):
        return admin.Roster([])
    with Bundle(in_service.path, key) as bundle:  # a handle of its own, so that changes need not wait
        everyone = map(_listed, bundle.people())
        while len(page := await asyncio.to_thread(list, islice(everyone, PEOPLE_A_PAGE))) == PEOPLE_A_PAGE:
            await call.progress(admin.Roster(page))
    return admin.Roster(page)


def _listed(person: Person) -> admin.Person:
    pin = person.pin
    return admin.Person(
        person.name,
        list(person.badges),
        person.valid_from,
        person.valid_until,
        person.enrolment,
        pin.id if pin else None,
        pin.until if pin else None,
    )


def _append_to(path: Path, content: bytes) -> None:
    with path.open("r+b") as stream:  # which, unlike appending, cannot bring back a discarded upload
        if stream.seek(0, 2) + len(content) > MAX_BUNDLE_BYTES:
            raise EdgesigError(f"a bundle takes at most {MAX_BUNDLE_BYTES >> 30} GiB")
        stream.write(content)

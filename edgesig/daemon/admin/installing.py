"""Policies: receiving one, narrowing it, and who is in the one in service."""

import asyncio
import base64
import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from edgesig.bundle.keys import KioskKey
from edgesig.bundle.policy import DoorFiles, Grant
from edgesig.bundle.reader import OpenBundle
from edgesig.daemon import overwriting
from edgesig.daemon.admin.common import described, entry, uninterrupted
from edgesig.daemon.config import Config, load_config
from edgesig.daemon.door_files import texts_to_write
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.policy import writing
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.rpc.upload import UploadBuffer
from edgesig.errors import Code, EdgesigError
from edgesig.protocol import admin
from edgesig.protocol.errors import InvalidParameter
from edgesig.protocol.messages import Empty
from firmware_io.errors import PenError

log = logging.getLogger(__name__)


async def upload(kiosk: Kiosk, call: Call, request: admin.Upload) -> Empty:
    try:
        content = base64.b64decode(request.data, validate=True)
    except ValueError:
        raise InvalidParameter("data") from None
    if call.connection.upload is None:
        call.connection.upload = UploadBuffer(kiosk.bundles.new_incoming)
    try:
        await asyncio.to_thread(call.connection.upload.append, content)
    except (EdgesigError, OSError):
        _take_upload(kiosk, call).close()  # so that the next upload does not begin with half of this one
        raise
    return Empty()


@uninterrupted
async def install(kiosk: Kiosk, call: Call, request: admin.Install) -> admin.Installed:
    key, present = kiosk.in_service.key, kiosk.in_service.policy
    with closing(_take_upload(kiosk, call)) as uploaded:
        path = await asyncio.to_thread(uploaded.as_file)
        in_place = bool(request.whole and present and not present.damage and present.path.exists())
        try:
            if key is None:
                raise EdgesigError(kiosk.in_service.problem, Code.NO_KEY)
            with present.unchanging() if present and in_place else nullcontext():
                erased = await asyncio.to_thread(_store, kiosk, path, key, request.whole, in_place)
                in_service = await asyncio.to_thread(kiosk.bundles.open, key)
        except writing.PartsMissing as missing:
            return admin.Installed(None, missing=missing.digests)
        except EdgesigError as error:
            if present and error.code == Code.BUNDLE_DAMAGED and str(error).startswith(f"{present.path}: "):
                present.damage = error
            cause = str(error).removeprefix(f"{path}: ")
            await kiosk.store.note_admin(entry(call, "install", outcome="refused", reason=cause))
            raise EdgesigError(f"{request.name}: {cause}", error.code) from None
    await kiosk.switch_to(in_service)
    kiosk.announce()
    await finish_files(kiosk)
    with suppress(EdgesigError, OSError):  # the next install tries again
        await asyncio.to_thread(kiosk.bundles.remove_superseded, key, kiosk.policy)
    await kiosk.store.note_admin(entry(call, "install", reason=f"sequence {kiosk.policy.sequence}"))
    return admin.Installed(described(kiosk.policy), erased)


@uninterrupted
async def narrow(kiosk: Kiosk, call: Call, request: admin.Narrow) -> Empty:
    with closing(_take_upload(kiosk, call)) as uploaded:
        policy = kiosk.policy
        count = await asyncio.to_thread(lambda: policy.narrowing.narrow(policy.grants(), uploaded.content()))
    kiosk.end_what_is_withdrawn()
    try:
        await asyncio.to_thread(policy.narrowing.save)
    except OSError:  # it holds in memory, and `Status` warns
        kiosk.held_up.set()
    if count:
        await kiosk.store.note_admin(entry(call, "narrow", reason=f"people: {count}"))
    return Empty()


async def people(kiosk: Kiosk, call: Call, request: admin.People) -> admin.Roster:
    call.require_more()
    after = ""
    while (policy := kiosk.in_service.policy) and (page := policy.page(after)):
        await call.progress(
            admin.Roster(list(map(_listed, filter(None, map(policy.narrowing.remainder, page)))))
        )
        after = page[-1].person
        await asyncio.sleep(0)
    return admin.Roster([])


async def finish_files(kiosk: Kiosk) -> None:
    """Puts the policy's settings in force, and writes its files if a power cut came before that was done."""
    key, policy = kiosk.in_service.key, kiosk.in_service.policy
    if not (key and policy and policy.unwritten_files != DoorFiles()):
        return

    def write() -> Config:
        with _writing_files(kiosk, policy.unwritten_files):
            pass
        return load_config(kiosk.config.path, kiosk.config.flags)

    try:
        config = await asyncio.to_thread(write)
        if policy.unwritten_files.settings is not None:
            kiosk.check_config(config)
            kiosk.use_config(config)
        await asyncio.to_thread(writing.note_files_written, policy.path, key)
    except (EdgesigError, PenError, OSError) as error:
        log.error("the site's settings and wiring are not all in force: %s", error)


def _store(kiosk: Kiosk, path: Path, key: KioskKey, whole: bool, in_place: bool) -> list[str]:
    pen = kiosk.pad.pen
    with OpenBundle(path, key) as bundle, ExitStack() as files:
        files.enter_context(_writing_files(kiosk, bundle.policy.files))
        erased = kiosk.bundles.install(bundle, key, whole, in_place, pen.channels if pen else None)
        with suppress(OSError):  # the policy is stored, so it goes into service; `finish_files` tries again
            files.close()
    return erased


@contextmanager
def _writing_files(kiosk: Kiosk, files: DoorFiles) -> Iterator[None]:
    """Checks the files and takes their space, and writes them if the block succeeds."""
    config = kiosk.config
    texts = texts_to_write(config, files)
    if config.path in texts:
        kiosk.check_config(load_config(config.path, config.flags, texts[config.path]))
    with ExitStack() as stack:
        for path, text in texts.items():
            stack.enter_context(overwriting.replacing(path, text.encode()))
        yield


def _take_upload(kiosk: Kiosk, call: Call) -> UploadBuffer:
    uploaded, call.connection.upload = call.connection.upload, None
    return uploaded or UploadBuffer(kiosk.bundles.new_incoming)


def _listed(grant: Grant) -> admin.Person:
    pin, schedule = grant.pin, grant.schedule
    return admin.Person(
        grant.name,
        list(grant.badges),
        schedule.start,
        schedule.end,
        grant.enrolment or "",
        pin.id if pin else None,
        pin.until if pin else None,
        grant.person,
        schedule.hours,
    )

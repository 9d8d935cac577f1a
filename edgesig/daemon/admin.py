"""io.edgesig.Admin: what the owner calls."""

import asyncio
import base64
import functools
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection as Transaction
from typing import Any

from edgesig.daemon.bundles import InService
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.pad.capture import Unusable
from edgesig.daemon.rpc.connection import Call, Connection
from edgesig.daemon.rpc.server import version
from edgesig.daemon.state import audit, history, lockout
from edgesig.daemon.state.audit import Entry
from edgesig.daemon.state.database import StateError
from edgesig.errors import EdgesigError
from edgesig.names import user_name
from edgesig.protocol.interface import Handler, Interface
from edgesig.protocol.samples import samples_to_json
from edgesig.protocol.varlink import ADMIN, Parameters, VarlinkError, invalid
from firmware_io.sample import Sample

MAX_BUNDLE_BYTES = 2 << 30


class Admin:
    def __init__(self, kiosk: Kiosk) -> None:
        self.kiosk = kiosk
        self.records = kiosk.records
        self.uploads: dict[Connection, Path] = {}
        questions: list[Handler] = [self.status, self.upload, self.log, self.summary, self.capture]
        changes: list[Handler] = [self.install, self.revoke, self.unlock, self.forget, self.recover]
        handlers = {method.__name__.title(): explained(method) for method in questions}
        handlers |= {method.__name__.title(): self._uninterrupted(explained(method)) for method in changes}
        self.interface = Interface(ADMIN, handlers)

    async def status(self, call: Call) -> Parameters:
        def look_up(db: Transaction, now: float) -> Parameters:
            slowed = lockout.slowed_until(db, self.records.policy, now) is not None
            return {"locks": lockout.locks(db, now), "slowed": slowed}

        try:
            failures = await self.records.run(look_up)
        except StateError:  # it is among the problems
            failures = {"locks": [], "slowed": False}
        pad, pen = self.kiosk.pad, self.kiosk.pad.pen
        return {
            "version": version(),
            "problems": self.kiosk.problems(),
            "bundle": described(self.kiosk.in_service),
            "pen": {
                "spec": pad.spec,
                "name": pen.name if pen else None,
                "channels": sorted(pen.channels) if pen else [],
                "busy": pad.turn is not None,
            },
            **failures,
            "revoked": self.kiosk.ledger.revoked(),
            "erased": self.kiosk.ledger.erased_count(),
        }

    async def upload(self, call: Call, data: str) -> Parameters:
        try:
            content = base64.b64decode(data, validate=True)
        except ValueError:
            raise invalid("data") from None
        await asyncio.to_thread(append_to, self._upload_of(call.connection), content)
        return {}

    async def install(self, call: Call, name: str) -> Parameters:
        kiosk, path = self.kiosk, self._upload_of(call.connection)
        del self.uploads[call.connection]
        key, pen = kiosk.in_service.key, kiosk.pad.pen
        try:
            if key is None:
                raise EdgesigError(f"{path}: {kiosk.in_service.problem}")
            erased = await asyncio.to_thread(kiosk.store.install, path, key, pen.channels if pen else None)
        except EdgesigError as error:
            cause = str(error).removeprefix(f"{path}: ")
            await self._note(call, "install", None, "refused", cause)
            raise EdgesigError(f"{name}: {cause}") from None
        finally:
            path.unlink(missing_ok=True)
        kiosk.switch_to(await asyncio.to_thread(kiosk.store.put_in_service, kiosk.store.installed, key))
        await self._note(call, "install", None, reason=f"sequence {kiosk.bundle.sequence}")
        return {"bundle": described(kiosk.in_service), "erased": erased}

    async def revoke(self, call: Call, user: str, lift: bool | None) -> Parameters:
        ledger, (name, enrolled) = self.kiosk.ledger, self._person(user)
        names = (
            {name, user_name(user)} if lift else {name}
        )  # a badge may have been revoked before it was known
        changed = any(map(ledger.is_revoked, names)) == bool(lift)
        try:
            for each in names:
                await asyncio.to_thread(ledger.lift if lift else ledger.revoke, each)
        finally:
            if not lift:
                self.kiosk.end_attempt(name)
        await self._note(call, "lift" if lift else "revoke", name)
        return {"user": name, "enrolled": enrolled, "revoked": not lift, "changed": changed}

    async def unlock(self, call: Call, user: str | None) -> Parameters:
        name, enrolled = (None, True) if user is None else self._person(user)
        cleared = await self.records.run(lambda db, _: lockout.clear(db, name))
        if not (cleared or enrolled):
            raise EdgesigError(f"{name}: not enrolled at this door")
        await self._note(call, "unlock", name)
        return {"cleared": cleared}

    async def forget(self, call: Call, user: str) -> Parameters:
        kiosk, (name, enrolled) = self.kiosk, self._person(user)
        try:
            await asyncio.to_thread(kiosk.ledger.erase, name)
        finally:
            kiosk.end_attempt(name)
        key, bundle = kiosk.in_service.key, kiosk.in_service.bundle
        remaining = await asyncio.to_thread(kiosk.store.erase, name, kiosk.config, key)
        try:
            await self.records.run(functools.partial(erase_rows, name))
            await self.records.scrub()
        except StateError as error:
            remaining.append(str(error))
        if key and bundle:
            with suppress(EdgesigError):  # the ledger shuts them out of the open bundle too
                kiosk.switch_to(await asyncio.to_thread(kiosk.store.put_in_service, bundle.path, key))
        await self._note(call, "forget", None)
        return {"user": name, "enrolled": enrolled, "remaining": remaining}

    async def log(self, call: Call, user: str | None, limit: int | None) -> Parameters:
        call.require_more()
        if limit is not None and not 0 <= limit < 1 << 62:
            raise invalid("limit")
        name = None if user is None else self._person(user)[0]
        await self.records.tidy()
        after = (
            0 if limit is None else await self.records.run(lambda db, _: audit.before_last(db, name, limit))
        )
        while True:
            entries, after = await self.records.run(functools.partial(read_page, name, after))
            if len(entries) < audit.PAGE:
                return {"entries": entries}
            await call.progress(entries=entries)

    async def summary(self, call: Call) -> Parameters:
        await self.records.tidy()
        return {"users": await self.records.run(lambda db, _: audit.summary(db))}

    async def capture(self, call: Call, timeout: float | None) -> Parameters:
        call.require_more()
        timeout = self.kiosk.timeout(timeout)
        await self.kiosk.pad.find()
        with self.kiosk.pad.lend(drawn=True) as turn:
            await self._note(call, "capture", None)
            try:
                await turn.ready(timeout)
                await call.progress(state="ready")
                while (batch := await turn.take()) is not None:
                    if batch:
                        await call.progress(
                            state="writing", ink=samples_to_json(batch, turn.start, Sample._fields)
                        )
            except Unusable as unusable:
                return {"state": unusable.state, "reason": unusable.reason}
        return {"state": "done"}

    async def recover(self, call: Call) -> Parameters:
        replaced = await self.records.recover()
        if replaced:
            await self._note(call, "recover", None)
        return {"replaced": replaced}

    def _person(self, claim: str) -> tuple[str, bool]:
        """The name behind a name or badge, and whether the bundle holds it."""
        name = self.kiosk.enrolled_name(claim)
        return name or user_name(claim), name is not None

    def _upload_of(self, connection: Connection) -> Path:
        if connection not in self.uploads:
            self.uploads[connection] = self.kiosk.store.new_incoming()
            connection.cleanup.callback(self._discard_upload, connection)
        return self.uploads[connection]

    def _discard_upload(self, connection: Connection) -> None:
        if path := self.uploads.pop(connection, None):
            path.unlink(missing_ok=True)

    async def _note(
        self, call: Call, action: str, user: str | None, outcome: str = "done", reason: str | None = None
    ) -> None:
        await self.records.note_admin(Entry(call.peer.name, action, user, outcome, reason))

    def _uninterrupted(self, handler: Handler) -> Handler:
        """Changes are made one at a time, and finished even if the caller hangs up."""

        async def in_turn(call: Call, **arguments: Any) -> Parameters:
            async with self.kiosk.changing:
                return await handler(call, **arguments)

        return lambda call, **arguments: asyncio.shield(in_turn(call, **arguments))


def explained(handler: Handler) -> Handler:
    async def explaining(call: Call, **arguments: Any) -> Parameters:
        try:
            return await handler(call, **arguments)
        except (VarlinkError, ConnectionError):
            raise
        except EdgesigError as error:
            raise VarlinkError("Failed", reason=str(error)) from None
        except OSError as error:
            raise VarlinkError(
                "Failed", reason=f"{error.filename or 'the state folder'}: {error.strerror}"
            ) from None

    return explaining


def described(in_service: InService) -> Parameters | None:
    if not (bundle := in_service.bundle):
        return None
    return {
        "path": str(bundle.path),
        "sequence": bundle.sequence,
        "door": bundle.door,
        "method": bundle.recipe.method,
        "users": bundle.user_count,
    }


def append_to(path: Path, content: bytes) -> None:
    with path.open("r+b") as stream:  # which, unlike appending, cannot bring back a discarded upload
        if stream.seek(0, 2) + len(content) > MAX_BUNDLE_BYTES:
            raise EdgesigError(f"a bundle takes at most {MAX_BUNDLE_BYTES >> 30} GiB")
        stream.write(content)


def erase_rows(user: str, db: Transaction, now: float) -> None:
    lockout.clear(db, user)
    history.erase(db, user)
    audit.erase(db, user)


def read_page(user: str | None, after: int, db: Transaction, now: float) -> tuple[list[Parameters], int]:
    return audit.page(db, user, after)

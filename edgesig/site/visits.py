"""The steps of a contact at one door. Each leaves the door's record true, and may be repeated."""

import json
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from edgesig.errors import EdgesigError
from edgesig.formats.folder_names import folder_name
from edgesig.private import private_folder, write_private
from edgesig.protocol.admin import Forget, Forgotten, KioskStatus, Log, Revoke, ShutOut, Status
from edgesig.protocol.client import Caller
from edgesig.site.dates import ALWAYS
from edgesig.site.doors import is_first_release
from edgesig.site.grants import Grant, Grants, changes
from edgesig.site.holdings import held_at
from edgesig.site.register import OWN_FOLDER, DoorRecord, Register

T = TypeVar("T")

BATCH = 2000  # items in one message
RECEIPT_KEYS = f"{OWN_FOLDER}/receipt-keys"


def batches(items: Iterable[T]) -> Iterable[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, BATCH)), [])


def forget(
    admin: Caller, status: KioskStatus, user: str, aliases: list[str], hold: bool, exact: bool
) -> Forgotten:
    if not is_first_release(status):
        return admin.ask(Forget(user, aliases, hold, exact))
    forgotten = admin.ask(Forget(user))
    left = [alias for alias in aliases if sum(len(page.entries) for page in admin.follow(Log(alias, 1)))]
    remaining = ["its log has entries under a badge or former name; upgrade the kiosk"] if left else []
    return replace(forgotten, remaining=forgotten.remaining + remaining)


@dataclass
class Visit:
    door: str
    record: DoorRecord
    connect: Callable[[], Caller]
    vanished: Collection[str] = ()  # erased at the door since the last contact
    _admin: Caller | None = None
    _status: KioskStatus | None = None

    @property
    def admin(self) -> Caller:
        self._admin = self._admin or self.connect()
        return self._admin

    @property
    def is_reached(self) -> bool:
        return self._status is not None

    @property
    def status(self) -> KioskStatus:
        assert self._status is not None
        return self._status

    @property
    def is_another_door(self) -> bool:
        return self.status.bundle is not None and self.status.bundle.door != self.door

    def hang_up(self, for_good: bool = False) -> None:
        admin, self._admin = self._admin, None
        if for_good:
            self._status = None
        if admin:
            admin.close()

    def greet(self) -> None:
        self._status = self.record.status = self.admin.ask(Status())
        self.record.last_contact = time.time()

    def keep_receipt_key(self, folder: Path) -> None:
        """For good, so that a receipt outlives its kiosk."""
        if (key := self.status.receipt_key) is not None:
            name = folder_name(f"{self.door}-{key.get('x', '')[:12]}.jwk")
            if not (path := private_folder(folder / RECEIPT_KEYS) / name).exists():
                write_private(path, json.dumps(key).encode())

    def compare(self, register: Register, everyone: Collection[str]) -> None:
        """Finds what the door holds, and whether that is before or after what this folder last gave it."""
        record, bundle, published = self.record, self.status.bundle, self.record.published
        sequence = bundle.sequence if bundle else 0
        if bundle is None:
            record.holds = {}
        elif not is_first_release(self.status):
            if (sequence, bundle.users) != (record.sequence, len(record.holds)):
                before, record.holds = record.holds, held_at(self.admin)
                if sequence == record.sequence and self.status.erased:
                    self.vanished = before.keys() - record.holds.keys()
        elif sequence != record.sequence:  # it cannot say, so it may be anyone
            record.holds = dict.fromkeys(everyone, Grant(enrolment="")) | record.holds
        is_unknown = sequence > record.sequence and sequence not in register.sequences
        record.is_ahead = bool(bundle and is_unknown and (bundle.published or record.made))
        if not record.is_ahead:
            record.lacks_learnt |= sequence != record.sequence
            record.sequence = sequence
            record.due = dict(published) if sequence < record.made else None

    def shut_out(self, users: Collection[str]) -> None:
        if not (missing := sorted({*users} - {*self.status.revoked})):
            return
        if is_first_release(self.status):
            for user in missing:
                self.admin.ask(Revoke(user))
        else:
            for batch in batches(missing):
                self.admin.ask(ShutOut(batch))
        self._note_revoked({*self.status.revoked, *missing})

    def lift(self, user: str) -> None:
        self.admin.ask(Revoke(user, lift=True, exact=not is_first_release(self.status)))
        self._note_revoked({*self.status.revoked} - {user})
        self.record.stopgaps.discard(user)

    def overreach(self, target: Grants) -> set[str]:
        """Those whom the door gives something that `target` does not."""
        now, holds = time.time(), self.record.holds
        if is_first_release(self.status):  # it knows no dates, so today's count until the next contact
            target = {user: replace(g, period=ALWAYS) for user, g in target.items() if g.period.holds(now)}
        losers = {change.user for change in changes(self.door, holds, target) if change.narrows}
        return {user for user in losers if not holds[user].period.has_ended(now)}

    def install(self, path: Path) -> list[str]:
        """Gives the door what is due, and names those in it who were erased there."""
        assert self.record.due is not None
        if not path.exists():
            raise EdgesigError("its bundle must be made again; run `edgesig publish`")
        with path.open("rb") as stream:
            installed = self.admin.install(stream, path.name)
        self.record.holds = {
            name: grant for name, grant in self.record.due.items() if name not in installed.erased
        }
        self.record.sequence, self.record.due, self.record.is_ahead = installed.bundle.sequence, None, False
        self.record.lacks_learnt = True
        self.greet()
        return installed.erased

    def _note_revoked(self, users: Collection[str]) -> None:
        self._status = self.record.status = replace(self.status, revoked=sorted(users))

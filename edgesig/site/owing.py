"""What is still owed to a door, and the end of an erasure that had to wait for one."""

from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from edgesig.errors import EdgesigError
from edgesig.site.grants import changes
from edgesig.site.log.store import CollectedLog, log_folders
from edgesig.site.register import DoorRecord, Register
from edgesig.site.results import Refusal
from edgesig.site.visits import Visit, forget


def owed_to(door: str, register: Register, leavers: Collection[str]) -> Iterator[tuple[str | None, str]]:
    """Whom each debt concerns, and what it is."""
    record = register.doors.get(door) or DoorRecord()
    erasures = [user for user, erasure in register.erasures.items() if door in erasure.doors]
    revoked = {*record.status.revoked} if record.status else set()
    yield from ((user, "to be erased") for user in erasures)
    yield from ((user, "to be revoked") for user in record.holds if user in leavers and user not in revoked)
    if record.due is not None:
        out = {*leavers, *erasures}
        waiting = [(c.user, c.text) for c in changes(door, record.holds, record.due) if c.user not in out]
        yield from waiting
        if not waiting:
            yield None, "the latest bundle"
    if record.unlearn:
        yield None, "learning to be undone"


def finish_erasures_at(register: Register, visit: Visit) -> None:
    left = []
    for user, erasure in register.erasures.items():
        if visit.door in erasure.doors:
            remaining = forget(
                visit.admin, visit.status, user, erasure.aliases, erasure.hold, exact=True
            ).remaining
            visit.record.holds.pop(user, None)
            (visit.record.due or {}).pop(user, None)
            visit.record.stopgaps.discard(user)
            left += [f"{user} is not yet erased: {copy}" for copy in remaining]
            if not remaining:
                erasure.doors.discard(visit.door)
    visit.greet()
    if left:
        raise EdgesigError("; ".join(left))


def finish_erasures_here(folder: Path, register: Register, log: CollectedLog | None) -> None:
    """The collected log is cleaned each time, since a door that was down brings more entries."""
    others = [path for path in log_folders(folder) if not log or path != log.folder]
    unreached = []
    for user, erasure in list(register.erasures.items()):
        if log and not erasure.hold:
            log.erase([user, *erasure.aliases])
            log.save()
        for record in register.doors.values():
            if status := record.status:
                locks = [lock for lock in status.locks if lock.user != user]
                record.status = replace(status, locks=locks, revoked=[*filter(user.__ne__, status.revoked)])
        if others and not erasure.hold:
            unreached.append(user)
        elif not erasure.doors:
            del register.erasures[user]
    if unreached:
        raise Refusal(
            f"{others[0]}: this log may name {', '.join(unreached)}, and is under another key",
            "give the site's key with --key, carry the log over with `publish --old-key`, or delete it",
        )

"""Signatures that were learnt, or are held until staff confirm them. Their ink is sealed."""

from collections.abc import Collection
from json import dumps
from sqlite3 import Connection

from cryptography.exceptions import InvalidTag

from edgesig.bundle.layout import Cipher
from edgesig.matching.learning import MAX_LEARNT
from edgesig.protocol.admin import InkState, KeptInk

KEPT_FOR_UNDO = MAX_LEARNT
MAX_CHANGES = 50  # of one person's template that staff can look back on
MAX_HELD = 3
HELD_SECONDS = 14 * 86_400


def of_user(db: Connection, cipher: Cipher, user: str) -> list[KeptInk]:
    """Oldest first, with whatever ink is still kept."""
    rows = db.execute(
        "SELECT attempt, enrolment, time, state, vouched, sealed FROM inks WHERE user = ?"
        " ORDER BY position DESC",
        (user,),
    )
    found: list[KeptInk] = []
    room = MAX_LEARNT
    for attempt, enrolment, time, state, vouched, sealed in rows:
        ink = _unsealed(cipher, sealed, _role(user, enrolment, attempt))
        in_use = state == InkState.LEARNT and ink is not None and room > 0
        room -= in_use
        found.append(KeptInk(attempt, user, enrolment, time, InkState(state), bool(vouched), in_use, ink))
    return found[::-1]


def add(db: Connection, cipher: Cipher, kept: KeptInk, now: float) -> None:
    """As the person's newest, also if it was there before."""
    sealed = kept.ink and cipher.seal(kept.ink, _role(kept.user, kept.enrolment, kept.attempt))
    db.execute(
        "REPLACE INTO inks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        (kept.attempt, kept.user, kept.enrolment, kept.time, kept.state, kept.vouched, now, sealed),
    )
    older = "position IN (SELECT position FROM inks WHERE user = ? AND state = ? {}"
    older += " ORDER BY position DESC LIMIT -1 OFFSET ?)"
    db.execute(
        f"UPDATE inks SET sealed = NULL WHERE {older.format('AND sealed NOT NULL')}",
        (kept.user, InkState.LEARNT, MAX_LEARNT + KEPT_FOR_UNDO),
    )
    for state, most in (InkState.LEARNT, MAX_CHANGES), (InkState.HELD, MAX_HELD):
        db.execute(f"DELETE FROM inks WHERE {older.format('')}", (kept.user, state, most))


def retire(db: Connection, user: str, attempts: Collection[str]) -> None:
    db.executemany(
        "UPDATE inks SET sealed = NULL WHERE user = ? AND attempt = ? AND state = ?",
        [(user, attempt, InkState.LEARNT) for attempt in attempts],
    )


def undo(
    db: Connection, user: str | None, since: float | None, until: float | None, attempts: list[str] | None
) -> list[str]:
    """The rows stay, so that no other door's copy brings the ink back."""
    rows = db.execute(
        "UPDATE inks SET state = ?1, sealed = NULL WHERE state = ?2 AND user = coalesce(?3, user)"
        " AND time BETWEEN coalesce(?4, time) AND coalesce(?5, time)"
        " AND (?6 IS NULL OR attempt IN (SELECT value FROM json_each(?6))) RETURNING attempt",
        (InkState.UNDONE, InkState.LEARNT, user, since, until, None if attempts is None else dumps(attempts)),
    )
    return [attempt for (attempt,) in rows]


def holder(db: Connection, attempt: str) -> str | None:
    query = "SELECT user FROM inks WHERE attempt = ? AND state = ?"
    return next((user for (user,) in db.execute(query, (attempt, InkState.HELD))), None)


def enrolments(db: Connection) -> list[tuple[str, str]]:
    """Each user with ink, and the enrolment that it belongs to."""
    return db.execute("SELECT DISTINCT user, enrolment FROM inks ORDER BY user").fetchall()


def expire(db: Connection, now: float) -> None:
    db.execute("DELETE FROM inks WHERE state = ? AND running < ?", (InkState.HELD, now - HELD_SECONDS))


def erase(db: Connection, user: str, enrolment: str | None = None) -> None:
    db.execute("DELETE FROM inks WHERE user = ? AND enrolment = coalesce(?, enrolment)", (user, enrolment))


def _role(user: str, enrolment: str, attempt: str) -> bytes:
    return dumps([user, enrolment, attempt]).encode()


def _unsealed(cipher: Cipher, sealed: bytes | None, role: bytes) -> bytes | None:
    try:
        return cipher.unseal(sealed, role) if sealed else None
    except (InvalidTag, ValueError):  # changed, or sealed under a lost key: the enrolment alone still serves
        return None

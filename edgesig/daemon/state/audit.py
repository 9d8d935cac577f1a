"""The audit trail: who asked, for whom, when, and the outcome."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from sqlite3 import Connection

from edgesig.daemon.config import Policy
from edgesig.protocol.varlink import Parameters

PAGE = 500
DAY = 86_400


class Kind(StrEnum):
    """Each kind is bounded by itself, so that calls which cost nothing cannot push the others out."""

    SCORED = "scored"
    UNSCORED = "unscored"
    ADMIN = "admin"


@dataclass
class Entry:
    peer: str
    action: str
    user: str | None
    outcome: str = "interrupted"  # stays if the daemon dies, or the caller hangs up
    reason: str | None = None
    time: float = field(default_factory=time.time)


def append(db: Connection, kind: Kind, entry: Entry) -> int:
    row = (kind, entry.time, entry.peer, entry.action, entry.user, entry.outcome, entry.reason)
    return db.execute("INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0


def amend(db: Connection, row: int, entry: Entry) -> None:
    db.execute(
        "UPDATE log SET outcome = ?, reason = ? WHERE id = ? AND time = ?",
        (entry.outcome, entry.reason, row, entry.time),
    )


def trim(db: Connection, policy: Policy, kind: Kind) -> None:
    db.execute(
        "DELETE FROM log WHERE id IN (SELECT id FROM log WHERE kind = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
        (kind, policy.log_entries),
    )


def expire(db: Connection, policy: Policy) -> None:
    db.execute("DELETE FROM log WHERE time < ?", (time.time() - policy.log_days * DAY,))


def erase(db: Connection, user: str) -> None:
    db.execute("DELETE FROM log WHERE user = ?", (user,))


def before_last(db: Connection, user: str | None, limit: int) -> int:
    """The row after which the last `limit` entries come."""
    query = "SELECT id FROM log WHERE user IS coalesce(?, user) ORDER BY id DESC LIMIT 1 OFFSET ?"
    row = db.execute(query, (user, limit)).fetchone()
    return row[0] if row else 0


def page(db: Connection, user: str | None, after: int) -> tuple[list[Parameters], int]:
    """Entries past the row `after`, and the row to go on from."""
    cursor = db.execute(
        "SELECT id, time, peer, action, user, outcome, reason FROM log"
        " WHERE id > ? AND user IS coalesce(?, user) ORDER BY id LIMIT ?",
        (after, user, PAGE),
    )
    entries = [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor]
    for entry in entries:
        after = entry.pop("id")
        entry["time"] = datetime.fromtimestamp(entry["time"], UTC).isoformat(timespec="seconds")
    return entries, after


def summary(db: Connection) -> list[Parameters]:
    """Ranks as if everyone had one more success, since one refusal in one attempt says little."""
    rows = db.execute(
        "SELECT user, count(*) AS attempts, sum(outcome = 'no_match') AS refused FROM log"
        " WHERE kind = ? AND outcome IN ('match', 'no_match')"
        " GROUP BY user ORDER BY refused / (attempts + 1.0) DESC, user",
        (Kind.SCORED,),
    )
    return [{"user": user, "attempts": attempts, "refused": refused} for user, attempts, refused in rows]

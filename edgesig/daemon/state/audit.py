"""The audit trail: who asked, for whom, when, and the outcome. Entries are added, and never amended."""

import time
from collections.abc import Collection
from datetime import UTC, datetime
from enum import StrEnum, auto
from json import dumps
from sqlite3 import Connection
from typing import Any

import msgspec

from edgesig.protocol import chain
from edgesig.protocol.admin import Entry as Entry
from edgesig.protocol.admin import LogHead, Tally

PAGE = 500
DAY = 86_400
COLUMNS = ", ".join(Entry.__struct_fields__)
NAMED = "(user IN (SELECT value FROM json_each(:names)) OR partner IN (SELECT value FROM json_each(:names)))"
WANTED = "(:user IS NULL OR :user IN (user, partner, badge)) AND (:erased OR NOT erased)"


class Kind(StrEnum):
    """Each kind is bounded by itself, so that calls which cost nothing cannot push the others out."""

    SCORED = auto()
    SHUT_OUT = auto()  # by someone revoked, or outside their dates
    UNKNOWN = auto()  # under a name or badge that is nobody's
    UNSCORED = auto()
    DOOR = auto()
    ADMIN = auto()


class Note(msgspec.Struct):
    """An entry on its way to the log, with what only the kiosk needs."""

    kind: Kind
    entry: Entry
    enrolment: str | None = None  # finds a person's entries under a former name
    request: str | None = None  # this and `contents` are digests
    contents: str | None = None

    def amend(self, **fields: Any) -> None:
        self.entry = msgspec.structs.replace(self.entry, **fields)


def iso_time(seconds: float | None = None) -> str:
    moment = datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC)
    return moment.isoformat(timespec="seconds")


def head(db: Connection) -> LogHead:
    return LogHead(*db.execute("SELECT id, number, hash FROM head").fetchone())


def append(db: Connection, note: Note, running: float, date: float) -> None:
    last = head(db)
    entry = chain.chained(note.entry, last.number + 1, last.hash)
    row = (*msgspec.structs.astuple(entry), note.kind, running, date)
    row += (note.enrolment, note.request, note.contents)
    db.execute(
        f"INSERT INTO entries ({COLUMNS}, kind, running, date, enrolment, request, contents)"
        f" VALUES ({', '.join('?' * len(row))})",
        row,
    )
    db.execute("UPDATE head SET number = ?, hash = ?", (entry.number, entry.hash))
    db.execute("DELETE FROM pending WHERE attempt = ?", (entry.attempt,))


def begin(db: Connection, note: Note, run: str) -> None:
    """Keeps an attempt's note until it is appended, in case this run of the daemon ends first."""
    db.execute("INSERT INTO pending VALUES (?, ?, ?)", (note.entry.attempt, run, msgspec.json.encode(note)))


def abandoned(db: Connection, run: str | None) -> list[Note]:
    rows = db.execute("SELECT note FROM pending WHERE run IS NOT ?", (run,))
    return [msgspec.json.decode(note, type=Note) for (note,) in rows]


def trim(db: Connection, kind: Kind, most: int) -> None:
    db.execute(
        "DELETE FROM entries WHERE number IN"
        " (SELECT number FROM entries WHERE kind = ? ORDER BY running DESC LIMIT -1 OFFSET ?)",
        (kind, most),
    )


def expire(db: Connection, days: float, running: float, confirmed_date: float) -> None:
    """Never by the kiosk's date alone, which may be wrong."""
    db.execute(
        "DELETE FROM entries WHERE number IN (SELECT number FROM entries WHERE running < ? OR date < ?)",
        (running - days * DAY, confirmed_date - days * DAY),
    )


def count_since(db: Connection, kind: Kind, running: float) -> int:
    query = "SELECT count(*) FROM entries WHERE kind = ? AND running > ?"
    return int(db.execute(query, (kind, running)).fetchone()[0])


def aliases(db: Connection, names: Collection[str], enrolment: str | None) -> set[str]:
    """The former names and the badges under which a person has signed."""
    rows = db.execute(
        "SELECT DISTINCT user, badge FROM entries WHERE user IN (SELECT value FROM json_each(:names))"
        " OR enrolment IN (SELECT enrolment FROM entries WHERE user IN (SELECT value FROM json_each(:names)))"
        " OR enrolment = :enrolment",
        {"names": dumps(list(names)), "enrolment": enrolment},
    )
    return {alias for row in rows for alias in row if alias}


def count_naming(db: Connection, names: Collection[str]) -> int:
    query = f"SELECT count(*) FROM entries WHERE {NAMED}"
    return int(db.execute(query, {"names": dumps(list(names))}).fetchone()[0])


def erase(db: Connection, names: Collection[str]) -> None:
    """The entries stay as links of the chain."""
    blanks = ", ".join(f"{column} = NULL" for column in (*chain.PERSONAL, "enrolment", "request", "contents"))
    db.execute(f"UPDATE entries SET erased = 1, {blanks} WHERE {NAMED}", {"names": dumps(list(names))})
    for note in abandoned(db, None):
        if note.entry.user in names:
            db.execute("DELETE FROM pending WHERE attempt = ?", (note.entry.attempt,))


def matched(db: Connection, attempt: str) -> Entry | None:
    query = f"SELECT {COLUMNS} FROM entries WHERE attempt = ? AND outcome = 'match'"
    return next(map(_entry, db.execute(query, (attempt,))), None)


def answered(db: Connection, request: str) -> tuple[Entry, str] | None:
    """The entry of the call with this `request`, and its contents' digest."""
    row = db.execute(f"SELECT {COLUMNS}, contents FROM entries WHERE request = ?", (request,)).fetchone()
    return (_entry(row[:-1]), row[-1]) if row else None


def before_last(db: Connection, user: str | None, erased: bool, limit: int) -> int:
    """The number after which the last `limit` entries come."""
    query = f"SELECT number FROM entries WHERE {WANTED} ORDER BY number DESC LIMIT 1 OFFSET :limit"
    row = db.execute(query, {"user": user, "erased": erased, "limit": limit}).fetchone()
    return row[0] if row else 0


def page(db: Connection, user: str | None, erased: bool, after: int) -> list[Entry]:
    query = f"SELECT {COLUMNS} FROM entries WHERE number > :after AND {WANTED} ORDER BY number LIMIT {PAGE}"
    return list(map(_entry, db.execute(query, {"user": user, "erased": erased, "after": after})))


def summary(db: Connection) -> list[Tally]:
    """Ranks as if everyone had one more success, since one refusal in one attempt says little."""
    rows = db.execute(
        "SELECT user, count(*) AS attempts, sum(outcome = 'no_match') AS refused FROM entries"
        " WHERE outcome IN ('match', 'no_match') AND action != 'verify_pin' AND user NOT NULL"
        " GROUP BY user ORDER BY refused / (attempts + 1.0) DESC, user"
    )
    return [Tally(*row) for row in rows]


def _entry(row: tuple[Any, ...]) -> Entry:
    entry = Entry(*row)
    return msgspec.structs.replace(entry, erased=bool(entry.erased))

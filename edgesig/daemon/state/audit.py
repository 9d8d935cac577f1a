"""The audit trail: who asked, for whom, when, and the outcome. Entries are added, and never amended."""

import time
from collections.abc import Collection
from datetime import UTC, datetime
from enum import StrEnum, auto
from json import dumps
from sqlite3 import Connection
from typing import Any, NamedTuple

import msgspec

from edgesig.names import first_person_id
from edgesig.protocol import chain
from edgesig.protocol.admin import Entry as Entry
from edgesig.protocol.admin import LogHead, Tally

PAGE = 100  # a reply takes some 4 KB of memory for each entry
DAY = 86_400
COLUMNS = ", ".join(Entry.__struct_fields__)
_PEOPLE, _NAMES = "(SELECT value FROM json_each(:people))", "(SELECT value FROM json_each(:names))"
# An entry without an id is older than ids, or its claim was nobody's.
NAMING = (
    f"(person IN {_PEOPLE} OR partner_person IN {_PEOPLE} OR (person IS NULL AND user IN {_NAMES})"
    f" OR (partner_person IS NULL AND partner IN {_NAMES}))"
)
WANTED = (
    "(:user IS NULL OR coalesce(:person, :user) IN (person, partner_person)"
    " OR ((:person IS NULL OR person IS NULL) AND :user IN (user, partner, badge)))"
    " AND (:erased OR NOT erased)"
)


class Wanted(NamedTuple):
    """Everyone's entries, or those under one name or badge. `person` is its owner's id, if that is known."""

    erased: bool
    user: str | None = None
    person: str | None = None


class Kind(StrEnum):
    """Each kind is bounded by itself, so that calls which cost nothing cannot push the others out."""

    SCORED = auto()
    SHUT_OUT = auto()  # by someone revoked, or outside their dates or hours
    UNKNOWN = auto()  # under a name or badge that is nobody's
    UNSCORED = auto()
    DOOR = auto()
    ADMIN = auto()


class PendingEntry(msgspec.Struct):
    """An entry on its way to the log, with what only the kiosk needs."""

    kind: Kind
    entry: Entry
    enrolment: str | None = None  # tells the signer, and finds entries without an id under a former name
    request: str | None = None  # this and `contents` are digests
    contents: str | None = None

    def amend(self, **fields: Any) -> None:
        self.entry = msgspec.structs.replace(self.entry, **fields)


def iso_time(seconds: float | None = None) -> str:
    moment = datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC)
    return moment.isoformat(timespec="seconds")


def head(db: Connection) -> LogHead:
    return LogHead(*db.execute("SELECT id, number, hash FROM head").fetchone())


def append(db: Connection, note: PendingEntry, running: float, date: float) -> None:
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


def begin(db: Connection, note: PendingEntry, run: str) -> None:
    """Keeps an attempt's note until it is appended, in case this run of the daemon ends first."""
    db.execute("INSERT INTO pending VALUES (?, ?, ?)", (note.entry.attempt, run, msgspec.json.encode(note)))


def abandoned(db: Connection, run: str | None) -> list[PendingEntry]:
    rows = db.execute("SELECT note FROM pending WHERE run IS NOT ?", (run,))
    return [msgspec.json.decode(note, type=PendingEntry) for (note,) in rows]


def trim(db: Connection, kind: Kind, most: int) -> None:
    db.execute(
        "DELETE FROM entries WHERE number IN"
        " (SELECT number FROM entries WHERE kind = ? ORDER BY running DESC LIMIT -1 OFFSET ?)",
        (kind, most),
    )


def expire(db: Connection, days: float, running: float, steady_date: float) -> None:
    """Never by the kiosk's date alone, which may be wrong."""
    db.execute(
        "DELETE FROM entries WHERE number IN (SELECT number FROM entries WHERE running < ? OR date < ?)",
        (running - days * DAY, steady_date - days * DAY),
    )


def count_since(db: Connection, kind: Kind, running: float) -> int:
    query = "SELECT count(*) FROM entries WHERE kind = ? AND running > ?"
    return int(db.execute(query, (kind, running)).fetchone()[0])


def names_without_ids(db: Connection) -> list[str]:
    query = (
        "SELECT user FROM entries WHERE person IS NULL AND user NOT NULL"
        " UNION SELECT partner FROM entries WHERE partner_person IS NULL AND partner NOT NULL"
    )
    return [name for (name,) in db.execute(query)]


def aliases(
    db: Connection, people: Collection[str], names: Collection[str], enrolments: list[str | None]
) -> set[str]:
    """The former names and the badges under which these people have signed."""
    theirs = f"(person IN {_PEOPLE} OR (person IS NULL AND user IN {_NAMES}))"
    rows = db.execute(
        f"SELECT DISTINCT user, badge FROM entries WHERE {theirs} OR (person IS NULL AND enrolment IN"
        f" (SELECT enrolment FROM entries WHERE {theirs} UNION SELECT value FROM json_each(:enrolments)))",
        _lists(people=people, names=names, enrolments=enrolments),
    )
    return {alias for row in rows for alias in row if alias}


def count_naming(db: Connection, people: Collection[str], names: Collection[str]) -> int:
    query = f"SELECT count(*) FROM entries WHERE {NAMING}"
    return int(db.execute(query, _lists(people=people, names=names)).fetchone()[0])


def erase(db: Connection, people: Collection[str], names: Collection[str]) -> None:
    """The entries stay as links of the chain."""
    blanks = ", ".join(f"{column} = NULL" for column in (*chain.PERSONAL, "enrolment", "request", "contents"))
    db.execute(f"UPDATE entries SET erased = 1, {blanks} WHERE {NAMING}", _lists(people=people, names=names))
    for note in abandoned(db, None):
        if note.entry.person in people if note.entry.person else note.entry.user in names:
            db.execute("DELETE FROM pending WHERE attempt = ?", (note.entry.attempt,))


def matched(db: Connection, attempt: str) -> Entry | None:
    query = f"SELECT {COLUMNS} FROM entries WHERE attempt = ? AND outcome = 'match'"
    return next(map(_entry, db.execute(query, (attempt,))), None)


def answered(db: Connection, request: str) -> PendingEntry | None:
    """The note of the call with this `request`."""
    query = f"SELECT {COLUMNS}, kind, enrolment, contents FROM entries WHERE request = ?"
    for *entry, kind, enrolment, contents in db.execute(query, (request,)).fetchall():
        return PendingEntry(Kind(kind), _entry(tuple(entry)), enrolment, request, contents)
    return None


def before_last(db: Connection, wanted: Wanted, limit: int) -> int:
    """The number after which the last `limit` entries come."""
    query = f"SELECT number FROM entries WHERE {WANTED} ORDER BY number DESC LIMIT 1 OFFSET :limit"
    row = db.execute(query, wanted._asdict() | {"limit": limit}).fetchone()
    return row[0] if row else 0


def page(db: Connection, wanted: Wanted, after: int) -> list[Entry]:
    query = f"SELECT {COLUMNS} FROM entries WHERE number > :after AND {WANTED} ORDER BY number LIMIT {PAGE}"
    return list(map(_entry, db.execute(query, wanted._asdict() | {"after": after})))


def summary(db: Connection) -> list[Tally]:
    """Ranks as if everyone had one more success, since one refusal in one attempt says little."""
    db.create_function("first_person_id", 1, first_person_id, deterministic=True)
    rows = db.execute(
        "SELECT user, count(*) AS attempts, sum(outcome = 'no_match') AS refused, max(number) FROM entries"
        " WHERE outcome IN ('match', 'no_match') AND action != 'verify_pin' AND user NOT NULL"
        " GROUP BY coalesce(person, first_person_id(user)) ORDER BY refused / (attempts + 1.0) DESC, user"
    )
    return [Tally(*row) for *row, _ in rows]  # `max` has SQLite give each person's latest name


def _lists(**lists: Collection[str | None]) -> dict[str, str]:
    return {name: dumps(list(values)) for name, values in lists.items()}


def _entry(row: tuple[Any, ...]) -> Entry:
    entry = Entry(*row)
    return msgspec.structs.replace(entry, erased=bool(entry.erased))

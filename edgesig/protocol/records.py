"""What doors learn about a person and share through the site, and the table in which both sides keep it.

Two copies of a record merge by one rule: once it has ended anywhere, it has ended everywhere. Every change
gets a new number, so the other side fetches only what came after its cursor.
"""

from collections.abc import Iterable
from enum import StrEnum, auto
from sqlite3 import Connection
from typing import Any

from cryptography.exceptions import InvalidTag

from edgesig.bundle.cipher import Cipher
from edgesig.protocol.messages import Message

PAGE = 200


class RecordKind(StrEnum):
    LEARNT = auto()  # a signature that joined the references; it ends when it is undone
    NEAR_MISS = auto()  # a refusal that staff may confirm; it goes to the site, and to no other door
    ACCEPTED = auto()  # an entry of the replay history
    FAILURE = auto()  # a refused signature; the next match or an unlock ends it
    FINAL_LOCK = auto()  # only an unlock ends it


# How many of one person's newest records are kept, and how many of those keep their data.
KEPT = {
    RecordKind.LEARNT: (50, 10),
    RecordKind.NEAR_MISS: (3, 3),
    RecordKind.ACCEPTED: (1100, 1100),
    RecordKind.FAILURE: (200, 0),
    RecordKind.FINAL_LOCK: (50, 0),
}

TABLE = (
    """CREATE TABLE records (
        number INTEGER PRIMARY KEY AUTOINCREMENT, origin TEXT NOT NULL, id TEXT NOT NULL,
        person TEXT NOT NULL, kind TEXT NOT NULL, time REAL NOT NULL, enrolment TEXT NOT NULL,
        vouched INTEGER NOT NULL, ended INTEGER NOT NULL, sealed BLOB, UNIQUE (person, kind, id)
    ) STRICT""",
)
_COLUMNS = "id, person, kind, time, enrolment, vouched, ended, sealed, number, origin"


class Record(Message, frozen=True, omit_defaults=True):
    """`id` is the attempt that it came from, and `time` is in seconds since 1970.

    `number` and `origin`, which tells where its latest change came from, belong to the side that sends it.
    """

    id: str
    person: str
    kind: RecordKind
    time: float
    enrolment: str = ""
    vouched: bool = False
    ended: bool = False
    data: bytes | None = None
    number: int = 0
    origin: str = ""


class RecordTable:
    """The data is a picture of a signature, so it is sealed. The caller holds the transaction."""

    def __init__(self, db: Connection, cipher: Cipher) -> None:
        self.db, self.cipher = db, cipher

    def merge(self, record: Record, origin: str) -> bool:
        """Adds the record, or ends our copy of it. Tells whether that changed anything."""
        key = record.person, record.kind, record.id
        known = self.db.execute(
            "SELECT ended FROM records WHERE (person, kind, id) = (?, ?, ?)", key
        ).fetchone()
        if known and (known[0] or not record.ended):
            return False
        sealed = self.cipher.seal(record.data, _role(*key)) if record.data and not record.ended else None
        fields = record.id, record.person, record.kind, record.time, record.enrolment, record.vouched
        self.db.execute(
            f"REPLACE INTO records ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)",
            (*fields, record.ended, sealed, origin),
        )
        self._drop_oldest(record.person, record.kind)
        return True

    def end(self, records: Iterable[Record], origin: str) -> list[Record]:
        """Gives those that had not ended before."""
        ended = [Record(r.id, r.person, r.kind, r.time, r.enrolment, r.vouched, ended=True) for r in records]
        return [record for record in ended if self.merge(record, origin)]

    def find(self, kind: RecordKind, person: str | None = None, with_data: bool = True) -> list[Record]:
        """One person's or everyone's, oldest first."""
        where, values = ("person = ? AND kind = ?", (person, kind)) if person else ("kind = ?", (kind,))
        return self._select(f"{where} ORDER BY time, id", values, with_data)

    def after(self, number: int) -> list[Record]:
        """The next page of changes."""
        return self._select(f"number > ? ORDER BY number LIMIT {PAGE}", (number,), with_data=True)

    def last_number(self) -> int:
        return int(self.db.execute("SELECT coalesce(max(number), 0) FROM records").fetchone()[0])

    def _select(self, condition: str, values: tuple[Any, ...], with_data: bool) -> list[Record]:
        rows = self.db.execute(f"SELECT {_COLUMNS} FROM records WHERE {condition}", values)
        found = []
        for id, person, kind, time, enrolment, vouched, ended, sealed, number, origin in rows:
            data = self._unsealed(sealed, _role(person, kind, id)) if sealed and with_data else None
            flags = bool(vouched), bool(ended)
            found.append(Record(id, person, RecordKind(kind), time, enrolment, *flags, data, number, origin))
        return found

    def _unsealed(self, sealed: bytes, role: bytes) -> bytes | None:
        try:
            return self.cipher.unseal(sealed, role)
        except (InvalidTag, ValueError):  # changed, or sealed under a lost key: the enrolment still serves
            return None

    def _drop_oldest(self, person: str, kind: RecordKind) -> None:
        most, most_with_data = KEPT[kind]
        beyond = (
            "number IN (SELECT number FROM records WHERE person = ? AND kind = ? {}"
            " ORDER BY time DESC, id DESC LIMIT -1 OFFSET ?)"
        )
        self.db.execute(f"DELETE FROM records WHERE {beyond.format('')}", (person, kind, most))
        if 0 < most_with_data < most:
            self.db.execute(
                f"UPDATE records SET sealed = NULL WHERE {beyond.format('AND sealed NOT NULL')}",
                (person, kind, most_with_data),
            )


def _role(person: str, kind: str, id: str) -> bytes:
    return f"{person} {kind} {id}".encode()

"""What doors learn about a person and share through the site, and the table in which both sides keep it.

Two copies of a record merge by one rule: once it has ended anywhere, it has ended everywhere. Every change
gets a new number, so the other side fetches only what came after its cursor.
"""

from collections.abc import Iterable
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Any

from edgesig.protocol.messages import Message

if TYPE_CHECKING:  # a door controller imports this module with the client, and needs neither
    from sqlite3 import Connection

    from edgesig.bundle.cipher import Cipher

PAGE = 200


class RecordKind(StrEnum):
    LEARNT = auto()  # a signature that joined the references; it ends when it is undone
    NEAR_MISS = auto()  # a refusal that staff may confirm; it goes to the site, and to no other door
    ACCEPTED = auto()  # an entry of the replay history
    FAILURE = auto()  # a refused signature; an unlock ends it, or a match, which also sets `vouched`
    FINAL_LOCK = auto()  # only an unlock ends it


INK = (RecordKind.LEARNT, RecordKind.NEAR_MISS)  # the kinds whose data is a whole signature

# How many of one person's newest records are kept, and how many of those keep their data.
KEPT = {
    RecordKind.LEARNT: (50, 10),
    RecordKind.NEAR_MISS: (3, 3),
    RecordKind.ACCEPTED: (1100, 1100),
    RecordKind.FAILURE: (200, 0),
    RecordKind.FINAL_LOCK: (50, 0),
}

# One person's rows lie together, so that a year of their history takes few reads of a slow card.
TABLE = (
    """CREATE TABLE records (
        person TEXT, kind TEXT, id TEXT, number INTEGER NOT NULL UNIQUE, origin TEXT NOT NULL,
        time REAL NOT NULL, enrolment TEXT NOT NULL, vouched INTEGER NOT NULL, ended INTEGER NOT NULL,
        sealed BLOB, PRIMARY KEY (person, kind, id)
    ) STRICT, WITHOUT ROWID""",
    "CREATE INDEX records_by_age ON records (kind, person, time, id)",
    "CREATE TABLE last_record (number INTEGER NOT NULL) STRICT",
    "INSERT INTO last_record VALUES (0)",
)
BY_AGE = "records INDEXED BY records_by_age"  # unless told, SQLite reads each row with its data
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

    def __init__(self, db: "Connection", cipher: "Cipher") -> None:
        self.db, self.cipher = db, cipher

    def merge(self, record: Record, origin: str) -> bool:
        """Adds the record, or ends our copy of it. Tells whether that changed anything."""
        if not self.would_change(record):
            return False
        self.put(record, origin)
        self._drop_oldest(record.person, record.kind)
        return True

    def would_change(self, record: Record) -> bool:
        """Whether it is new, newly ended, or has data that our copy holds only under a lost key."""
        key = record.person, record.kind, record.id
        query = "SELECT ended, sealed FROM records WHERE (person, kind, id) = (?, ?, ?)"
        for ended, sealed in self.db.execute(query, key).fetchall():
            is_mended = bool(record.data and sealed and self._unsealed(sealed, *key) is None)
            return not ended and (record.ended or is_mended)
        return True

    def put(self, record: Record, origin: str) -> None:
        """Stores it as the latest change, whatever is there. It is for migrations; others `merge`."""
        role = _role(record.person, record.kind, record.id)
        sealed = self.cipher.seal(record.data, role) if record.data and not record.ended else None
        fields = record.id, record.person, record.kind, record.time, record.enrolment, record.vouched
        self.db.execute("UPDATE last_record SET number = number + 1")
        self.db.execute(
            f"REPLACE INTO records ({_COLUMNS}) SELECT ?, ?, ?, ?, ?, ?, ?, ?, number, ? FROM last_record",
            (*fields, record.ended, sealed, origin),
        )

    def end(self, records: Iterable[Record], origin: str) -> list[Record]:
        """Gives those that had not ended before."""
        ended = [Record(r.id, r.person, r.kind, r.time, r.enrolment, r.vouched, ended=True) for r in records]
        return [record for record in ended if self.merge(record, origin)]

    def find(self, kind: RecordKind, person: str | None = None, with_data: bool = True) -> list[Record]:
        """One person's or everyone's, oldest first."""
        where, values = ("person = ? AND kind = ?", (person, kind)) if person else ("kind = ?", (kind,))
        return self._select(f"{where} ORDER BY time, id", values, with_data)

    def after(self, number: int, origin: str | None = None) -> list[Record]:
        """The next page of changes, or of those from one origin."""
        condition = f"number > ? AND origin = coalesce(?, origin) ORDER BY number LIMIT {PAGE}"
        return self._select(condition, (number, origin), with_data=True)

    def last_number(self) -> int:
        """It never goes back, whatever is deleted."""
        return int(self.db.execute("SELECT number FROM last_record").fetchone()[0])

    def _select(self, condition: str, values: tuple[Any, ...], with_data: bool) -> list[Record]:
        rows = self.db.execute(f"SELECT {_COLUMNS} FROM records WHERE {condition}", values)
        found = []
        for id, person, kind, time, enrolment, vouched, ended, sealed, number, origin in rows:
            data = self._unsealed(sealed, person, kind, id) if sealed and with_data else None
            flags = bool(vouched), bool(ended)
            found.append(Record(id, person, RecordKind(kind), time, enrolment, *flags, data, number, origin))
        return found

    def _unsealed(self, sealed: bytes, person: str, kind: str, id: str) -> bytes | None:
        """None if it was changed, or sealed under a lost key: the enrolment still serves."""
        return self.cipher.unseal_if_intact(sealed, _role(person, kind, id))

    def _drop_oldest(self, person: str, kind: RecordKind) -> None:
        most, most_with_data = KEPT[kind]
        query = f"SELECT count(*) FROM {BY_AGE} WHERE person = ? AND kind = ?"
        if self.db.execute(query, (person, kind)).fetchone()[0] <= (most_with_data or most):
            return
        beyond = (
            f"person = ?1 AND kind = ?2 AND id IN"
            f" (SELECT id FROM {BY_AGE} WHERE person = ?1 AND kind = ?2 {{}}"
            " ORDER BY time DESC, id DESC LIMIT -1 OFFSET ?3)"
        )
        self.db.execute(f"DELETE FROM records WHERE {beyond.format('')}", (person, kind, most))
        if 0 < most_with_data < most:
            self.db.execute(
                f"UPDATE records SET sealed = NULL WHERE {beyond.format('AND sealed NOT NULL')}",
                (person, kind, most_with_data),
            )


def _role(person: str, kind: str, id: str) -> bytes:
    return f"{person} {kind} {id}".encode()

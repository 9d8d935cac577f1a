"""The door's side of the records that it shares with the others: replay history, failures and ink."""

from msgspec.structs import replace

from edgesig.durations import DAY
from edgesig.protocol.records import BY_AGE, INK, Record, RecordKind, RecordTable

HERE, SITE = "", "site"  # where a change came from
NEAR_MISS_SECONDS = 14 * DAY


class DoorRecords(RecordTable):
    def add(self, record: Record) -> None:
        """Adds it as the person's newest of its kind, even if the clock has gone back."""
        ((newest,),) = self.db.execute(
            f"SELECT coalesce(max(time), 0) FROM {BY_AGE} WHERE person = ? AND kind = ?",
            (record.person, record.kind),
        )
        self.merge(replace(record, time=max(record.time, newest + 0.001)), HERE)

    def in_force(self, kind: RecordKind, person: str | None = None) -> list[Record]:
        """Those that have not ended, oldest first and without their data."""
        where, values = ("person = ? AND kind = ?", (person, kind)) if person else ("kind = ?", (kind,))
        return self._select(f"{where} AND NOT ended ORDER BY time, id", values, with_data=False)

    def is_locked(self, person: str) -> bool:
        return bool(self.in_force(RecordKind.FINAL_LOCK, person))

    def holder_of_near_miss(self, attempt: str) -> str | None:
        query = "SELECT person FROM records WHERE kind = ? AND id = ? AND NOT ended"
        rows = self.db.execute(query, (RecordKind.NEAR_MISS, attempt)).fetchall() if attempt.isascii() else []
        return rows[0][0] if rows else None

    def history(self, person: str) -> list[bytes]:
        """The replay history, in any order. It may be long and someone is waiting, so it makes no records."""
        kind = RecordKind.ACCEPTED.value
        rows = self.db.execute(
            "SELECT id, sealed FROM records WHERE person = ? AND kind = ? AND sealed NOT NULL", (person, kind)
        )
        return list(filter(None, (self._unsealed(sealed, person, kind, id) for id, sealed in rows)))

    def streak(self, person: str) -> int:
        """Refused signatures since the last that matched. Neither an unlock nor a PIN ends it."""
        query = "SELECT count(*) FROM records WHERE person = ? AND kind = ? AND NOT vouched"
        return int(self.db.execute(query, (person, RecordKind.FAILURE)).fetchone()[0])

    def end_streak(self, person: str) -> None:
        """A matching signature vouches for the failures before it, and for those that an unlock ended."""
        self.end([replace(each, vouched=True) for each in self.in_force(RecordKind.FAILURE, person)], HERE)
        query = "UPDATE records SET vouched = 1 WHERE person = ? AND kind = ? AND NOT vouched"
        self.db.execute(query, (person, RecordKind.FAILURE))

    def people(self) -> list[str]:
        """Everyone who has records. It leaps from one to the next, and reads no others."""
        found = [""]
        query = "SELECT min(person) FROM records WHERE person > ?"
        while following := self.db.execute(query, found[-1:]).fetchone()[0]:
            found.append(following)
        return found[1:]

    def erase(self, person: str) -> None:
        self.db.execute("DELETE FROM records WHERE person = ?", (person,))

    def erase_signatures(self, person: str) -> None:
        """Their ink and their replay history."""
        query = "DELETE FROM records WHERE person = ? AND kind IN (?, ?, ?)"
        self.db.execute(query, (person, *INK, RecordKind.ACCEPTED))

    def erase_ink(self, person: str, but_of: str | None) -> None:
        """All but that of one enrolment."""
        query = "DELETE FROM records WHERE person = ? AND kind IN (?, ?) AND enrolment IS NOT ?"
        self.db.execute(query, (person, *INK, but_of))

    def expire(self, date: float) -> None:
        query = "DELETE FROM records WHERE kind = ? AND time < ?"
        self.db.execute(query, (RecordKind.NEAR_MISS, date - NEAR_MISS_SECONDS))

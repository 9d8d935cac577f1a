"""The alarms that last: a door that stands forced or held open, and a tamper contact."""

from sqlite3 import Connection

from edgesig.protocol.alarms import CONTACT_ALARMS, ENDED_BY, AlarmKind
from edgesig.protocol.verifier import DoorEvent


def lasting(db: Connection) -> list[AlarmKind]:
    return [AlarmKind(kind) for (kind,) in db.execute("SELECT kind FROM alarms ORDER BY kind")]


def follow(db: Connection, event: DoorEvent) -> bool:
    """Begins or ends the alarms that the event stands for, and tells whether that changed any."""
    before = lasting(db)
    db.executemany("DELETE FROM alarms WHERE kind = ?", zip(ENDED_BY.get(event, ())))
    if event.value in CONTACT_ALARMS:
        db.execute("INSERT OR IGNORE INTO alarms VALUES (?)", (event,))
    return lasting(db) != before

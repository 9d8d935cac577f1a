"""The database's tables, as the steps from each version to the next. A released step never changes."""

import os
from sqlite3 import Connection

from edgesig.daemon.state import audit


def _run(db: Connection, script: str) -> None:
    for statement in script.split(";"):  # `executescript` would commit
        db.execute(statement)


def _to_1(db: Connection) -> None:
    _run(
        db,
        """
        CREATE TABLE clock (seconds REAL NOT NULL) STRICT;
        INSERT INTO clock VALUES (0);
        CREATE TABLE failures (
            user TEXT PRIMARY KEY, count INTEGER NOT NULL, locked_until REAL NOT NULL
        ) STRICT;
        CREATE TABLE recent_failures (user TEXT NOT NULL, at REAL NOT NULL) STRICT;
        CREATE TABLE history (id INTEGER PRIMARY KEY, user TEXT NOT NULL, profile BLOB NOT NULL) STRICT;
        CREATE INDEX history_by_user ON history (user);
        CREATE TABLE log (
            id INTEGER PRIMARY KEY, kind TEXT NOT NULL, time REAL NOT NULL, peer TEXT NOT NULL,
            action TEXT NOT NULL, user TEXT, outcome TEXT NOT NULL, reason TEXT
        ) STRICT;
        CREATE INDEX log_by_kind ON log (kind)
        """,
    )


def _to_2(db: Connection) -> None:
    _run(
        db,
        """
        ALTER TABLE clock ADD latest_date REAL NOT NULL DEFAULT 0;
        ALTER TABLE clock ADD confirmed_date REAL NOT NULL DEFAULT 0;
        ALTER TABLE clock ADD bundle_made REAL;
        CREATE TABLE ledger (fact TEXT PRIMARY KEY, name TEXT NOT NULL) STRICT;
        CREATE TABLE leavers (badge_digest TEXT PRIMARY KEY, user TEXT) STRICT;
        CREATE TABLE streaks (user TEXT PRIMARY KEY, count INTEGER NOT NULL) STRICT;
        INSERT INTO streaks SELECT user, count FROM failures;
        CREATE TABLE profiles (
            number INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL, profile BLOB NOT NULL,
            own INTEGER NOT NULL
        ) STRICT;
        CREATE INDEX profiles_by_user ON profiles (user);
        INSERT INTO profiles SELECT id, user, profile, 1 FROM history;
        DROP TABLE history;
        CREATE TABLE inks (
            position INTEGER PRIMARY KEY AUTOINCREMENT, attempt TEXT NOT NULL UNIQUE, user TEXT NOT NULL,
            enrolment TEXT NOT NULL, time REAL NOT NULL, state TEXT NOT NULL, vouched INTEGER NOT NULL,
            running REAL NOT NULL, sealed BLOB
        ) STRICT;
        CREATE INDEX inks_by_user ON inks (user);
        CREATE TABLE pending (attempt TEXT PRIMARY KEY, run TEXT NOT NULL, note BLOB NOT NULL) STRICT;
        CREATE TABLE head (id TEXT NOT NULL, number INTEGER NOT NULL, hash TEXT NOT NULL) STRICT;
        CREATE TABLE entries (
            time TEXT NOT NULL, peer TEXT NOT NULL, action TEXT NOT NULL, user TEXT, outcome TEXT NOT NULL,
            reason TEXT, badge TEXT, partner TEXT, attempt TEXT, reference TEXT, receipt TEXT,
            erased INTEGER NOT NULL, number INTEGER PRIMARY KEY, salt TEXT, personal TEXT NOT NULL,
            previous TEXT NOT NULL, hash TEXT NOT NULL,
            kind TEXT NOT NULL, running REAL NOT NULL, date REAL NOT NULL,
            enrolment TEXT, request TEXT, contents TEXT
        ) STRICT;
        CREATE INDEX entries_by_kind ON entries (kind, running, date);
        CREATE INDEX entries_by_attempt ON entries (attempt) WHERE attempt NOT NULL;
        CREATE INDEX entries_by_request ON entries (request) WHERE request NOT NULL
        """,
    )
    db.execute("INSERT INTO head VALUES (?, 0, '')", (os.urandom(8).hex(),))
    # An entry's age is counted back from the last one's date, which needs no trust in today's.
    (running,) = db.execute("SELECT total(seconds) FROM clock").fetchone()
    (last,) = db.execute("SELECT total(time) FROM log WHERE id = (SELECT max(id) FROM log)").fetchone()
    for kind, time, *fields in db.execute(
        "SELECT kind, time, peer, action, user, outcome, reason FROM log ORDER BY id"
    ):
        note = audit.Note(audit.Kind(kind), audit.Entry(audit.iso_time(time), *fields))
        audit.append(db, note, running - max(0, last - time), time)
    db.execute("DROP TABLE log")


STEPS = (_to_1, _to_2)
VERSION = len(STEPS)


def migrate(db: Connection, version: int) -> None:
    """All steps or none."""
    if version < VERSION:
        with db:
            db.execute("BEGIN IMMEDIATE")
            for step in STEPS[version:]:
                step(db)
            db.execute(f"PRAGMA user_version = {VERSION}")

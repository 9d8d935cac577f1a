"""The database's tables, as the steps from each version to the next. A released step never changes."""

import os
from collections.abc import Callable
from hashlib import sha256
from json import dumps
from sqlite3 import Connection

from edgesig.bundle.cipher import Cipher
from edgesig.daemon.state import audit
from edgesig.daemon.state.records import HERE, SITE
from edgesig.names import first_person_id
from edgesig.protocol import chain, records
from edgesig.protocol.records import Record, RecordKind, RecordTable

VERSION = 3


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
        head = audit.head(db)
        entry = chain.chained(audit.Entry(audit.iso_time(time), *fields), head.number + 1, head.hash)
        db.execute(
            "INSERT INTO entries (time, peer, action, user, outcome, reason, erased, number, salt, personal,"
            " previous, hash, kind, running, date) VALUES (?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(entry.time, *fields, entry.number, entry.salt, entry.personal, entry.previous, entry.hash),
                *(kind, running - max(0, last - time), time),
            ),
        )
        db.execute("UPDATE head SET number = ?, hash = ?", (entry.number, entry.hash))
    db.execute("DROP TABLE log")


def _to_3(db: Connection, cipher: Cipher) -> None:
    """People get ids, and what was known of each becomes records."""
    db.create_function("first_person_id", 1, first_person_id)
    _run(db, ";".join(records.TABLE))
    table = RecordTable(db, cipher)
    _profiles_to_records(table)
    _inks_to_records(table)
    _streaks_to_records(table)
    # A leaver's badges become the aliases of their tombstone. Those of the erased no longer say whose.
    for badge_digest, user in db.execute("SELECT badge_digest, user FROM leavers").fetchall():
        db.execute(
            "UPDATE ledger SET name = name || char(10) || ? WHERE fact ="
            " (SELECT min(fact) FROM ledger WHERE fact GLOB ?)",
            (badge_digest[:16], f"revoked-{first_person_id(user)}*" if user else "erased-*"),
        )
    _run(
        db,
        """
        DROP TABLE profiles;
        DROP TABLE inks;
        DROP TABLE streaks;
        DROP TABLE leavers;
        UPDATE failures SET user = first_person_id(user);
        UPDATE recent_failures SET user = first_person_id(user);
        ALTER TABLE failures RENAME user TO person;
        ALTER TABLE recent_failures RENAME user TO person;
        ALTER TABLE entries ADD person TEXT;
        ALTER TABLE entries ADD partner_person TEXT;
        ALTER TABLE clock ADD site_date REAL NOT NULL DEFAULT 0;
        ALTER TABLE clock ADD steady_date REAL;
        ALTER TABLE clock ADD agreed_boot TEXT NOT NULL DEFAULT '';
        ALTER TABLE clock ADD disputed_lead REAL;
        ALTER TABLE clock ADD boot TEXT;
        UPDATE clock SET steady_date = coalesce(nullif(confirmed_date, 0), (SELECT min(date) FROM entries));
        ALTER TABLE clock DROP confirmed_date;
        CREATE TABLE alarms (kind TEXT PRIMARY KEY) STRICT
        """,
    )


def _profiles_to_records(table: RecordTable) -> None:
    """They had no time, only an order. Their id is their digest, on which all doors agree."""
    for number, user, profile, own in table.db.execute("SELECT number, user, profile, own FROM profiles"):
        id = sha256(profile).hexdigest()[:24]
        record = Record(id, first_person_id(user), RecordKind.ACCEPTED, number / 1000, data=profile)
        table.put(record, HERE if own else SITE)


def _inks_to_records(table: RecordTable) -> None:
    query = "SELECT attempt, user, enrolment, time, state, vouched, sealed FROM inks ORDER BY position"
    for attempt, user, enrolment, time, state, vouched, sealed in table.db.execute(query):
        ink = sealed and table.cipher.unseal_if_intact(sealed, dumps([user, enrolment, attempt]).encode())
        kind = RecordKind.NEAR_MISS if state == "held" else RecordKind.LEARNT
        flags = bool(vouched), state == "undone"
        table.put(Record(attempt, first_person_id(user), kind, time, enrolment, *flags, ink), HERE)


def _streaks_to_records(table: RecordTable) -> None:
    """Of a streak's refusals, those that no longer counted towards a lock have ended."""
    query = (
        "SELECT user, streaks.count, coalesce(failures.count, 0) FROM streaks LEFT JOIN failures USING (user)"
    )
    for user, streak, counting in table.db.execute(query):
        for age in range(min(streak, records.KEPT[RecordKind.FAILURE][0])):
            id, person = os.urandom(12).hex(), first_person_id(user)
            table.put(Record(id, person, RecordKind.FAILURE, 1 / (age + 1), ended=age >= counting), HERE)


def migrate(db: Connection, version: int, ink_cipher: Callable[[], Cipher]) -> None:
    """All steps or none."""
    steps: list[Callable[[Connection], None]] = [_to_1, _to_2, lambda db: _to_3(db, ink_cipher())]
    if version < VERSION:
        with db:
            db.execute("BEGIN IMMEDIATE")
            for step in steps[version:]:
                step(db)
            db.execute(f"PRAGMA user_version = {VERSION}")

"""The tables of site.db, as the steps from each version to the next. A released step never changes."""

from edgesig.protocol import records

# Each of these holds one kind of document from `model`, as JSON, by its key.
_DOCUMENTS = (
    "state",
    "people",
    "withdrawals",
    "doors",
    "acknowledged",
    "templates",
    "folders",
    "alarms",
    "outbox",
)

STEPS = (
    (
        *(f"CREATE TABLE {name} (key TEXT PRIMARY KEY, body BLOB NOT NULL) STRICT" for name in _DOCUMENTS),
        # Templates and recipes, sealed under KEY.
        "CREATE TABLE parts (digest BLOB PRIMARY KEY, sealed BLOB NOT NULL) STRICT",
        # Whose each signature file is, for good, so that no copy opens a door under another name.
        "CREATE TABLE signature_owners (digest TEXT PRIMARY KEY, person TEXT NOT NULL) STRICT, WITHOUT ROWID",
        # A person's entry from one revision of users.csv on, to tell what a spreadsheet has changed.
        """CREATE TABLE roster_entries (
            person TEXT NOT NULL, revision INTEGER NOT NULL, written BLOB NOT NULL, seen BLOB,
            PRIMARY KEY (person, revision)
        ) STRICT, WITHOUT ROWID""",
        # The site's own audit entries. Each is written with its change, and moves to the log with KEY.
        """CREATE TABLE journal (
            number INTEGER PRIMARY KEY, time REAL NOT NULL, door TEXT NOT NULL, peer TEXT NOT NULL,
            action TEXT NOT NULL, person TEXT, user TEXT, outcome TEXT, reason TEXT
        ) STRICT""",
        # Who last widened each person's access to each door, and when.
        """CREATE TABLE grantors (
            person TEXT, door TEXT, login TEXT NOT NULL, time INTEGER NOT NULL, PRIMARY KEY (person, door)
        ) STRICT, WITHOUT ROWID""",
        # What each door has held for each person, from one acknowledged policy to a later one.
        """CREATE TABLE access_history (
            door TEXT, person TEXT, since REAL, until REAL, terms BLOB NOT NULL, granted_by TEXT,
            granted_at INTEGER, PRIMARY KEY (door, person, since)
        ) STRICT, WITHOUT ROWID""",
        *records.TABLE,
        # The collected log, with a head for each KEY. The columns `door` to `badge` are keyed hashes.
        "CREATE TABLE log_heads (key TEXT PRIMARY KEY, sealed BLOB NOT NULL) STRICT",
        """CREATE TABLE log_entries (
            number INTEGER PRIMARY KEY AUTOINCREMENT, log INTEGER NOT NULL, time INTEGER NOT NULL,
            door INTEGER NOT NULL, outcome INTEGER NOT NULL, person INTEGER, partner INTEGER, badge INTEGER,
            is_scored INTEGER NOT NULL, sealed BLOB NOT NULL
        ) STRICT""",
        "CREATE INDEX log_by_time ON log_entries (log, time, outcome)",
        "CREATE INDEX log_by_door ON log_entries (door, time, outcome)",
        "CREATE INDEX log_by_outcome ON log_entries (outcome, time)",
        *(
            f"CREATE INDEX log_by_{column} ON log_entries ({column}, time) WHERE {column} NOT NULL"
            for column in ("person", "partner", "badge")
        ),
    ),
)
VERSION = len(STEPS)

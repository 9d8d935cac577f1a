"""The tables of site.db, as the steps from each version to the next. A released step never changes."""

from edgesig.protocol import records

# Each of these holds one kind of document from `model`, as JSON, by its key.
_DOCUMENTS = ("state", "people", "withdrawals", "doors", "acknowledged", "templates", "folders")

STEPS = (
    (
        *(f"CREATE TABLE {name} (key TEXT PRIMARY KEY, body BLOB NOT NULL) STRICT" for name in _DOCUMENTS),
        # Templates and recipes, sealed under KEY.
        "CREATE TABLE parts (digest BLOB PRIMARY KEY, sealed BLOB NOT NULL) STRICT",
        # Whose each signature file is, for good, so that no copy of it opens a door under another name.
        "CREATE TABLE signature_owners (digest TEXT PRIMARY KEY, person TEXT NOT NULL) STRICT, WITHOUT ROWID",
        # A person's entry from one revision of users.csv on, to tell what a spreadsheet has changed since.
        """CREATE TABLE roster_entries (
            person TEXT NOT NULL, revision INTEGER NOT NULL, written BLOB NOT NULL, seen BLOB,
            PRIMARY KEY (person, revision)
        ) STRICT, WITHOUT ROWID""",
        # The site's own audit entries. They are written with their change, and move to the log once KEY is there.
        """CREATE TABLE journal (
            number INTEGER PRIMARY KEY, time REAL NOT NULL, door TEXT NOT NULL, peer TEXT NOT NULL,
            action TEXT NOT NULL, person TEXT, user TEXT, outcome TEXT NOT NULL, reason TEXT
        ) STRICT""",
        *records.TABLE,
    ),
)
VERSION = len(STEPS)

"""Fingerprints of each user's last accepted signatures, against replays."""

from sqlite3 import Connection

KEPT = 32


def profiles(db: Connection, user: str) -> list[bytes]:
    return [profile for (profile,) in db.execute("SELECT profile FROM history WHERE user = ?", (user,))]


def remember(db: Connection, user: str, profile: bytes) -> None:
    db.execute("INSERT INTO history (user, profile) VALUES (?, ?)", (user, profile))
    db.execute(
        "DELETE FROM history WHERE id IN"
        " (SELECT id FROM history WHERE user = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
        (user, KEPT),
    )


def erase(db: Connection, user: str) -> None:
    db.execute("DELETE FROM history WHERE user = ?", (user,))

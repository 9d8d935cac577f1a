"""Replay profiles of each user's last accepted signatures, here and at other doors."""

from sqlite3 import Connection

from edgesig.matching.replay import MAX_HISTORY
from edgesig.protocol.admin import Profile

KEPT = MAX_HISTORY
KEPT_OF_OTHER_DOORS = MAX_HISTORY
PAGE = 1000


def profiles(db: Connection, user: str) -> list[bytes]:
    return [profile for (profile,) in db.execute("SELECT profile FROM profiles WHERE user = ?", (user,))]


def remember(db: Connection, user: str, profile: bytes, own: bool = True) -> None:
    db.execute(
        "INSERT INTO profiles (user, profile, own) SELECT ?1, ?2, ?3"
        " WHERE NOT EXISTS (SELECT 1 FROM profiles WHERE user = ?1 AND profile = ?2)",
        (user, profile, own),
    )
    db.execute(
        "DELETE FROM profiles WHERE number IN"
        " (SELECT number FROM profiles WHERE user = ? AND own = ? ORDER BY number DESC LIMIT -1 OFFSET ?)",
        (user, own, KEPT if own else KEPT_OF_OTHER_DOORS),
    )


def page(db: Connection, after: int) -> list[Profile]:
    query = "SELECT user, profile, number FROM profiles WHERE own AND number > ? ORDER BY number LIMIT ?"
    return [Profile(*row) for row in db.execute(query, (after, PAGE))]


def erase(db: Connection, user: str) -> None:
    db.execute("DELETE FROM profiles WHERE user = ?", (user,))

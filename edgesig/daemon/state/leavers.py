"""Whose a badge was. The next bundle leaves a revoked person out, but their attempts should be told apart."""

from collections.abc import Iterable
from sqlite3 import Connection

from edgesig.daemon.state.ledger import digest
from edgesig.names import badge_name


def note(db: Connection, user: str | None, badges: Iterable[str]) -> None:
    """`user` is None for someone erased."""
    db.executemany(
        "REPLACE INTO leavers VALUES (?, ?)", [(digest(badge_name(badge)), user) for badge in badges]
    )


def holders(db: Connection, badge: str) -> list[str | None]:
    """One, or none."""
    return [
        user
        for (user,) in db.execute(
            "SELECT user FROM leavers WHERE badge_digest = ?", (digest(badge_name(badge)),)
        )
    ]


def lift(db: Connection, user: str) -> None:
    db.execute("DELETE FROM leavers WHERE user = ?", (user,))


def erase(db: Connection, user: str) -> None:
    db.execute("UPDATE leavers SET user = NULL WHERE user = ?", (user,))

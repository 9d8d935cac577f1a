"""Counts failures, for each user and for the whole door. `now` is the daemon's running time."""

from sqlite3 import Connection

from edgesig.daemon.config import Policy
from edgesig.protocol.admin import Lock


def lock_seconds(policy: Policy, failures: int) -> float:
    """Each failure past the limit doubles the lock."""
    beyond = failures - policy.lockout_failures
    if beyond < 0:
        return 0
    return min(policy.lockout_seconds * 2.0 ** min(beyond, 64), policy.lockout_max_seconds)


def wait_seconds(db: Connection, policy: Policy, user: str, now: float) -> float:
    """How long `user` must wait before the next attempt."""
    (locked_until,) = db.execute(
        "SELECT total(locked_until) FROM failures WHERE user = ?", (user,)
    ).fetchone()
    return max(0.0, float(locked_until) - now, (slowed_until(db, policy, now) or 0) - now)


def slowed_until(db: Connection, policy: Policy, now: float) -> float | None:
    """When the pause after the latest failure ends, or None if attempts are not slowed down."""
    count, latest = db.execute(
        "SELECT count(*), max(at) FROM recent_failures WHERE at > ?", (now - policy.slowdown_window_seconds,)
    ).fetchone()
    return latest + policy.slowdown_seconds if count > policy.slowdown_failures else None


def charge(db: Connection, policy: Policy, user: str, now: float) -> None:
    db.execute("INSERT INTO failures VALUES (?, 1, 0) ON CONFLICT DO UPDATE SET count = count + 1", (user,))
    expire(db, policy, now)
    db.execute("INSERT INTO recent_failures VALUES (?, ?)", (user, now))
    start_lock(db, policy, user, now)


def start_lock(db: Connection, policy: Policy, user: str, now: float) -> None:
    for (count,) in db.execute("SELECT count FROM failures WHERE user = ?", (user,)).fetchall():
        db.execute(
            "UPDATE failures SET locked_until = ? WHERE user = ?", (now + lock_seconds(policy, count), user)
        )


def clear(db: Connection, user: str | None) -> list[str]:
    """Forgives one user's failures or everyone's, also towards the slow-down, and tells whose they were."""
    db.execute("DELETE FROM recent_failures WHERE user = coalesce(?, user)", (user,))
    rows = db.execute("DELETE FROM failures WHERE user = coalesce(?, user) RETURNING user", (user,))
    return sorted(name for (name,) in rows)


def expire(db: Connection, policy: Policy, now: float) -> None:
    db.execute("DELETE FROM recent_failures WHERE at <= ?", (now - policy.slowdown_window_seconds,))


def locks(db: Connection, now: float) -> list[Lock]:
    rows = db.execute(
        "SELECT user, count, locked_until FROM failures WHERE locked_until > ? ORDER BY user", (now,)
    )
    return [Lock(user, count, round(until - now, 1)) for user, count, until in rows]


def any_recent(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM recent_failures").fetchone() is not None


def streak(db: Connection, user: str) -> int:
    """Refused signatures since the last that matched. Neither an unlock nor a PIN ends it."""
    return int(db.execute("SELECT total(count) FROM streaks WHERE user = ?", (user,)).fetchone()[0])


def extend_streak(db: Connection, user: str) -> None:
    db.execute("INSERT INTO streaks VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1", (user,))


def end_streak(db: Connection, user: str) -> None:
    db.execute("DELETE FROM streaks WHERE user = ?", (user,))

"""The locks that time ends: each person's, and the whole door's. `now` is the daemon's running time."""

from sqlite3 import Connection

from edgesig.daemon.config import DaemonSettings


def lock_seconds(settings: DaemonSettings, failures: int) -> float:
    """Each failure past the limit doubles the lock."""
    beyond = failures - settings.lockout_failures
    if beyond < 0:
        return 0
    return min(settings.lockout_seconds * 2.0 ** min(beyond, 64), settings.lockout_max_seconds)


def wait_seconds(db: Connection, settings: DaemonSettings, person: str, now: float) -> float:
    """How long `person` must wait before the next attempt."""
    (locked_until,) = db.execute(
        "SELECT total(locked_until) FROM failures WHERE person = ?", (person,)
    ).fetchone()
    return max(0.0, float(locked_until) - now, (slowed_until(db, settings, now) or 0) - now)


def slowed_until(db: Connection, settings: DaemonSettings, now: float) -> float | None:
    """When the pause after the latest failure ends, or None if attempts are not slowed down."""
    count, latest = db.execute(
        "SELECT count(*), max(at) FROM recent_failures WHERE at > ?",
        (now - settings.slowdown_window_seconds,),
    ).fetchone()
    return latest + settings.slowdown_seconds if count > settings.slowdown_failures else None


def charge(db: Connection, settings: DaemonSettings, person: str, now: float) -> None:
    db.execute("INSERT INTO failures VALUES (?, 1, 0) ON CONFLICT DO UPDATE SET count = count + 1", (person,))
    expire(db, settings, now)
    db.execute("INSERT INTO recent_failures VALUES (?, ?)", (person, now))
    start_lock(db, settings, person, now)


def start_lock(db: Connection, settings: DaemonSettings, person: str, now: float) -> None:
    for (count,) in db.execute("SELECT count FROM failures WHERE person = ?", (person,)).fetchall():
        db.execute(
            "UPDATE failures SET locked_until = ? WHERE person = ?",
            (now + lock_seconds(settings, count), person),
        )


def clear(db: Connection, person: str | None) -> list[str]:
    """Forgives one person's failures or everyone's, also towards the slow-down, and tells whose they were."""
    db.execute("DELETE FROM recent_failures WHERE person = coalesce(?, person)", (person,))
    rows = db.execute("DELETE FROM failures WHERE person = coalesce(?, person) RETURNING person", (person,))
    return [id for (id,) in rows]


def expire(db: Connection, settings: DaemonSettings, now: float) -> None:
    db.execute("DELETE FROM recent_failures WHERE at <= ?", (now - settings.slowdown_window_seconds,))


def locks(db: Connection, now: float) -> list[tuple[str, int, float]]:
    """Each locked person, with their failures and the seconds that are left."""
    query = "SELECT person, count, round(locked_until - ?1, 1) FROM failures WHERE locked_until > ?1"
    return db.execute(query, (now,)).fetchall()


def any_recent(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM recent_failures").fetchone() is not None

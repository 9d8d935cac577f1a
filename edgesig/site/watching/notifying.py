"""Sends alarms and their all-clears to the addresses in `notify`, through Apprise."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from math import inf
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from edgesig.errors import EdgesigError
from edgesig.private import private_folder
from edgesig.site import alarms, schema
from edgesig.site.database import LOCKS, Site, StorageError
from edgesig.site.dates import local_time
from edgesig.site.doors import at_once
from edgesig.site.model import Alarm, Notice, Person
from edgesig.site.opening import open_site
from edgesig.site.results import SiteReport
from edgesig.site.settings import SITE_NAME, read_settings

# The all-clear waits, and longer each time that the trouble has come back. A return meanwhile sends nothing.
ALL_CLEAR_SECONDS = (5, 30, 120, 900)
REMINDER_SECONDS = 3600  # after which a replay or a badge that is tried again is worth another message
RETRY_SECONDS = (2, 5, 10, 30, 60)
SEND_SECONDS = 30
WRITE_CHECK_SECONDS = 60
UNKNOWN, REFUSED = "is not a URL that Apprise knows", "did not take the message"
MAX_NOTICES = 1000
MAX_LINES = 50  # of one message


class Failure(NamedTuple):
    tries: int
    retry_at: float


class Delivery(NamedTuple):
    notices: dict[str, Notice]
    outcome: Future[None]


class Notifier:
    """All that waits for one address goes in one message, so that a power cut at every door is no flood.

    Each message is sent on a thread of its own, so that an address that hangs delays no other.
    """

    def __init__(self, folder: Path) -> None:
        from filelock import FileLock

        self._folder, self._lock = folder, FileLock(folder / LOCKS / ".notify", timeout=0)
        self._urls: list[str] = []
        self._failures: dict[str, Failure] = {}  # by URL
        self._deliveries: dict[str, Delivery] = {}  # by URL, until the site has recorded how they went
        self._warned: set[str] = set()  # the URLs that have been told that the site cannot be written
        self._written_at = -inf

    def run(self) -> None:
        """Does what is due, unless another process is doing so."""
        from filelock import Timeout

        try:
            private_folder(self._folder / LOCKS)
            if not self._lock.is_locked:
                self._lock.acquire()
            with open_site(self._folder) as site:
                self._work(site)
            self._warned.clear()
        except Timeout:
            pass
        except StorageError as error:
            self._warn(error)
            raise
        finally:
            if not self._deliveries:
                self._lock.release()

    def _work(self, site: Site) -> None:
        self._urls = urls = addresses(site)
        usable = [*filter(_is_known, urls)]  # before the transaction, since Apprise is slow to import
        ended = {url: each for url, each in self._deliveries.items() if each.outcome.done()}
        with site.transaction():
            if self._warned or time.monotonic() > self._written_at + WRITE_CHECK_SECONDS:
                site.db.execute(f"PRAGMA user_version = {schema.VERSION}")  # it fails if the disk is full
                self._written_at = time.monotonic()
            for url, delivery in ended.items():
                self._record(site, url, delivery)
            _drop_delivered(site, urls)
            _queue_notices(site, time.time(), is_announcing=bool(urls))
            faults = (f"{label(urls, url)} {cause}" for url in urls if (cause := self._fault_of(url)))
            site.update_state(notify=tuple(urls), notify_faults=tuple(faults))
        for url in ended:
            del self._deliveries[url]
        with site.reading():
            for url in filter(self._is_due, usable):
                self._start_delivery(site, url)

    def _is_due(self, url: str) -> bool:
        is_resting = url in self._failures and self._failures[url].retry_at > time.monotonic()
        return not (is_resting or url in self._deliveries)

    def _start_delivery(self, site: Site, url: str) -> None:
        if waiting := {key: each for key, each in site.outbox.items() if _digest(url) not in each.delivered}:
            title, body = _message(site.folder, [*waiting.values()], site.people)
            is_all_clear = all(each.is_all_clear for each in waiting.values())
            self._deliveries[url] = Delivery(waiting, _start_sending(url, title, body, is_all_clear))

    def _record(self, site: Site, url: str, delivery: Delivery) -> None:
        if delivery.outcome.exception():
            tries = self._failures[url].tries + 1 if url in self._failures else 1
            self._failures[url] = Failure(tries, time.monotonic() + _nth(RETRY_SECONDS, tries))
            return
        self._failures.pop(url, None)
        for key, sent in delivery.notices.items():
            if (notice := site.outbox.get(key)) and notice.alarm == sent.alarm:
                site.outbox.put(key, replace(notice, delivered=(*notice.delivered, _digest(url))))

    def _fault_of(self, url: str) -> str | None:
        return UNKNOWN if not _is_known(url) else REFUSED if url in self._failures else None

    def _warn(self, error: StorageError) -> None:
        """Once, since no alarm can be raised until the site can be written again."""
        title = f"{self._folder.resolve().name}: ALARM: the doors' alarms cannot be recorded or sent"
        for url in {*self._urls} - self._warned:
            self._warned.add(url)
            _start_sending(url, title, str(error), is_all_clear=False)


def addresses(site: Site) -> list[str]:
    """As site.toml has them now, or as it last had them while it cannot be read."""
    try:
        urls = read_settings(site.folder).notify
    except (EdgesigError, OSError):
        with site.reading():
            urls = site.state.notify or site.state.settings.notify
    return [*dict.fromkeys(urls)]


def label(urls: Sequence[str], url: str) -> str:
    """A URL may hold a password anywhere, so messages give only its place."""
    return f"address {urls.index(url) + 1} of notify"


def send_test(folder: Path) -> SiteReport[None]:
    """The answers and faults are by each address's label."""
    if not (urls := [*dict.fromkeys(read_settings(folder).notify)]):
        raise EdgesigError(f'{folder / SITE_NAME}: it names no address; add notify = ["URL"] above [doors]')
    labelled = {label(urls, url): url for url in urls}
    title, body = f"{folder.resolve().name}: a test", "This address gets the site's alarms."
    return at_once(lambda name: send(labelled[name], title, body, is_all_clear=True), labelled)


def send(url: str, title: str, body: str, is_all_clear: bool) -> None:
    import apprise  # slow to import

    service = apprise.Apprise()
    if not service.add(url):
        raise EdgesigError(UNKNOWN)
    kind = apprise.NotifyType.SUCCESS if is_all_clear else apprise.NotifyType.FAILURE
    if not service.notify(body, title, kind, apprise.NotifyFormat.TEXT, timeout=SEND_SECONDS):
        raise EdgesigError(REFUSED)


def _start_sending(url: str, title: str, body: str, is_all_clear: bool) -> Future[None]:
    thread = ThreadPoolExecutor(1)
    outcome = thread.submit(send, url, title, body, is_all_clear)
    thread.shutdown(wait=False)
    return outcome


@cache
def _is_known(url: str) -> bool:
    import apprise

    return bool(apprise.Apprise().add(url))


def _drop_delivered(site: Site, urls: Sequence[str]) -> None:
    """Without an address they all wait, since site.toml may just be in the middle of an edit."""
    for key, notice in list(site.outbox.items()):
        if urls and {*map(_digest, urls)} <= {*notice.delivered}:
            site.outbox.remove(key)


def _queue_notices(site: Site, now: float, is_announcing: bool) -> None:
    for alarm in site.alarms.each():
        if is_announcing and _is_news(alarm):
            _queue(site, Notice(alarm))
            alarms.store(site, replace(alarm, announced_count=alarm.count, announced_at=now))
        elif (
            alarm.announced_at
            and alarm.ended
            and abs(now - alarm.ended) >= _nth(ALL_CLEAR_SECONDS, alarm.count)
        ):
            _queue(site, Notice(alarm, is_all_clear=True))
            alarms.store(site, replace(alarm, announced_count=alarm.count, announced_at=None))


def _is_news(alarm: Alarm) -> bool:
    if alarm.count <= alarm.announced_count:
        return False
    if alarm.announced_at is None:
        return True
    return alarm.kind in alarms.MOMENTARY and alarm.time > alarm.announced_at + REMINDER_SECONDS


def _queue(site: Site, notice: Notice) -> None:
    site.outbox.put(str(max(map(int, site.outbox), default=0) + 1), notice)
    if len(site.outbox) > MAX_NOTICES:
        site.outbox.remove(next(iter(site.outbox)))


def _message(folder: Path, notices: list[Notice], people: Mapping[str, Person]) -> tuple[str, str]:
    """Its title and its body."""
    lines = [f"{_headline(each, people)}. {_particulars(each)}" for each in notices[-MAX_LINES:]]
    if earlier := len(notices[:-MAX_LINES]):
        lines.insert(0, f"{earlier} earlier messages are left out. They are in the site's log.")
    first = min(notices, key=lambda notice: notice.is_all_clear)
    more = f", and {len(notices) - 1} more" if notices[1:] else ""
    return f"{folder.resolve().name}: {_headline(first, people)}{more}", "\n".join(lines)


def _headline(notice: Notice, people: Mapping[str, Person]) -> str:
    return f"{'All clear' if notice.is_all_clear else 'ALARM'}: {alarms.title(notice.alarm, people)}"


def _particulars(notice: Notice) -> str:
    alarm = notice.alarm
    if not notice.is_all_clear:
        return ": ".join(filter(None, [f"At {local_time(alarm.time)}", alarm.detail]))
    return (
        f"{'Acknowledged' if alarm.kind in alarms.MOMENTARY else 'Ended'} at {local_time(alarm.ended or 0)}"
    )


def _nth(seconds: Sequence[float], count: int) -> float:
    return seconds[min(count, len(seconds)) - 1]


def _digest(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:16]

"""Sends alarms and their all-clears to the addresses in `notify`, through Apprise."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from edgesig.errors import EdgesigError
from edgesig.private import private_folder
from edgesig.site import alarms
from edgesig.site.database import LOCKS, Site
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
MAX_NOTICES = 1000
MAX_LINES = 50  # of one message


class Failure(NamedTuple):
    tries: int
    retry_at: float
    cause: str


class Notifier:
    """All that waits for one address goes in one message, so that a power cut at every door is no flood."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._failures: dict[str, Failure] = {}  # by URL

    def run(self) -> None:
        """Does what is due, unless another process is doing so."""
        from filelock import FileLock, Timeout

        with (
            open_site(self._folder) as site,
            suppress(Timeout),
            FileLock(private_folder(self._folder / LOCKS) / ".notify", timeout=0),
        ):
            urls = addresses(site)
            with site.transaction():
                _queue_notices(site, time.time(), is_announcing=bool(urls))
            self._deliver(site, urls)
            with site.transaction():
                _drop_delivered(site, urls)
                failed = [url for url in urls if url in self._failures]
                site.update_state(
                    notify_faults=tuple(f"{label(urls, u)} {self._failures[u].cause}" for u in failed)
                )

    def _deliver(self, site: Site, urls: Sequence[str]) -> None:
        waiting = {url for url, failure in self._failures.items() if failure.retry_at > time.monotonic()}
        sent = at_once(partial(_deliver_to, site), [url for url in urls if url not in waiting])
        for url in sent.answers:
            self._failures.pop(url, None)
        for url, cause in sent.faults.items():
            tries = self._failures[url].tries + 1 if url in self._failures else 1
            self._failures[url] = Failure(tries, time.monotonic() + _nth(RETRY_SECONDS, tries), cause)


def addresses(site: Site) -> list[str]:
    """As site.toml has them now, or as last published while it cannot be read."""
    try:
        urls = read_settings(site.folder).notify
    except (EdgesigError, OSError):
        with site.reading():
            urls = site.state.settings.notify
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
        raise EdgesigError("is not a URL that Apprise knows")
    kind = apprise.NotifyType.SUCCESS if is_all_clear else apprise.NotifyType.FAILURE
    if not service.notify(body, title, kind, apprise.NotifyFormat.TEXT, timeout=SEND_SECONDS):
        raise EdgesigError("did not take the message")


def _deliver_to(site: Site, url: str) -> None:
    with site.reading():
        waiting = {key: each for key, each in site.outbox.items() if _digest(url) not in each.delivered}
        if not waiting:
            return
        title, body = _message(site.folder, [*waiting.values()], site.people)
    send(url, title, body, is_all_clear=all(each.is_all_clear for each in waiting.values()))
    with site.transaction():
        for key in waiting:
            notice = site.outbox[key]
            site.outbox.put(key, replace(notice, delivered=(*notice.delivered, _digest(url))))


def _drop_delivered(site: Site, urls: Sequence[str]) -> None:
    for key, notice in list(site.outbox.items()):
        if {*map(_digest, urls)} <= {*notice.delivered}:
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

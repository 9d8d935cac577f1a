"""Stays connected to one door, so that its alarms arrive within seconds whatever the other doors do."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.protocol.admin import CheckHealth
from edgesig.protocol.client import Caller
from edgesig.protocol.errors import NoAnswer
from edgesig.site import alarms
from edgesig.site.doors import connect
from edgesig.site.keys import site_key
from edgesig.site.link import DoorLink
from edgesig.site.log.store import CollectedLog
from edgesig.site.opening import open_site
from edgesig.site.results import cause_of, quiet

POLL_SECONDS = 1.0
PATIENCE_SECONDS = 6.0
RECONNECT_SECONDS = 3.0
FAULT_SECONDS = 10.0  # before the next try, if the door answers but its news cannot be taken


class DoorWatch:
    def __init__(
        self, folder: Path, key_path: Path, name: str, host: str, on_news: Callable[[], None]
    ) -> None:
        """`on_news` is called when a door has gone or come back, or its health has changed."""
        self._folder, self._key_path, self._name, self.host, self._on_news = (
            folder,
            key_path,
            name,
            host,
            on_news,
        )
        self._is_down = False
        self.stopping = threading.Event()

    def run(self) -> None:
        """Until `stopping` is set. A connection that breaks is no alarm unless the next one fails too."""
        pause = 0.0
        while not self.stopping.wait(pause):
            pause, began = POLL_SECONDS, time.time()
            try:
                admin = connect(self.host, patience=PATIENCE_SECONDS)
            except (EdgesigError, OSError) as error:
                pause = RECONNECT_SECONDS
                with suppress(EdgesigError, OSError):  # the rounds report a site that cannot be written
                    self._note_silence(cause_of(error), began)
                continue
            try:
                with admin:
                    self._follow(admin)
            except (EdgesigError, OSError) as error:  # the rounds report it
                pause = POLL_SECONDS if isinstance(error, NoAnswer) else FAULT_SECONDS

    def _follow(self, admin: Caller) -> None:
        seen = None
        while True:
            if (digest := admin.ask(CheckHealth()).digest) != seen:
                self._fetch(admin)
                if seen or self._is_down:
                    self._on_news()
                seen, self._is_down = digest, False
            if self.stopping.wait(POLL_SECONDS):
                return

    def _fetch(self, admin: Caller) -> None:
        with open_site(self._folder) as site:
            key = site_key(site, self._key_path)
            link = DoorLink(site, self._name, key, lambda: admin, quiet, is_door=True)
            link.fetch_alarms(CollectedLog(site, key) if key else None)

    def _note_silence(self, fault: str, since: float) -> None:
        with open_site(self._folder) as site, site.transaction():
            alarms.note_silence(site, self._name, fault, since)
        if not self._is_down:
            self._is_down = True
            self._on_news()

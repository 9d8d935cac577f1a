"""The daemons that a command addresses: the one on this machine, or several kiosks at once."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from edgesig.daemon.config import load_config
from edgesig.errors import EdgesigError
from edgesig.protocol.admin import KioskStatus
from edgesig.protocol.client import Caller, Client
from edgesig.protocol.varlink import ADMIN, admin_socket_of
from edgesig.site.hosts import HERE, LOCAL, UNIX
from edgesig.site.results import SiteReport, cause_of
from edgesig.site.ssh import ANSWER_SECONDS, RemoteAdmin

T = TypeVar("T")

MAX_AT_ONCE = 64
GREETING_SECONDS = 10.0  # a daemon that is this slow to say hello is hung

Question = Callable[[Caller, str], T]  # takes the door's daemon and its name


def admin_socket(socket: Path | None) -> Path:
    """`socket` is the admin socket itself, or the verifier's socket beside it."""
    if socket is None:
        return load_config(None).admin_socket
    beside = admin_socket_of(socket)
    return beside if beside.exists() else socket


def connect(
    host: str,
    socket: Path | None = None,
    may_ask: bool = False,
    patience: float = ANSWER_SECONDS,
    accept_new_host: bool = False,
) -> Caller:
    """With `may_ask`, ssh may ask for a password. The kiosk's log names this login for all that follows."""
    admin: Client | RemoteAdmin
    greeting = min(patience, GREETING_SECONDS)
    if is_on_this_machine(host):
        path = admin_socket(socket if host == LOCAL else Path(host.removeprefix(UNIX)))
        admin = Client(path, ADMIN, greeting)
    else:
        admin = RemoteAdmin(host, socket, may_ask, greeting, accept_new_host)
    try:
        admin.introduce()
    except BaseException:
        admin.close()
        raise
    if isinstance(admin, Client):
        admin.socket.settimeout(patience)
    else:
        admin.patience = patience
    return admin


def is_outdated(status: KioskStatus) -> bool:
    """It cannot read the policies that this edgesig writes."""
    from edgesig.bundle.layout import VERSION  # a relay need not wait for this import

    return status.formats.bundle < VERSION


def is_on_this_machine(host: str) -> bool:
    return host == LOCAL or host.startswith(UNIX)


def at_once(step: Callable[[str], T], doors: Collection[str]) -> SiteReport[T]:
    """One door's fault does not hold up the others."""

    def guarded(door: str) -> T | EdgesigError | OSError:
        try:
            return step(door)
        except (EdgesigError, OSError) as error:
            return error

    report = SiteReport[T]()
    with ThreadPoolExecutor(MAX_AT_ONCE) as threads:
        # A lone door is asked on this thread, where Ctrl-C reaches it.
        outcomes = (threads.map if len(doors) > 1 else map)(guarded, doors)
        for door, outcome in zip(doors, outcomes, strict=True):
            if isinstance(outcome, EdgesigError | OSError):
                report.fail(door, cause_of(outcome))
            else:
                report.answers[door] = outcome
    return report


@dataclass(frozen=True)
class Doors:
    hosts: dict[str, str]  # by the door's name
    socket: Path | None = None
    may_ask: bool = False  # someone is at a terminal

    @classmethod
    def of(
        cls,
        hosts: Iterable[str],
        socket: Path | None,
        named: dict[str, str] | None = None,
        may_ask: bool = False,
    ) -> Self:
        """A site's doors go by their names, and other kiosks by their hosts. With neither: this machine."""
        named = named or {}
        others = {host: host for host in hosts if host not in named and host not in named.values()}
        return cls(named | others or {HERE: LOCAL}, socket, may_ask)

    @property
    def is_here(self) -> bool:
        return HERE in self.hosts

    def connect(self, name: str, patience: float = ANSWER_SECONDS) -> Caller:
        may_ask = self.may_ask and len(self.hosts) == 1  # several would all ask at once
        return connect(self.hosts[name], self.socket, may_ask, patience)

    def ask(self, question: Question[T]) -> SiteReport[T]:
        def ask_one(name: str) -> T:
            with self.connect(name) as admin:
                return question(admin, name)

        return at_once(ask_one, self.hosts)


NO_DOORS = Doors({})

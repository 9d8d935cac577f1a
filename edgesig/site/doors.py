"""The daemons that a command addresses: the one on this machine, or several kiosks at once."""

import sys
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from edgesig.cli.output import complain
from edgesig.daemon.config import admin_socket_of, load_config
from edgesig.errors import EdgesigError
from edgesig.protocol.client import Caller, Client
from edgesig.protocol.varlink import ADMIN, Parameters
from edgesig.site.settings import Site
from edgesig.site.ssh import ANSWER_SECONDS, RemoteAdmin, checked_host

HERE = "this machine"
MAX_AT_ONCE = 16

Question = Callable[[Caller, str], Parameters]  # takes the door's daemon and its name


def admin_socket(socket: Path | None) -> Path:
    """`socket` is the admin socket itself, or the verifier's socket beside it."""
    if socket is None:
        return load_config(None).admin_socket
    beside = admin_socket_of(socket)
    return beside if beside.exists() else socket


@dataclass
class Answers:
    """Both by the door's name."""

    data: dict[str, Parameters] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)

    def require_all(self, advice: str = "") -> None:
        for door, fault in self.faults.items():
            complain(f"{door}: {fault}")
        if self.faults:
            raise EdgesigError(f"not done at {', '.join(self.faults)}{advice}")


@dataclass(frozen=True)
class Doors:
    hosts: dict[str, str | None]  # by the door's name; None is this machine
    socket: Path | None = None
    site: Site | None = None

    @classmethod
    def of(cls, hosts: Iterable[str], socket: Path | None, site: Site | None = None) -> Self:
        """A site's doors go by their names, and other kiosks by their hosts."""
        named: dict[str, str | None] = {}
        for door, host in site.doors.items() if site else ():
            try:
                named[door] = checked_host(host)
            except EdgesigError as error:
                raise EdgesigError(f"{site and site.path}: {error}") from None
        others = {host: host for host in hosts if host not in named and host not in named.values()}
        return cls(named | others or {HERE: None}, socket, site)

    @property
    def are_remote(self) -> bool:
        return None not in self.hosts.values()

    def only(self, names: Collection[str]) -> Self:
        return replace(self, hosts={name: host for name, host in self.hosts.items() if name in names})

    def connect(self, name: str, patience: float = ANSWER_SECONDS) -> Caller:
        if (host := self.hosts[name]) is None:
            return Client(admin_socket(self.socket), ADMIN)
        may_ask = len(self.hosts) == 1 and sys.stdin.isatty()  # several would all ask at once
        return RemoteAdmin(host, self.socket, may_ask, patience)

    def ask(self, question: Question) -> Answers:
        """One door's fault does not hold up the others."""

        def ask_one(name: str) -> Parameters | EdgesigError:
            try:
                with self.connect(name) as admin:
                    return question(admin, name)
            except EdgesigError as error:
                return error

        answers = Answers()
        with ThreadPoolExecutor(MAX_AT_ONCE) as threads:
            # A lone door is asked on this thread, where Ctrl-C reaches it.
            outcomes = (threads.map if len(self.hosts) > 1 else map)(ask_one, self.hosts)
            for name, outcome in zip(self.hosts, outcomes, strict=True):
                if isinstance(outcome, EdgesigError):
                    answers.faults[name] = str(outcome)
                else:
                    answers.data[name] = outcome
        return answers

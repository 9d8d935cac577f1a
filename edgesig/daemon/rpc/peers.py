"""Who is at the other end of a socket, as the kernel tells it."""

import os
import pwd
import socket
import struct
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from edgesig.daemon.config import TERMINAL_ACCOUNT, Config
from edgesig.errors import EdgesigError

UCRED = struct.Struct("iII")


@dataclass(frozen=True)
class Peer:
    pid: int
    uid: int

    @classmethod
    def of(cls, connection: socket.socket) -> Self:
        pid, uid, _ = UCRED.unpack(connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, UCRED.size))
        return cls(pid, uid)

    @cached_property
    def name(self) -> str:
        try:
            return pwd.getpwuid(self.uid).pw_name
        except KeyError:
            return str(self.uid)


class PeerRights:
    """Which peers the configuration lets ask, see and send ink, enrol, and administer."""

    def __init__(self, config: Config) -> None:
        self.admins = user_ids("admins", config.admins) | {0, os.geteuid()}
        self.terminals = _ids_or_the_counter("terminals", config.terminals)
        self.enrollers = _ids_or_the_counter("enrollers", config.enrollers)
        self.callers = (
            None if config.callers is None else user_ids("callers", config.callers) | self.terminals
        )

    def allows(self, peer: Peer, ink: bool) -> bool:
        allowed = self.terminals if ink else self.callers
        return allowed is None or peer.uid in allowed


def _ids_or_the_counter(setting: str, users: Iterable[str | int] | None) -> set[int]:
    if users is not None:
        return user_ids(setting, users)
    with suppress(KeyError):
        return {pwd.getpwnam(TERMINAL_ACCOUNT).pw_uid}
    return set()


def user_ids(setting: str, users: Iterable[str | int]) -> set[int]:
    ids = set()
    for user in users:
        try:
            ids.add(int(user) if str(user).isdecimal() else pwd.getpwnam(str(user)).pw_uid)
        except (KeyError, ValueError):
            raise EdgesigError(f"{setting}: this system has no user {user}") from None
    return ids

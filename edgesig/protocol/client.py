"""A blocking Varlink client for the daemon's two sockets."""

import base64
import getpass
import os
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from edgesig.bundle.policy import Grant
from edgesig.protocol.admin import Install, Installed, Introduce, Narrow, Remember, Upload, Withdraw
from edgesig.protocol.errors import NoAnswer
from edgesig.protocol.messages import Method, R
from edgesig.protocol.records import PAGE, Record
from edgesig.protocol.tombstones import Tombstone
from edgesig.protocol.varlink import (
    VERIFIER,
    Framer,
    Parameters,
    decode_reply,
    encode,
    encode_call,
    parse_reply,
)

T = TypeVar("T")

CHUNK_BYTES = 192 << 10
MAX_REPLY_BYTES = 64 << 20
REMEDIES = {
    FileNotFoundError: "no such socket; is the daemon running?",
    ConnectionRefusedError: "nobody listens on this socket; is the daemon running?",
    PermissionError: "permission denied; join the socket's group or, to administer, use sudo",
    BlockingIOError: "the daemon does not answer",  # and its queue of callers is full
    TimeoutError: "the daemon does not answer",
}


def present_login() -> str:
    with suppress(KeyError, OSError):  # an id without an account
        return os.environ.get("SUDO_USER") or getpass.getuser()
    return str(os.getuid())


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    batch: list[T] = []
    size = 0
    for item in items:
        if size > CHUNK_BYTES or len(batch) == PAGE:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += len(msgspec.json.encode(item))
    yield batch


class Caller(ABC):
    """Calls the methods of one interface, over any stream of bytes. An error reply raises VarlinkError."""

    def __init__(self, name: str, interface: str) -> None:
        self.name = name
        self.interface = interface
        self.framer = Framer(MAX_REPLY_BYTES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    def ask(self, request: Method[R]) -> R:
        self._write(encode_call(request))
        return next(self._replies(partial(decode_reply, request)))

    def follow(self, request: Method[R]) -> Iterator[R]:
        """Calls with `more` at once, and gives the replies as they come."""
        self._write(encode_call(request, more=True))
        return self._replies(partial(decode_reply, request))

    def call(self, method: str, /, **parameters: Any) -> Parameters:
        """`ask` in the wire's own terms, with nothing checked."""
        self._write(encode({"method": f"{self.interface}.{method}", "parameters": parameters}))
        return next(self._replies(parse_reply))

    def stream(self, method: str, /, **parameters: Any) -> Iterator[Parameters]:
        """`follow` in the wire's own terms."""
        self._write(encode({"method": f"{self.interface}.{method}", "parameters": parameters, "more": True}))
        return self._replies(parse_reply)

    def introduce(self, login: str | None = None) -> None:
        """Has the log name whoever runs this program, also behind sudo, for what this connection does."""
        self.ask(Introduce(login or present_login()))

    def install(self, chunks: Iterable[bytes], name: str, whole: bool = False) -> Installed:
        """Takes a bundle in pieces of any size. An open file will do."""
        self._upload(chunks)
        return self.ask(Install(name, whole))

    def narrow(self, grants: list[Grant]) -> None:
        self._upload([msgspec.msgpack.encode(sorted(grants, key=lambda grant: grant.person))])
        self.ask(Narrow())

    def withdraw(self, tombstones: Iterable[Tombstone]) -> None:
        """`Withdraw` in as many calls as the limit on messages needs, and at least one."""
        for batch in _batches(tombstones):
            self.ask(Withdraw(batch))

    def remember(self, records: Iterable[Record]) -> None:
        """`Remember` in as many calls as the limit on messages needs."""
        for batch in filter(None, _batches(records)):
            self.ask(Remember(batch))

    def _upload(self, chunks: Iterable[bytes]) -> None:
        unsent = bytearray()
        for chunk in chunks:
            unsent += chunk
            while len(unsent) > CHUNK_BYTES:
                self.ask(Upload(base64.b64encode(unsent[:CHUNK_BYTES]).decode()))
                del unsent[:CHUNK_BYTES]
        self.ask(Upload(base64.b64encode(unsent).decode()))

    @abstractmethod
    def _write(self, data: bytes) -> None: ...

    @abstractmethod
    def _read(self) -> bytes:
        """Empty once the daemon has hung up."""

    def _replies(self, decode: Callable[[bytes], tuple[T, bool]]) -> Iterator[T]:
        continues = True
        while continues:
            while (message := self.framer.next_message()) is None:
                if not (data := self._read()):
                    raise NoAnswer(f"{self.name}: the daemon hung up without an answer")
                self.framer.feed(data)
            try:
                reply, continues = decode(message)
            except NoAnswer as error:
                raise NoAnswer(f"{self.name}: {error}") from None
            yield reply


class Client(Caller):
    """On a Unix socket."""

    def __init__(self, path: Path, interface: str = VERIFIER, patience: float = 600) -> None:
        if not hasattr(socket, "AF_UNIX"):
            raise NoAnswer(
                f"{path}: this system has no Unix sockets; use --kiosk, or run the command on the kiosk"
            )
        super().__init__(str(path), interface)
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(patience)
        try:
            self.socket.connect(str(path))
        except OSError as error:
            self.close()
            raise self._fault(error) from None

    def close(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)  # wakes another thread that waits for a reply
        self.socket.close()

    def _write(self, data: bytes) -> None:
        try:
            self.socket.sendall(data)
        except OSError as error:
            raise self._fault(error) from None

    def _read(self) -> bytes:
        try:
            return self.socket.recv(1 << 16)
        except OSError as error:
            raise self._fault(error) from None

    def _fault(self, error: OSError) -> NoAnswer:
        return NoAnswer(f"{self.name}: {REMEDIES.get(type(error), error.strerror or error)}")

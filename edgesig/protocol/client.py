"""A blocking Varlink client for the daemon's two sockets."""

import base64
import getpass
import os
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, Self, TypeVar

from edgesig.protocol.admin import Install, Installed, Introduce, Upload
from edgesig.protocol.errors import MethodNotFound, NoAnswer
from edgesig.protocol.messages import Method, R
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
        with suppress(MethodNotFound):  # an earlier release logs the peer
            self.ask(Introduce(login or present_login()))

    def install(self, bundle: IO[bytes], name: str) -> Installed:
        while chunk := bundle.read(CHUNK_BYTES):
            self.ask(Upload(base64.b64encode(chunk).decode()))
        return self.ask(Install(name))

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

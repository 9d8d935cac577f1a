"""A blocking Varlink client for the daemon's two sockets."""

import json
import socket
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from edgesig.errors import EdgesigError
from edgesig.protocol.varlink import Framer, Parameters, VarlinkError, encode

MAX_REPLY_BYTES = 64 << 20
REMEDIES = {
    FileNotFoundError: "no such socket; is the daemon running?",
    ConnectionRefusedError: "nobody listens on this socket; is the daemon running?",
    PermissionError: "permission denied; join the socket's group or, to administer, use sudo",
    TimeoutError: "the daemon does not answer",
}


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

    def call(self, method: str, /, **parameters: Any) -> Parameters:
        self._send(method, parameters, more=False)
        return self._receive()[0]

    def stream(self, method: str, /, **parameters: Any) -> Iterator[Parameters]:
        """Calls with `more` at once, and gives the replies as they come."""
        self._send(method, parameters, more=True)
        return self._replies()

    @abstractmethod
    def _write(self, data: bytes) -> None: ...

    @abstractmethod
    def _read(self) -> bytes:
        """Empty once the daemon has hung up."""

    def _replies(self) -> Iterator[Parameters]:
        continues = True
        while continues:
            parameters, continues = self._receive()
            yield parameters

    def _send(self, method: str, parameters: Parameters, more: bool) -> None:
        self._write(encode({"method": f"{self.interface}.{method}", "parameters": parameters, "more": more}))

    def _receive(self) -> tuple[Parameters, bool]:
        while (message := self.framer.next_message()) is None:
            if not (data := self._read()):
                raise EdgesigError(f"{self.name}: the daemon hung up without an answer")
            self.framer.feed(data)
        try:
            reply = json.loads(message)
            parameters = dict(reply.get("parameters") or {})
        except (ValueError, TypeError, AttributeError):
            raise EdgesigError(f"{self.name}: the answer is not Varlink") from None
        if "error" in reply:
            raise VarlinkError(str(reply["error"]).rpartition(".")[2], **parameters)
        return parameters, bool(reply.get("continues"))


class Client(Caller):
    """On a Unix socket."""

    def __init__(self, path: Path, interface: str, patience: float = 600) -> None:
        if not hasattr(socket, "AF_UNIX"):
            raise EdgesigError(
                f"{path}: this system has no Unix sockets; use --kiosk, or run the command on the kiosk"
            )
        super().__init__(str(path), interface)
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self.socket.connect(str(path))
        except OSError as error:
            self.close()
            raise self._fault(error) from None
        self.socket.settimeout(patience)

    def close(self) -> None:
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

    def _fault(self, error: OSError) -> EdgesigError:
        return EdgesigError(f"{self.name}: {REMEDIES.get(type(error), error.strerror or error)}")

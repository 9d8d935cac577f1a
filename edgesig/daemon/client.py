"""A blocking Varlink client for the daemon's two sockets."""

import json
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from edgesig.daemon.varlink import Framer, Parameters, VarlinkError, encode
from edgesig.errors import EdgesigError

MAX_REPLY_BYTES = 64 << 20
REMEDIES = {
    FileNotFoundError: "no such socket; is the daemon running?",
    ConnectionRefusedError: "nobody listens on this socket; is the daemon running?",
    PermissionError: "permission denied; join the socket's group or, to administer, use sudo",
    TimeoutError: "the daemon does not answer",
}


class Client:
    """Calls the methods of one interface. An error reply raises VarlinkError."""

    def __init__(self, path: Path, interface: str, patience: float = 600) -> None:
        if not hasattr(socket, "AF_UNIX"):
            raise EdgesigError(f"{path}: this system has no Unix sockets; run the command on the kiosk")
        self.path = path
        self.interface = interface
        self.framer = Framer(MAX_REPLY_BYTES)
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self.socket.connect(str(path))
        except OSError as error:
            self.close()
            raise self._fault(error) from None
        self.socket.settimeout(patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.socket.close()

    def call(self, method: str, /, **parameters: Any) -> Parameters:
        self._send(method, parameters, more=False)
        return self._receive()[0]

    def stream(self, method: str, /, **parameters: Any) -> Iterator[Parameters]:
        """Calls with `more` at once, and gives the replies as they come."""
        self._send(method, parameters, more=True)
        return self._replies()

    def _replies(self) -> Iterator[Parameters]:
        continues = True
        while continues:
            parameters, continues = self._receive()
            yield parameters

    def _send(self, method: str, parameters: Parameters, more: bool) -> None:
        try:
            self.socket.sendall(
                encode({"method": f"{self.interface}.{method}", "parameters": parameters, "more": more})
            )
        except OSError as error:
            raise self._fault(error) from None

    def _receive(self) -> tuple[Parameters, bool]:
        while (message := self.framer.next_message()) is None:
            try:
                data = self.socket.recv(1 << 16)
            except OSError as error:
                raise self._fault(error) from None
            if not data:
                raise EdgesigError(f"{self.path}: the daemon hung up without an answer")
            self.framer.feed(data)
        try:
            reply = json.loads(message)
            parameters = dict(reply.get("parameters") or {})
        except (ValueError, TypeError, AttributeError):
            raise EdgesigError(f"{self.path}: the answer is not Varlink") from None
        if "error" in reply:
            raise VarlinkError(str(reply["error"]).rpartition(".")[2], **parameters)
        return parameters, bool(reply.get("continues"))

    def _fault(self, error: OSError) -> EdgesigError:
        return EdgesigError(f"{self.path}: {REMEDIES.get(type(error), error.strerror or error)}")

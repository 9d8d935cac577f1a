"""Varlink's wire format, without I/O: one JSON object and a NUL byte per message."""

import json
import re
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from edgesig.protocol.errors import BY_NAME, InvalidParameter, NoAnswer
from edgesig.protocol.messages import MAX_TEXT, Method, R

SERVICE = "org.varlink.service"
VERIFIER = "io.edgesig.Verifier"
ADMIN = "io.edgesig.Admin"

DEFAULT_SOCKET = Path("/run/edgesig/verifier.sock")

MAX_MESSAGE_BYTES = 2 << 20
MAX_DEPTH = 16
MAX_VALUES = 80_000  # a parsed value takes some twenty times the bytes of `{},`

Parameters = dict[str, Any]
T = TypeVar("T")

STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


@dataclass(frozen=True)
class Envelope:
    """A call as it arrives, before its parameters are checked."""

    interface: str
    method: str
    parameters: Parameters
    more: bool
    oneway: bool


class _Reply(msgspec.Struct):
    parameters: Parameters | None = None
    continues: bool | None = None
    error: str | None = None


class Framer:
    """Cuts a stream of bytes into messages."""

    def __init__(self, limit: int = MAX_MESSAGE_BYTES) -> None:
        self.limit = limit
        self.buffer = bytearray()

    def feed(self, data: bytes) -> None:
        self.buffer += data

    def next_message(self) -> bytes | None:
        end = self.buffer.find(0)
        if (len(self.buffer) if end < 0 else end) > self.limit:
            raise InvalidParameter(f"message: over {self.limit} bytes")
        if end < 0:
            return None
        message = bytes(self.buffer[:end])
        del self.buffer[: end + 1]
        return message


def encode(message: Parameters) -> bytes:
    # msgspec's own encoder would refuse the lone surrogate that a caller may send and an error may quote.
    return json.dumps(msgspec.to_builtins(message), separators=(",", ":"), allow_nan=False).encode() + b"\0"


def encode_call(request: Method[Any], more: bool = False) -> bytes:
    method = f"{request.interface}.{type(request).__name__}"
    return encode({"method": method, "parameters": request, "more": more})


def decode_reply(request: Method[R], message: bytes) -> tuple[R, bool]:
    """The reply to `request`, and whether more follow. An error reply is raised."""
    parameters, continues = parse_reply(message)
    return _converted(parameters, request.reply_type()), continues


def parse_reply(message: bytes) -> tuple[Parameters, bool]:
    try:
        reply = _converted(json.loads(message), _Reply)
    except ValueError:
        raise NoAnswer("the answer is not Varlink") from None
    if reply.error is None:
        return reply.parameters or {}, bool(reply.continues)
    if error := BY_NAME.get(reply.error.rpartition(".")[2]):
        raise _converted(reply.parameters or {}, error)
    raise NoAnswer(f"the answer is an error that this edgesig does not know: {reply.error}")


def parse_call(message: bytes) -> Envelope:
    check_shape(message)
    try:
        call = json.loads(message.decode())
    except ValueError:
        raise InvalidParameter("message: not JSON in UTF-8") from None
    if not isinstance(call, dict):
        raise InvalidParameter("message: not an object")
    if not isinstance(call.get("method"), str) or len(call["method"]) > MAX_TEXT:
        raise InvalidParameter("method")
    for field, kind in {"parameters": dict, "more": bool, "oneway": bool}.items():
        if not isinstance(call.get(field), kind | None):
            raise InvalidParameter(field)
    if call.get("upgrade"):
        raise InvalidParameter("upgrade")
    interface, _, method = call["method"].rpartition(".")
    return Envelope(
        interface, method, call.get("parameters") or {}, bool(call.get("more")), bool(call.get("oneway"))
    )


def check_shape(message: bytes) -> None:
    """Refuses what would cost the JSON parser too much memory or stack."""
    structure, strings = STRING.subn(b"", message, count=MAX_VALUES)
    if strings == MAX_VALUES or sum(map(structure.count, b",[{")) > MAX_VALUES:
        raise InvalidParameter(f"message: over {MAX_VALUES} values")
    steps = (1 if bracket in b"[{" else -1 for bracket in structure.translate(None, ALL_BUT_BRACKETS))
    if any(depth > MAX_DEPTH for depth in accumulate(steps)):
        raise InvalidParameter(f"message: nested over {MAX_DEPTH} deep")


def admin_socket_of(socket: Path) -> Path:
    return Path(f"{socket}.admin")


def _converted(value: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise NoAnswer(f"the answer is not edgesig's: {error}") from None

"""Varlink's wire format, without I/O: one JSON object and a NUL byte per message."""

import json
import re
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from edgesig.errors import EdgesigError

SERVICE = "org.varlink.service"
VERIFIER = "io.edgesig.Verifier"
ADMIN = "io.edgesig.Admin"

MAX_MESSAGE_BYTES = 2 << 20
MAX_DEPTH = 16
MAX_TEXT = 1024  # characters of a method's name or of a parameter, which errors may quote
MAX_VALUES = 80_000  # a parsed value takes some twenty times the bytes of `{},`

Parameters = dict[str, Any]

STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


class VarlinkError(EdgesigError):
    """An error reply. `name` lacks the interface, which is the called one's or org.varlink.service."""

    def __init__(self, name: str, /, **parameters: Any) -> None:
        super().__init__(str(parameters.get("reason") or " ".join([name, *map(str, parameters.values())])))
        self.name = name
        self.parameters = parameters


def invalid(parameter: str) -> VarlinkError:
    return VarlinkError("InvalidParameter", parameter=parameter)


@dataclass(frozen=True)
class Request:
    interface: str
    method: str
    parameters: Parameters
    more: bool
    oneway: bool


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
            raise invalid(f"message: over {self.limit} bytes")
        if end < 0:
            return None
        message = bytes(self.buffer[:end])
        del self.buffer[: end + 1]
        return message


def encode(message: Parameters) -> bytes:
    return json.dumps(message, separators=(",", ":"), allow_nan=False).encode() + b"\0"


def parse_request(message: bytes) -> Request:
    check_shape(message)
    try:
        call = json.loads(message.decode())
    except ValueError:
        raise invalid("message: not JSON in UTF-8") from None
    if not isinstance(call, dict):
        raise invalid("message: not an object")
    if not isinstance(call.get("method"), str) or len(call["method"]) > MAX_TEXT:
        raise invalid("method")
    for field, kind in {"parameters": dict, "more": bool, "oneway": bool}.items():
        if not isinstance(call.get(field), kind | None):
            raise invalid(field)
    if call.get("upgrade"):
        raise invalid("upgrade")
    interface, _, method = call["method"].rpartition(".")
    return Request(
        interface, method, call.get("parameters") or {}, bool(call.get("more")), bool(call.get("oneway"))
    )


def check_shape(message: bytes) -> None:
    """Refuses what would cost the JSON parser too much memory or stack."""
    structure, strings = STRING.subn(b"", message, count=MAX_VALUES)
    if strings == MAX_VALUES or sum(map(structure.count, b",[{")) > MAX_VALUES:
        raise invalid(f"message: over {MAX_VALUES} values")
    steps = (1 if bracket in b"[{" else -1 for bracket in structure.translate(None, ALL_BUT_BRACKETS))
    if any(depth > MAX_DEPTH for depth in accumulate(steps)):
        raise invalid(f"message: nested over {MAX_DEPTH} deep")

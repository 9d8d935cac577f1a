"""An interface's description, and the checks of parameters that follow from it."""

import re
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from edgesig.protocol.varlink import MAX_TEXT, Parameters, VarlinkError, invalid

Handler = Callable[..., Awaitable[Parameters]]  # takes the Call, then the parameters by name

BULK = "data"  # the one string that may fill a message
METHOD = re.compile(r"^method (\w+)\(([^)]*)\)", re.MULTILINE)
PARAMETER = re.compile(r"(\w+): (\??)(\[\]|\w+)")
JSON_TYPES = {"string": (str,), "bool": (bool,), "int": (int,), "float": (int, float), "[]": (list,)}


class Interface:
    def __init__(self, name: str, handlers: Mapping[str, Handler]) -> None:
        self.name = name
        self.handlers = handlers
        self.description = Path(__file__).with_name(f"{name}.varlink").read_text("utf-8")
        self.signatures = {
            method: PARAMETER.findall(text) for method, text in METHOD.findall(self.description)
        }

    def arguments(self, method: str, given: Parameters) -> dict[str, Any]:
        """Every declared parameter, with None for an optional one that is absent."""
        if method not in self.signatures:
            raise VarlinkError("MethodNotFound", method=f"{self.name}.{method}")
        arguments = {}
        for name, optional, kind in self.signatures[method]:
            value = arguments[name] = given.get(name)
            if type(value) not in JSON_TYPES[kind] and not (optional and value is None):
                raise invalid(name)
            if isinstance(value, str) and len(value) > MAX_TEXT and name != BULK:
                raise invalid(f"{name}: over {MAX_TEXT} characters")
        for name in given:
            if name not in arguments:
                raise invalid(name[:MAX_TEXT])
        return arguments

    def qualified(self, error: VarlinkError) -> str | None:
        """The error's full name, if this interface declares it."""
        return f"{self.name}.{error.name}" if f"\nerror {error.name} (" in self.description else None

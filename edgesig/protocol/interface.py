"""An interface, read from the module that declares it: the checks of parameters, and its description."""

import re
from collections.abc import Iterator
from dataclasses import fields
from enum import Enum
from functools import cached_property
from types import ModuleType, NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import msgspec
from msgspec.structs import FieldInfo

from edgesig.protocol.errors import InvalidParameter, MethodNotFound, VarlinkError
from edgesig.protocol.messages import MAX_TEXT, Bulk, Method
from edgesig.protocol.varlink import Parameters

SCALARS = {str: "string", bytes: "string", bool: "bool", int: "int", float: "float"}  # bytes go as base64


class Interface:
    def __init__(self, module: ModuleType) -> None:
        self.comment = module.__doc__
        self.errors: tuple[type[VarlinkError], ...] = module.ERRORS
        self.methods: dict[str, type[Method[Any]]] = {
            name: member
            for name, member in vars(module).items()
            if isinstance(member, type) and issubclass(member, Method) and not member.__subclasses__()
        }
        (self.name,) = {method.interface for method in self.methods.values()}
        self._fields = {name: msgspec.structs.fields(method) for name, method in self.methods.items()}

    def request(self, method: str, given: Parameters) -> Method[Any]:
        """The call, if its parameters are those declared. A null one counts as absent."""
        if method not in self.methods:
            raise MethodNotFound(f"{self.name}.{method}")
        declared = {field.encode_name: field for field in self._fields[method]}
        arguments = {
            field.name: _checked(field, given.get(name))
            for name, field in declared.items()
            if field.required or given.get(name) is not None
        }
        for name in given:
            if name not in declared:
                raise InvalidParameter(name[:MAX_TEXT])
        return self.methods[method](**arguments)

    @cached_property
    def description(self) -> str:
        """In Varlink's own language."""
        types: dict[str, str] = {}
        members = [
            f"{_comment(method.__doc__)}method {name}{_struct(method, types, called=True)}"
            f" -> {_struct(method.reply_type(), types)}"
            for name, method in self.methods.items()
        ]
        for error in self.errors:
            listed = ", ".join(f"{field.name}: {_type(field.type, types)}" for field in fields(error))
            comment = "" if str(error.__doc__).startswith(f"{error.__name__}(") else _comment(error.__doc__)
            members.append(f"{comment}error {error.__name__} ({listed})")
        head = f"{_comment(self.comment)}interface {self.name}"
        return "\n\n".join([head, *types.values(), *members]) + "\n"


def _checked(field: FieldInfo, value: object) -> object:
    name = field.encode_name
    if Bulk not in (field.type, *get_args(field.type)):
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and len(text) > MAX_TEXT:
                raise InvalidParameter(f"{name}: over {MAX_TEXT} characters")
    try:
        return msgspec.convert(value, field.type)
    except (ValueError, OverflowError) as error:
        within = re.fullmatch(r"(.*) - at `\$(.*)`", str(error), re.DOTALL)
        raise InvalidParameter(f"{name}{within[2]}: {within[1]}"[:MAX_TEXT] if within else name) from None


def _comment(text: str | None) -> str:
    return "".join(f"# {line.strip()}\n" for line in (text or "").splitlines() if line.strip())


def _struct(struct: type[msgspec.Struct], types: dict[str, str], called: bool = False) -> str:
    """A call's parameter with a default may be left out."""

    def entries() -> Iterator[str]:
        hints = get_type_hints(struct)
        for field in msgspec.structs.fields(struct):
            kind = _type(hints[field.name], types)
            optional = called and not field.required and not kind.startswith("?")
            yield f"{field.encode_name}: {'?' * optional}{kind}"

    return f"({', '.join(entries())})"


def _type(kind: Any, types: dict[str, str]) -> str:
    """Adds the named types that it meets to `types`."""
    origin, inner = get_origin(kind), [each for each in get_args(kind) if each is not NoneType]
    if origin:
        prefix = {UnionType: "?", Union: "?", list: "[]", tuple: "[]", dict: "[string]", Annotated: ""}[
            origin
        ]
        return prefix + _type(inner[0], types)
    if kind in SCALARS:
        return SCALARS[kind]
    if issubclass(kind, Enum):
        types[kind.__name__] = f"type {kind.__name__} ({', '.join(member.value for member in kind)})"
    else:
        types[kind.__name__] = f"{_comment(kind.__doc__)}type {kind.__name__} {_struct(kind, types)}"
    return str(kind.__name__)

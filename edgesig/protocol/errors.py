"""Error replies. A class's name and fields are the error's on the wire."""

from dataclasses import dataclass, fields
from typing import Any

from edgesig.errors import Code, EdgesigError


class NoAnswer(EdgesigError):
    """The daemon cannot be reached, or what came back is no answer."""


@dataclass(eq=False)
class VarlinkError(EdgesigError):
    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def parameters(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __str__(self) -> str:
        parameters = self.parameters
        return str(parameters.get("reason") or " ".join([self.name, *map(str, parameters.values())]))


@dataclass(eq=False)
class InterfaceNotFound(VarlinkError):
    interface: str


@dataclass(eq=False)
class MethodNotFound(VarlinkError):
    method: str

    def __str__(self) -> str:
        return f"runs an older edgesig, which lacks {self.method}, and must be upgraded; it goes on serving"


@dataclass(eq=False)
class MethodNotImplemented(VarlinkError):
    method: str


@dataclass(eq=False)
class InvalidParameter(VarlinkError):
    parameter: str


class PermissionDenied(VarlinkError):
    pass


class ExpectedMore(VarlinkError):
    pass


@dataclass(eq=False)
class NotEnrolled(VarlinkError):
    """Unknown at this door, revoked, or outside their dates or hours."""

    user: str


class PinOnly(VarlinkError):
    """This person has a PIN and no signatures."""


@dataclass(eq=False)
class Locked(VarlinkError):
    """Too many failures. Ask again after `seconds`. A `final` lock lasts until staff end it."""

    seconds: float
    final: bool = False


class Busy(VarlinkError):
    """Someone else is signing, or the caller asks too often."""


@dataclass(eq=False)
class RequestReused(VarlinkError):
    """An earlier call had this `request`, with other contents."""

    request: str


@dataclass(eq=False)
class PenUnavailable(VarlinkError):
    """The kiosk can take no signature: its pen, bundle or stored state is out of order."""

    reason: str
    code: str = Code.OTHER


@dataclass(eq=False)
class Failed(VarlinkError):
    """Nothing was done. `reason` is for people, and `code` for programs."""

    reason: str
    code: str = Code.OTHER


BY_NAME = {error.__name__: error for error in VarlinkError.__subclasses__()}

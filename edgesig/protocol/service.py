"""What every Varlink service offers."""

from edgesig.protocol import errors
from edgesig.protocol.messages import Message, Method, R
from edgesig.protocol.varlink import SERVICE


class ServiceMethod(Method[R], frozen=True):
    interface = SERVICE


ERRORS = (
    errors.InterfaceNotFound,
    errors.MethodNotFound,
    errors.MethodNotImplemented,
    errors.InvalidParameter,
    errors.PermissionDenied,
    errors.ExpectedMore,
)


class Info(Message, frozen=True):
    vendor: str
    product: str
    version: str
    url: str
    interfaces: list[str]


class GetInfo(ServiceMethod[Info], frozen=True):
    pass


class Description(Message, frozen=True):
    description: str


class GetInterfaceDescription(ServiceMethod[Description], frozen=True, rename={"name": "interface"}):
    name: str

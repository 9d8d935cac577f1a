"""What the interfaces' declarations are made of."""

from typing import Annotated, ClassVar, Generic, TypeVar, get_args

import msgspec

MAX_TEXT = 1024  # characters of a method's name or of a parameter, which errors may quote

Bulk = Annotated[str, "bulk"]  # text that may fill a message

R = TypeVar("R", bound="Message")


class Message(msgspec.Struct, frozen=True):
    """A reply, or a type within one. A field that an earlier release lacks has a default."""


class Empty(Message, frozen=True):
    pass


class Problem(Message, frozen=True):
    code: str
    text: str


class Method(msgspec.Struct, Generic[R], frozen=True, omit_defaults=True):
    """A call, whose fields are its parameters and whose replies are `R`.

    Defaults are not sent, since a kiosk refuses a parameter that it does not know.
    """

    interface: ClassVar[str]

    @classmethod
    def reply_type(cls) -> type[R]:
        reply: type[R] = get_args(cls.__orig_bases__[0])[0]  # type: ignore[attr-defined]
        return reply

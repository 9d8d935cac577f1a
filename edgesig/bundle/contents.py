"""What a bundle says, in today's form. Times are in seconds since 1970."""

import zlib
from dataclasses import dataclass, field
from typing import Any, Self

import msgspec
import numpy as np
import safetensors.numpy

from edgesig.bundle.layout import digest
from edgesig.bundle.pins import Pin
from edgesig.matching.template import Template


@dataclass(frozen=True)
class SiteSettings:
    """They travel in the bundle, so that no door is missed."""

    learning: bool = True
    log_days: float | None = None  # the door's own setting may be shorter
    hold_log: bool = False  # the log keeps an erased person's entries
    published: bool = False  # by a site that keeps track of its doors, not by a bare export


DEFAULT_SETTINGS = SiteSettings()


@dataclass(frozen=True)
class Manifest:
    sequence: int
    door: str | None
    made: float
    recipe: str
    settings: SiteSettings


@dataclass(frozen=True)
class Person:
    name: str
    packed_template: bytes = field(default=b"", repr=False)  # empty for someone with only a PIN
    badges: tuple[str, ...] = ()
    notes: dict[str, Any] = field(default_factory=dict)  # from one export to the next; kiosks ignore them
    enrolment: str = ""  # names the enrolled signatures; what a door has learnt goes when it changes
    valid_from: float | None = None
    valid_until: float | None = None  # the first moment without access
    pin: Pin | None = None

    @property
    def aliases(self) -> tuple[str, ...]:
        return (self.name, *self.badges)

    @property
    def signs(self) -> bool:
        return bool(self.packed_template)

    def template(self) -> Template:
        return safetensors.numpy.load(zlib.decompress(self.packed_template))

    def to_parts(self) -> tuple[dict[str, Any], bytes]:
        fields = dict(vars(self))
        template = fields.pop("packed_template")
        fields["enrolment"] = self.enrolment or enrolment_of(template)
        return msgspec.to_builtins(fields), template

    @classmethod
    def from_parts(cls, fields: dict[str, Any], template: bytes) -> Self:
        return msgspec.convert(fields | {"packed_template": template}, cls)


def enrolment_of(packed_template: bytes) -> str:
    """Where nothing else tells one enrolment from another."""
    return digest(packed_template)[:16].hex() if packed_template else ""


def pack_template(template: Template) -> bytes:
    contiguous = {name: np.asarray(array, order="C") for name, array in template.items()}
    return zlib.compress(safetensors.numpy.save(contiguous))

"""The kernel's input events and device descriptions, as both live devices and recordings give them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

EV_SYN, EV_KEY, EV_ABS = 0, 1, 3
SYN_REPORT, SYN_DROPPED = 0, 3
BTN_TOOL_PEN, BTN_TOOL_RUBBER, BTN_TOOL_FINGER, BTN_TOUCH, BTN_STYLUS = 0x140, 0x141, 0x145, 0x14A, 0x14B
BTN_LEFT = 0x110
WRITING_TOOLS = frozenset({BTN_TOOL_PEN, 0x142, 0x143, 0x144})  # and brush, pencil, airbrush
TOOLS = WRITING_TOOLS | {BTN_TOOL_RUBBER, 0x146, 0x147}  # and mouse, lens
ABS_X, ABS_Y, ABS_PRESSURE, ABS_DISTANCE, ABS_TILT_X, ABS_TILT_Y = 0, 1, 0x18, 0x19, 0x1A, 0x1B
ABS_MT_SLOT, ABS_MT_POSITION_X, ABS_MT_POSITION_Y, ABS_MT_TRACKING_ID = 0x2F, 0x35, 0x36, 0x39
ABS_RESERVED, ABS_MT_TOOL_TYPE, ABS_MT_LAST = 0x2E, 0x37, 0x3D
MT_TOOL_PALM = 2
SLOT_CODES = (ABS_MT_TRACKING_ID, ABS_MT_POSITION_X, ABS_MT_POSITION_Y)
# The digits of a keyboard's top row, of its keypad, and of a phone's.
DIGIT_KEYS = (range(2, 12), (71, 72, 73, 75, 76, 77, 79, 80, 81, 82), range(0x200, 0x20A))
INPUT_PROP_DIRECT = 1


class Event(NamedTuple):
    sec: int
    usec: int
    type: int
    code: int
    value: int


class AnyEvent(Protocol):
    """Ours or python-evdev's."""

    @property
    def sec(self) -> int: ...
    @property
    def usec(self) -> int: ...
    @property
    def type(self) -> int: ...
    @property
    def code(self) -> int: ...
    @property
    def value(self) -> int: ...


class Axis(NamedTuple):
    minimum: int
    maximum: int
    resolution: int = 0  # counts per millimetre or per radian; 0 when unknown

    @property
    def span(self) -> int:
        return self.maximum - self.minimum


@dataclass(frozen=True)
class Device:
    identity: tuple[int, int, int]  # bus, vendor, product
    keys: Collection[int]
    axes: Mapping[int, Axis]
    properties: Collection[int] = ()


@dataclass(frozen=True)
class Snapshot:
    """What a live device answers when asked, in place of the events that were missed."""

    keys: Collection[int]  # those held
    values: Mapping[int, int]
    slots: Mapping[int, Mapping[int, int]] = field(default_factory=dict)  # each slot's axes


def is_pen(device: Device) -> bool:
    """A tablet's button pad also has X, Y and BTN_STYLUS, but cannot touch."""
    return is_single_touch(device) and (BTN_TOOL_PEN in device.keys or BTN_STYLUS in device.keys)


def is_multitouch(axes: Collection[int]) -> bool:
    """Type B only. A type A panel is read through its single-touch axes.

    A device with many miscellaneous axes spills into the multi-touch codes, and so over ABS_RESERVED.
    """
    return ABS_MT_SLOT in axes and ABS_RESERVED not in axes and all(code in axes for code in SLOT_CODES)


def is_single_touch(device: Device) -> bool:
    axes = device.axes
    return ABS_X in axes and ABS_Y in axes and (contact_key(device) in device.keys or ABS_PRESSURE in axes)


def contact_key(device: Device) -> int:
    """Some screens tell of a touch by the left button. A mouse has that button too, but is no screen."""
    clicks = BTN_LEFT in device.keys and BTN_TOUCH not in device.keys
    return BTN_LEFT if clicks and INPUT_PROP_DIRECT in device.properties else BTN_TOUCH


def is_screen(device: Device) -> bool:
    """A touch panel or a pen display, whose events the programs on that screen need too."""
    return INPUT_PROP_DIRECT in device.properties or not is_pen(device)


def can_type_a_pin(keys: Collection[int]) -> bool:
    return any(all(key in keys for key in digits) for digits in DIGIT_KEYS)

"""The signature pads that edgesig knows, by their USB ids."""

from typing import NamedTuple

WACOM, TOPAZ = 0x056A, 0x06A8
STU, HSB = "stu", "hsb"  # their kinds in a PEN string

# What an STU can add to each pen report. These are the values of its report that selects it.
NO_COUNTER, TIME, SEQUENCE, TIME_AND_SEQUENCE = range(4)


class Capability(NamedTuple):
    """What an STU says of itself."""

    x: int  # the highest counts
    y: int
    pressure: int
    width: int  # of the screen, in pixels
    height: int
    takes_zlib: bool = False


class Model(NamedTuple):
    name: str
    kind: str
    capability: Capability = Capability(0, 0, 0, 0, 0)  # for an STU that does not tell its own
    counters: int = NO_COUNTER
    has_slideshow: bool = False
    refusal: str | None = None  # why it cannot be read


_STU_430 = Capability(9600, 6000, 1023, 320, 200)
_STU_530 = Capability(10800, 6480, 1023, 800, 480)

MODELS = {
    (WACOM, 0xA1): Model("Wacom STU-500", STU, Capability(10240, 7680, 511, 640, 480), SEQUENCE),
    (WACOM, 0xA2): Model("Wacom STU-300", STU, Capability(9900, 2500, 511, 396, 100)),
    (WACOM, 0xA3): Model("Wacom STU-520", STU, Capability(10400, 6048, 511, 800, 480), TIME),
    (WACOM, 0xA4): Model("Wacom STU-430", STU, _STU_430, TIME_AND_SEQUENCE),
    (WACOM, 0xA5): Model("Wacom STU-530", STU, _STU_530, TIME_AND_SEQUENCE),
    (WACOM, 0xA6): Model("Wacom STU-430V", STU, _STU_430, TIME_AND_SEQUENCE),
    (WACOM, 0xA8): Model("Wacom STU-540", STU, _STU_530, TIME_AND_SEQUENCE, has_slideshow=True),
    (WACOM, 0xA9): Model(
        "Wacom STU-541", STU, refusal="this model speaks only TLS, and is not supported; an STU-540 is"
    ),
    (TOPAZ, 0x43): Model("Topaz HSB", HSB),
}

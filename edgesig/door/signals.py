"""What light and buzzer say. Each differs in rhythm too, for one lamp and for the colour-blind."""

from enum import Enum
from typing import NamedTuple

TICK_SECONDS = 0.1  # OSDP's unit of time


class Pattern(NamedTuple):
    green: bool = False  # with red, amber
    red: bool = False
    lit_ticks: int = 1
    dark_ticks: int = 0
    beeps: int = 0
    beep_ticks: int = 1  # also the pause after each
    is_endless: bool = False  # the beeping

    def levels(self, tick: int) -> dict[str, bool]:
        lit = tick % (self.lit_ticks + self.dark_ticks) < self.lit_ticks
        beep, paused = divmod(tick // self.beep_ticks, 2)
        return {
            "green": self.green and lit,
            "red": self.red and lit,
            "buzzer": (self.is_endless or beep < self.beeps) and not paused,
        }

    def is_steady_from(self, tick: int) -> bool:
        return not (self.dark_ticks or self.is_endless) and tick >= 2 * self.beeps * self.beep_ticks


class Signal(Enum):
    IDLE = Pattern()
    SIGN_NOW = Pattern(green=True, red=True, lit_ticks=5, dark_ticks=5, beeps=1)
    TYPE_PIN = Pattern(green=True, red=True, lit_ticks=9, dark_ticks=1, beeps=2)
    NEXT_PERSON = Pattern(green=True, lit_ticks=2, dark_ticks=8, beeps=2, beep_ticks=2)
    GRANTED = Pattern(green=True, beeps=1, beep_ticks=4)
    REFUSED = Pattern(red=True, lit_ticks=1, dark_ticks=1, beeps=3)
    OUT_OF_ORDER = Pattern(red=True, lit_ticks=2, dark_ticks=18, beeps=1, beep_ticks=10)
    ALARM = Pattern(red=True, lit_ticks=3, dark_ticks=3, beeps=1, beep_ticks=3, is_endless=True)

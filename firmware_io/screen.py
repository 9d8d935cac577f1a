"""What a pad's screen can be told to show."""

from collections.abc import Callable
from typing import NamedTuple, Protocol


class Scene(NamedTuple):
    # Takes the screen's width and height, and how far the pad is turned clockwise. Gives a bit for each
    # pixel, with 1 for white, the leftmost pixel highest, and each row padded to whole bytes.
    draw: Callable[[int, int, int], bytes]
    inking: bool = False  # whether the pad draws the pen's ink over it
    seconds: float | None = None  # after which the screen goes blank


BLANK = Scene(lambda width, height, _: b"\xff" * ((width + 7) // 8 * height))


class Screen(Protocol):
    def show(self, scene: Scene) -> None:
        """Returns at once, and never fails."""

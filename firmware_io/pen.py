"""What every open pen offers, whatever its protocol."""

from typing import NamedTuple, Protocol

from firmware_io.sample import Sample
from firmware_io.screen import Screen


class Notice(NamedTuple):
    """Something that the person signing should be told."""

    reason: str
    voids: bool  # the capture in progress is unusable, through no fault of theirs


REPORTS_LOST = Notice("some of the pen's reports were lost; sign again", voids=True)


class Pen(Protocol):
    """The caller owns the waiting: it calls `read` when `fileno` is readable or at `deadline`."""

    @property
    def name(self) -> str: ...

    @property
    def channels(self) -> frozenset[str]:
        """Those of OPTIONAL_CHANNELS that the pen has."""

    @property
    def screen(self) -> Screen | None: ...

    @property
    def deadline(self) -> float | None:
        """When `read` wants a call though nothing has arrived, on the monotonic clock. None while idle."""

    @property
    def read_every(self) -> float:
        """While data flows, reads may be this many seconds apart without any being lost."""

    @property
    def lead(self) -> float:
        """Seconds by which sample times are ahead of the monotonic clock, as of the latest sample.

        A serial pad's samples are timed by counting them, which drifts either way. To measure the
        silence since a sample, compare its time with `now + lead`.
        """

    def fileno(self) -> int: ...

    def read(self, now: float) -> list[Sample | Notice]:
        """What has arrived by `now`; times never step back. Never blocks. PenError if the pen is gone."""

    def close(self) -> None: ...

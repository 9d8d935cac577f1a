"""The replay check: tells a copy of an earlier signature from a new one. docs/replays.md has the method."""

from collections.abc import Callable, Iterable

from edgesig.ink.samples import Array
from edgesig.matching.replay_speeds import V1_REST_POINTS as V1_REST_POINTS
from edgesig.matching.replay_speeds import duplicate_of as duplicate_of
from edgesig.matching.replay_speeds import is_copy as is_copy
from edgesig.matching.replay_speeds import speed_profile as speed_profile
from edgesig.matching.template import Template, unpack_profiles

MAX_HISTORY = 1100  # accepted signatures of one person: three a day for a year. The oldest go first.


def history_entry(points: Array) -> bytes:
    """What a history keeps of one signature. It is a picture of it, so store it as you would store ink."""
    return speed_profile(points)


def enrolled_entries(template: Template) -> list[bytes]:
    """The entries of a template's enrolled signatures, whichever release made it."""
    return unpack_profiles(template)


class History:
    """One person's entries, of any release and in any order. It never changes, so threads may share it."""

    def __init__(self, entries: Iterable[bytes]) -> None:
        self._entries = list(entries)

    def has_original_of(self, points: Array, v1_points: Callable[[], Array] | None = None) -> bool:
        """Whether these points, which may be only the start of a signature, are a copy of an entry.

        `v1_points` gives the same points with rests of V1_REST_POINTS, for entries that 0.1.0 stored.
        """
        return bool(len(points)) and is_copy(points, self._entries, v1_points)

"""Whose turn it is, although readers send a card again for as long as it lies near them.

Some repeat it many times a second, some every few seconds, and some once more as it is taken away. A wallet
may give two numbers in turn. A repeat must never take the turn of someone who came later, or their signature
would count against the card's owner.
"""

from dataclasses import dataclass
from math import inf

REPEAT_SECONDS = 2  # a badge that is read again sooner has not been taken away
MEMORY_SECONDS = 60  # a badge that is read again sooner may have lain there all along
WALLET_SECONDS = 0.5  # badges that arrive closer together are one person's
WAITING_SECONDS = 10  # for which someone whose swipe was dropped may still go on to sign


@dataclass
class Presence:
    """One badge's stay at the door."""

    arrived: float
    last_read: float
    has_had_turn: bool = False
    may_be_left_behind: bool = False  # its owner has finished, or it was read again during its own turn
    is_done: bool = False  # it gets no further turn until it has been taken away
    waits_until: float = -inf

    def came_after(self, other: "Presence") -> bool:
        return self.arrived > other.arrived + WALLET_SECONDS


class Turns:
    def __init__(self) -> None:
        self._present: dict[str, Presence] = {}

    def has_stayed(self, name: str, now: float) -> bool:
        """Whether it has been read again, or has matched, and may still be at the reader."""
        return self._is_present(name, now) and self._present[name].last_read > self._present[name].arrived

    def note_repeat(self, name: str, now: float) -> None:
        if name in self._present:
            self._present[name].last_read = now

    def take(self, name: str, now: float, holder: str | None, holder_has_begun: bool) -> bool:
        """Notes that a badge was read, and tells whether the turn is now its own. `holder` has it so far."""
        self._present = {
            each: presence
            for each, presence in self._present.items()
            if each == holder or self._is_present(each, now)
        }
        badge = self._present.setdefault(name, Presence(now, now))
        badge.is_done &= now - badge.last_read < REPEAT_SECONDS
        badge.last_read = now
        if name == holder:
            badge.may_be_left_behind |= now >= badge.arrived + REPEAT_SECONDS
        if badge.is_done or name == holder:
            return False
        if holder is None:
            if any(now < other.waits_until and other.came_after(badge) for other in self._present.values()):
                return False
        elif not self._replaces(badge, self._present[holder], holder_has_begun):
            return False
        badge.has_had_turn, badge.waits_until = True, -inf
        return True

    def end(self, name: str, now: float, matched: bool) -> None:
        """Ends a turn for good. A refused person's turn is not ended, so they may try again at once."""
        badge = self._present[name]
        if matched:
            badge.last_read = now  # some readers are silent while they show a light
        badge.is_done = True
        for each in self._present.values():  # with the rest of its wallet
            if not each.came_after(badge):
                each.may_be_left_behind = True
                each.is_done |= matched and each.last_read > each.arrived

    def _is_present(self, name: str, now: float) -> bool:
        return name in self._present and now - self._present[name].last_read < MEMORY_SECONDS

    @staticmethod
    def _replaces(badge: Presence, holder: Presence, holder_has_begun: bool) -> bool:
        if not badge.came_after(holder):
            badge.is_done = holder.came_after(badge) and badge.has_had_turn
            return False
        if holder_has_begun or not holder.may_be_left_behind:
            badge.waits_until = badge.last_read + WAITING_SECONDS
            return False
        holder.is_done = True
        return True

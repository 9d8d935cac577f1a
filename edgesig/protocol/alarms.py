"""The kinds of alarm, and which of a door's log entries raise one."""

from enum import StrEnum, auto

from edgesig.names import badge_name


class AlarmKind(StrEnum):
    FORCED = auto()
    HELD = auto()
    TAMPER = auto()
    REPLAY = auto()
    FINAL_LOCK = auto()
    LEAVERS_BADGE = auto()
    LOST_BADGE = auto()  # or one that was replaced
    LOG_DAMAGED = auto()
    OFFLINE = auto()
    OUT_OF_ORDER = auto()


# A door controller logs these under the same names, and later logs their end.
CONTACT_ALARMS = (AlarmKind.FORCED, AlarmKind.HELD, AlarmKind.TAMPER)
_OPEN_DOOR = (AlarmKind.FORCED, AlarmKind.HELD)
ENDED_BY: dict[str, tuple[AlarmKind, ...]] = {
    "closed": _OPEN_DOOR,
    "opened": _OPEN_DOOR,  # it must have been closed in between
    "tamper_ended": (AlarmKind.TAMPER,),
}
_BADGE_ALARMS = {"revoked": AlarmKind.LEAVERS_BADGE, "badge_withdrawn": AlarmKind.LOST_BADGE}


def attempt_alarm(
    action: str, outcome: str, reason: str | None, user: str | None, badge: str | None
) -> AlarmKind | None:
    """The alarm that a logged attempt raises. The number of a badge whose owner was erased stands as `user`.

    Staff at a counter look up leavers in good faith, so neither a name nor a mere `Check` raises one.
    """
    if (outcome, reason) == ("no_match", "replay"):
        return AlarmKind.REPLAY
    if action == "check" or outcome != "not_enrolled" or reason not in _BADGE_ALARMS:
        return None
    is_name = user and not badge and not badge_name(user).isdigit()
    return None if is_name else _BADGE_ALARMS[reason]

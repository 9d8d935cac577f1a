"""Faults of a pen or of its recording."""

import errno
import os

_BUSY = "another program is using it, such as a running edgesig daemon"
_UNPLUGGED = "the pen was unplugged"
_CAUSES: dict[int | None, str] = {
    errno.ENOENT: "no such device; is the pen plugged in? `edgesig devices` lists pens",
    errno.EACCES: "permission denied; this user must be in the group that owns the device",
    errno.EAGAIN: _BUSY,
    errno.EBUSY: _BUSY,
    errno.EIO: _UNPLUGGED,
    errno.ENODEV: _UNPLUGGED,
    errno.ENOTTY: "it is not a device of that kind",
}


class PenError(Exception):
    """Its message is one line that names the pen and the cause."""


def device_error(pen: object, error: Exception) -> PenError:
    number = getattr(error, "errno", None)
    cause = _CAUSES.get(number) or (os.strerror(number) if number else str(error))
    return PenError(f"{pen}: {cause}")

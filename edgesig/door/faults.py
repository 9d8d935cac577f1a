"""A device's fault as one line with its cure."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from edgesig.errors import EdgesigError

IN_USE = "in use; if by edgesig's own service, first run: sudo systemctl stop edgesig-door"
GONE = "not there; is it plugged in?"
DENIED = "permission denied; use sudo, or for the service run: sudo edgesig setup"
CAUSES = {
    **dict.fromkeys([errno.EBUSY, errno.EAGAIN], IN_USE),
    **dict.fromkeys([errno.ENOENT, errno.ENODEV, errno.ENXIO, errno.EIO], GONE),
    **dict.fromkeys([errno.EACCES, errno.EPERM], DENIED),
    errno.ENOTTY: "another kind of device",
}


@contextmanager
def device_faults(device: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EdgesigError(f"{device}: {CAUSES.get(error.errno or 0, error.strerror or error)}") from None

"""Listening sockets: inherited from systemd, or bound here."""

import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edgesig.errors import EdgesigError

FIRST_INHERITED = 3


def inherited_sockets(admin_path: Path) -> tuple[socket.socket | None, socket.socket | None]:
    """The verifier's socket and the admin socket, as far as systemd passed them."""
    if os.environ.get("LISTEN_PID") != str(os.getpid()):
        return None, None
    names = dict(enumerate(os.environ.get("LISTEN_FDNAMES", "").split(":")))
    verifier = admin = None
    for index in range(int(os.environ.get("LISTEN_FDS", 0))):
        listener = socket.socket(fileno=FIRST_INHERITED + index)
        listener.set_inheritable(False)
        if listener.family != socket.AF_UNIX or not listener.getsockopt(
            socket.SOL_SOCKET, socket.SO_ACCEPTCONN
        ):
            raise EdgesigError("an inherited socket is not a listening Unix socket; check the socket unit")
        if names.get(index) == "admin" or listener.getsockname() == str(admin_path):
            admin = listener
        elif names.get(index) == "varlink" or verifier is None:
            verifier = listener
    return verifier, admin


@contextmanager
def bound_socket(path: Path, mode: int, group: str | None = None) -> Iterator[socket.socket]:
    """Listens at `path`, and afterwards removes the file unless someone has replaced it."""
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            remove_if_abandoned(path)
            if not path.parent.exists():
                path.parent.mkdir()
                path.parent.chmod(0o755)
            listener.bind(str(path))
            listener.listen(socket.SOMAXCONN)
            if group:
                shutil.chown(path, group=group)
            path.chmod(mode)
        except OSError as error:
            raise EdgesigError(f"{path}: cannot listen: {error.strerror or error}") from None
        except LookupError:
            raise EdgesigError(f"socket_group: this system has no group {group}") from None
        ours = path.stat()
        try:
            yield listener
        finally:
            with suppress(OSError):
                if os.path.samestat(ours, path.stat()):
                    path.unlink()


def remove_if_abandoned(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_socket():
        raise EdgesigError(f"{path}: exists, and is not a socket")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(str(path))
        except ConnectionRefusedError:
            path.unlink()
        else:
            raise EdgesigError(f"{path}: another daemon listens on this socket")

"""How a door's address is written."""

import re

from edgesig.errors import EdgesigError

HERE = "this machine"  # what a command calls the daemon that it reaches when no door is given
LOCAL = "local"  # the daemon on this machine
UNIX = "unix:"  # and a path: another daemon on this machine

# ssh hands the host and the login to a shell wherever its configuration has %h or %r.
_SSH_HOST = re.compile(r"(ssh://)?(\w[\w.-]*@)?[\w:\[][\w.:\[\]-]*", re.ASCII)


def checked_host(text: str) -> str:
    if not _SSH_HOST.fullmatch(text):
        raise EdgesigError(f"'{text}' is not a host; give HOST, LOGIN@HOST or ssh://LOGIN@HOST:PORT")
    return text


def checked_door_host(text: str) -> str:
    return text if text.startswith(UNIX) else checked_host(text)

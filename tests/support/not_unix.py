"""Runs edgesig commands, a JSON list of them, in a Python that has lost what Windows lacks."""

import importlib
import json
import os
import select
import signal
import socket
import sys

import click

# These choose their own code by the platform, and so must meet this one whole.
LIBRARIES = "asyncio concurrent.futures.process numpy.random shutil subprocess tempfile"
for library in LIBRARIES.split():
    importlib.import_module(library)

MODULES = "evdev fcntl grp pty pwd resource serial.serialposix syslog termios tty"
ATTRIBUTES = {
    os: "chown fchmod fchown fdatasync fork getegid geteuid getgid getuid killpg mkfifo openpty pread pwrite "
    "sched_getaffinity set_blocking setsid sync uname O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK",
    select: "epoll poll select",  # Windows selects on sockets only
    signal: "alarm SIGALRM SIGHUP SIGPIPE SIGUSR1",
    socket: "AF_UNIX SO_PEERCRED",
}


def main():
    sys.modules.update(dict.fromkeys(MODULES.split()))
    os.environ["USERNAME"] = "reception"  # Windows always sets it
    for module, names in ATTRIBUTES.items():
        for name in names.split():
            vars(module).pop(name, None)
    from edgesig.cli.main import cli

    for arguments in json.loads(sys.argv[1]):
        click.echo(f"exit {cli(arguments, standalone_mode=False) or 0}: {arguments[0]}")


if __name__ == "__main__":
    main()

"""`edgesig relay`."""

import os
import select
import sys
from pathlib import Path

import click

from edgesig.cli.admin import socket_option
from edgesig.errors import EdgesigError
from edgesig.protocol.client import Client
from edgesig.protocol.varlink import ADMIN
from edgesig.site.doors import admin_socket
from edgesig.site.ssh import GREETING


@click.command()
@socket_option
def command(socket: Path | None) -> None:
    """The kiosk's end of --kiosk: join standard input and output to the admin socket.

    A login that may not open the socket runs itself again through sudo.
    """
    path = admin_socket(socket)
    if path.exists() and not os.access(path, os.W_OK) and os.geteuid() != 0:
        try:
            os.execvp("sudo", ["sudo", "-n", "edgesig", "relay", *([f"--socket={socket}"] if socket else [])])
        except FileNotFoundError:
            raise EdgesigError(f"{path}: permission denied; install sudo, or log in as root") from None
    with Client(path, ADMIN) as admin:
        data = GREETING
        while data:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
            while admin.socket not in select.select([sys.stdin, admin.socket], [], [])[0]:
                if not (request := os.read(sys.stdin.fileno(), 1 << 16)):
                    return  # closing the socket frees the pen, if a capture was under way
                admin.socket.sendall(request)
            data = admin.socket.recv(1 << 16)

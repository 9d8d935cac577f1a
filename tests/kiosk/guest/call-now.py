"""Runs inside the guest: as soon as the daemon is away, calls the verifier, and prints the answer."""

import socket
from pathlib import Path

with socket.socket(socket.AF_UNIX) as call:
    Path("/run/away").read_text()  # a pipe, which the daemon's unit opens before it starts
    call.connect("/run/edgesig/verifier.sock")
    call.sendall(b'{"method": "org.varlink.service.GetInfo"}\0')
    print(call.recv(1 << 16).decode().rstrip("\0"))

"""Runs inside the guest: `call.py SOCKET METHOD` prints each reply on a line. It works with every release."""

import json
import socket
import sys

with socket.socket(socket.AF_UNIX) as call:
    call.connect(sys.argv[1])
    call.sendall(json.dumps({"method": sys.argv[2], "more": True}).encode() + b"\0")
    call.shutdown(socket.SHUT_WR)
    print(call.makefile().read().replace("\0", "\n"))

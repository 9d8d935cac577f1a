#!/usr/bin/env python3
"""Reads a badge or name per line, as a USB badge reader types it, and drives a relay. Needs gpiozero."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator

from gpiozero import OutputDevice

SOCKET = os.environ.get("EDGESIG_SOCKET", "/run/edgesig/verifier.sock")
SIGN_SECONDS = float(os.environ.get("SIGN_SECONDS", "15"))
CHECK_PIN = os.environ.get("CHECK_PIN", "check-pin")

RELAY_GPIO = 17
RELAY_ACTIVE_HIGH = True  # many relay boards switch on a low level: check yours before wiring the lock
OPEN_SECONDS = 3
REFUSALS = {"no_match", "NotEnrolled", "Locked", "Busy", "InvalidParameter"}


def call_verify(user: str) -> Iterator[dict]:
    """One Varlink call: JSON and a NUL byte each way."""
    parameters = {"user": user, "timeout": SIGN_SECONDS}
    call = {"method": "io.edgesig.Verifier.Verify", "parameters": parameters, "more": True}
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(SIGN_SECONDS + 60)
        connection.connect(SOCKET)
        connection.sendall(json.dumps(call).encode() + b"\0")
        rest = b""
        while chunk := connection.recv(4096):
            *replies, rest = (rest + chunk).split(b"\0")
            yield from map(json.loads, replies)


def verify(user: str) -> str:
    """Gives the final state, or the error's short name."""
    for reply in call_verify(user):
        if "error" in reply:
            return reply["error"].rpartition(".")[2]
        if not reply.get("continues"):
            return reply["parameters"]["state"]
        if reply["parameters"]["state"] == "ready":
            print("Please sign", flush=True)
    raise ConnectionError("the daemon hung up")


def signature_is_right(user: str) -> bool | None:
    """None if nobody was judged: the person cannot sign, or the kiosk is out of order."""
    for _ in range(3):
        try:
            outcome = verify(user)
        except OSError as error:
            print(f"{SOCKET}: {error}", file=sys.stderr)
            break
        if outcome == "match" or outcome in REFUSALS:
            return outcome == "match"
        if outcome != "retry":
            break
    return None


def pin_is_right(user: str) -> bool:
    try:
        return subprocess.run([CHECK_PIN, "--", user]).returncode == 0
    except (OSError, ValueError) as error:  # no such program, or a NUL in the name
        print(f"{CHECK_PIN}: {error}", file=sys.stderr)
        return False


def attend(user: str, relay: OutputDevice) -> None:
    verdict = signature_is_right(user)
    if not (pin_is_right(user) if verdict is None else verdict):
        print("Door shut", flush=True)
        return
    print("Door open", flush=True)
    relay.on()
    try:
        time.sleep(OPEN_SECONDS)
    finally:
        relay.off()


if __name__ == "__main__":
    with OutputDevice(RELAY_GPIO, active_high=RELAY_ACTIVE_HIGH) as door_relay:
        for line in sys.stdin:
            if line.strip():
                attend(line.strip(), door_relay)

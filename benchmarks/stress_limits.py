"""Input past each limit, under a cap on memory and time."""

import os
import resource
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

from benchmarks.stress_attempts import memory_kb
from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import VirtualKiosk
from edgesig.protocol.varlink import MAX_MESSAGE_BYTES, MAX_VALUES, SERVICE, VERIFIER, encode
from tests.support.bundles import SEEDS

HEADROOM_MB = 32  # over what the daemon has at rest
COMMAND_MB = 256
MOST_SECONDS = 5
SAMPLE = {"t": 0.123456789, "x": 1.123456789, "y": 1.123456789, "down": True}


def call(method, **parameters):
    return encode({"method": f"{VERIFIER}.{method}", "parameters": parameters})


MESSAGES = {  # what is sent, and what the answer must hold
    "200 MB without an end": ([b" " * (1 << 20)] * 200, b"bytes"),
    "a million brackets": ([b"[" * 10**6 + b"\0"], b"InvalidParameter"),
    "600,000 objects": ([b"[" + b"{}," * 600_000 + b"{}]\0"], b"values"),
    "as many objects as allowed": (
        [call("VerifyInk", user="bob", samples=[{}] * (MAX_VALUES // 2 - 9))],
        b"InvalidParameter",
    ),
    "a million quotes and backslashes": ([b'"\\' * 10**6 + b"\0"], b"InvalidParameter"),
    "a name of a million letters": ([call("Verify", user="a" * 10**6)], b"characters"),
    "a name of 300,000 accents": ([call("Verify", user="\u0301\u0316" * 150_000)], b"characters"),
    "10,001 samples": ([call("VerifyInk", user="bob", samples=[SAMPLE] * 10_001)], b"over"),
    "10,000 samples at one instant": (
        [call("VerifyInk", user="bob", samples=[SAMPLE] * 10_000)],
        b"same time",
    ),
    "a signature of 30,000 years": (
        [call("VerifyInk", user="bob", samples=[SAMPLE, SAMPLE | {"t": 1e12}])],
        b"retry",
    ),
    "2,000 calls at once": ([encode({"method": f"{SERVICE}.GetInfo"}) * 2000], b"Busy"),
}
FILES = {
    "a 50 MB signature file": b"t,x,y,down\n" + b"0,1,1,1\n" * (50 << 17),
    "a file of 500,000 samples": b"t,x,y,down\n" + b"0,1,1,1\n" * 500_000,
}


def run_limits(site):
    results = []
    with VirtualKiosk(site.bundle, site.kiosk_key, terminals=[os.getuid()]) as door:
        alice = GeneratedWriter(SEEDS["alice"])
        door.sign("alice", alice.genuine(5))
        cap = (memory_kb(door, "VmData") << 10) + (HEADROOM_MB << 20)
        resource.prlimit(door.process.pid, resource.RLIMIT_DATA, (cap, cap))
        results.append(timed("a caller beside 500 hoarders", lambda: beside_hoarders(door, alice.genuine(6))))
        for name, (parts, expected) in MESSAGES.items():
            results.append(timed(name, answers, door, parts, expected))
        print(f"peak resident KB: {memory_kb(door, 'VmHWM')}")
        results += ["a traceback at a limit"] * ("Traceback" in door.output)
    for name, content in FILES.items():
        results.append(timed(name, refuses_file, site, content))
    return list(filter(None, results))


def timed(name, check, *arguments):
    began = time.monotonic()
    passed = check(*arguments)
    seconds = time.monotonic() - began
    print(f"  {name}: {'as promised' if passed else 'WRONG'}, in {seconds:.2f} s", flush=True)
    return None if passed and seconds < MOST_SECONDS else name


def connect(door):
    client = socket.socket(socket.AF_UNIX)
    client.connect(str(door.socket))
    client.settimeout(MOST_SECONDS)
    return client


def answers(door, parts, expected):
    received = b""
    with connect(door) as client:
        with suppress(OSError):
            for part in parts:
                client.sendall(part)
        with suppress(OSError):
            while expected not in received and (more := client.recv(1 << 16)):
                received += more
    return expected in received


def beside_hoarders(door, ink):
    with ExitStack() as hoard:
        for number in range(500):
            with suppress(ConnectionError):
                hoard.enter_context(connect(door)).sendall(
                    b" " * (MAX_MESSAGE_BYTES if number % 10 == 0 else 9)
                )
        return door.sign("alice", ink) == "match"


def refuses_file(site, content):
    path = site.bundle.with_name("huge.csv")
    path.write_bytes(content)
    result = subprocess.run(
        [sys.executable, "-m", "edgesig", "convert", path, "-o", path.with_name("out.csv")],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (COMMAND_MB << 20,) * 2),
        capture_output=True,
        text=True,
    )
    return result.returncode == 3 and result.stderr.count("\n") == 1 and "huge.csv" in result.stderr

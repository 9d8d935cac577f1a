"""A kiosk's admin socket, reached by running `edgesig relay` there through the user's own ssh.

Names, badges and bundles travel as Varlink on ssh's standard input, and never in its arguments.
"""

import os
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from edgesig.protocol.client import Caller
from edgesig.protocol.errors import NoAnswer
from edgesig.protocol.varlink import ADMIN
from edgesig.site.hosts import checked_host

T = TypeVar("T")

GREETING = b"edgesig relay 1\n"  # whatever comes before it is a login script's
LOGIN_SECONDS = 30.0
ANSWER_SECONDS = 120.0
SSH_OPTIONS = (
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",  # a kiosk hangs on a wall, where anyone can take it over
    "RemoteCommand=none",
)
REMEDIES = {  # the first that fits any line counts
    "IDENTIFICATION HAS CHANGED": "if it was reinstalled, run `ssh-keygen -R HOST` and adopt it again",
    "sudo: ": "on the kiosk, run: sudo edgesig setup --login LOGIN",
    "edgesig: command not found": "install edgesig on the kiosk",
    "edgesig: not found": "install edgesig on the kiosk",
    "Host key verification failed": "log in once with ssh, and check the host's key",
    "Permission denied (": "the login needs a key that ssh can use without asking",
}
# ssh gives a ProxyJump hop none of its options, but the hop does inherit this: every question then goes
# to a program that fails.
NO_QUESTIONS = {"SSH_ASKPASS_REQUIRE": "force", "SSH_ASKPASS": "false"}


class Unreachable(NoAnswer):
    def __init__(self, cause: str) -> None:
        super().__init__(f"not reached: {cause}")


class RemoteAdmin(Caller):
    """`socket` is a path on the kiosk. With `may_ask`, ssh may ask the user for a password."""

    def __init__(
        self,
        host: str,
        socket: Path | None,
        may_ask: bool,
        patience: float = ANSWER_SECONDS,
        accept_new_host: bool = False,
    ) -> None:
        super().__init__(checked_host(host), ADMIN)
        self.patience = patience
        options = [*SSH_OPTIONS, *([] if may_ask else ["BatchMode=yes"])]
        options += ["StrictHostKeyChecking=accept-new"] if accept_new_host else []
        relay = shlex.join(["edgesig", "relay", *([f"--socket={socket.as_posix()}"] if socket else [])])
        command = [
            "ssh",
            "-T",
            "-x",
            *(word for option in options for word in ("-o", option)),
            "--",
            host,
            relay,
        ]
        # Not a pipe, which a connection that ssh keeps for later use would hold open.
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._ssh = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._complaints,
                env=None if may_ask else os.environ | NO_QUESTIONS,
            )
        except OSError as error:
            self._complaints.close()
            raise Unreachable(f"ssh does not start ({error.strerror}); install OpenSSH's client") from None
        assert self._ssh.stdin and self._ssh.stdout
        self._input, self._output = self._ssh.stdin, self._ssh.stdout
        try:
            self._within(ANSWER_SECONDS if may_ask else LOGIN_SECONDS, self._await_greeting)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._input.close()
        with suppress(subprocess.TimeoutExpired):
            self._ssh.wait(2)
        self._ssh.kill()
        self._ssh.wait()
        self._output.close()
        self._complaints.close()

    def _write(self, data: bytes) -> None:
        self._within(self.patience, lambda: self._put(data))

    def _read(self) -> bytes:
        return self._within(self.patience, self._some_output)

    def _await_greeting(self) -> None:
        heard = b""
        while not heard.endswith(GREETING):
            heard = heard[-len(GREETING) :] + self._some_output()

    def _put(self, data: bytes) -> None:
        while data:
            data = data[self._input.write(data) :]

    def _some_output(self) -> bytes:
        if data := self._output.read(1 << 16):
            return data
        raise ConnectionError

    def _within(self, seconds: float, transfer: Callable[[], T]) -> T:
        """Windows cannot wait on a pipe for a limited time, so a thread does the waiting."""
        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(transfer())
            except (OSError, ValueError):  # the latter: the pipe was closed meanwhile
                outcome.set_exception(ConnectionError())

        threading.Thread(target=run, daemon=True).start()
        try:
            return outcome.result(seconds)
        except TimeoutError:
            self._ssh.kill()
            raise Unreachable(f"no answer within {seconds:g} s") from None
        except ConnectionError:
            raise Unreachable(self._last_complaint()) from None

    def _last_complaint(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._ssh.wait(5)
        self._complaints.seek(0)
        lines = self._complaints.read().decode(errors="replace").strip().splitlines()
        cause = lines[-1] if lines else "the connection was closed"
        if "UNKNOWN port 65535" in cause and len(lines) > 1:  # a hop failed, and said why before
            cause = next((line for line in lines[-3:] if "UNKNOWN" not in line and "kex_" not in line), cause)
        remedy = next((f"; {remedy}" for sign, remedy in REMEDIES.items() if sign in "".join(lines)), "")
        return cause.removeprefix("edgesig: ").rstrip(".") + remedy

"""A kiosk's admin socket, reached by running `edgesig relay` there through the user's own ssh.

Names, badges and bundles travel as Varlink on ssh's standard input, and never in its arguments.
"""

import re
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from edgesig.errors import EdgesigError
from edgesig.protocol.client import Caller
from edgesig.protocol.varlink import ADMIN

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
REMEDIES = {
    "sudo: ": "this login needs a sudoers rule for `edgesig relay`",
    "edgesig: command not found": "run `edgesig setup` on the kiosk",
    "edgesig: not found": "run `edgesig setup` on the kiosk",
    "Host key verification failed": "log in once with ssh, and check the host's key",
    "Permission denied (": "the login needs a key that ssh can use without asking",
}
# ssh hands the host and the login to a shell wherever its configuration has %h or %r.
_HOST = re.compile(r"(ssh://)?(\w[\w.-]*@)?[\w:\[][\w.:\[\]-]*", re.ASCII)


class Unreachable(EdgesigError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"not reached: {cause}")


def checked_host(text: str) -> str:
    if not _HOST.fullmatch(text):
        raise EdgesigError(f"'{text}' is not a host; give HOST, LOGIN@HOST or ssh://LOGIN@HOST:PORT")
    return text


class RemoteAdmin(Caller):
    """`socket` is a path on the kiosk. With `may_ask`, ssh may ask the user for a password."""

    def __init__(
        self, host: str, socket: Path | None, may_ask: bool, patience: float = ANSWER_SECONDS
    ) -> None:
        super().__init__(checked_host(host), ADMIN)
        self.patience = patience
        options = [*SSH_OPTIONS, *([] if may_ask else ["BatchMode=yes"])]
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
                command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._complaints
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
        remedy = next((f"; {remedy}" for sign, remedy in REMEDIES.items() if sign in cause), "")
        return cause.removeprefix("edgesig: ").rstrip(".") + remedy

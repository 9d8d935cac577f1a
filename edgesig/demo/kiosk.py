"""The real daemon in a process of its own, on a virtual pad."""

import json
import math
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from edgesig.errors import EdgesigError
from edgesig.ink.limits import PATIENT_SECONDS
from edgesig.ink.samples import Ink
from edgesig.protocol.admin import Installed
from edgesig.protocol.client import Client
from edgesig.protocol.messages import Method, R
from edgesig.protocol.samples import wire_samples
from edgesig.protocol.varlink import ADMIN, VERIFIER, Parameters, admin_socket_of
from edgesig.protocol.verifier import State, Verify, VerifyInk
from firmware_io.sample import Sample
from firmware_io.virtual import VirtualPad

T = TypeVar("T")

PATIENCE = 60


def wait_until(condition: Callable[[], T], what: str = "the condition") -> T:
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise EdgesigError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return result


def then_hover(samples: Sequence[Sample], seconds: float = PATIENT_SECONDS + 0.2) -> list[Sample]:
    """Played in a burst, this ends a signature by the pad's clock, without a real wait."""
    lifted = samples[-1]._replace(t=samples[-1].t + 0.01, down=False, pressure=0.0)
    return [*samples, lifted, lifted._replace(t=lifted.t + seconds)]


class VirtualKiosk:
    """`with VirtualKiosk(site.bundle, site.kiosk_key) as door: door.sign("ann", ink)`.

    Other keywords are settings of the TOML file. Without a bundle and a key it starts as a new kiosk does.
    A `folder` that is given stays afterwards; its path must be short enough for a socket's.
    """

    def __init__(
        self,
        bundle: Path | None = None,
        key: Path | None = None,
        pad: VirtualPad | None = None,
        folder: Path | None = None,
        **settings: object,
    ) -> None:
        self._is_temporary = folder is None
        self.folder = folder or Path(tempfile.mkdtemp(prefix="edgesig-"))
        self.folder.mkdir(parents=True, exist_ok=True)
        self.socket = self.folder / "verifier.sock"
        self.admin_socket = admin_socket_of(self.socket)
        self.config = self.folder / "edgesig.toml"
        self.pad = pad or VirtualPad()
        self.process: subprocess.Popen[bytes] | None = None
        self.settings: dict[str, Any] = {
            "pen": self.pad.spec,
            "socket": self.socket,
            "state": self.folder / "state",
        }
        self.configure(bundle=bundle, key=key, **settings)

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.kill()
        self.pad.__exit__()
        if self._is_temporary:
            shutil.rmtree(self.folder)

    @property
    def state(self) -> Path:
        return Path(self.settings["state"])

    @property
    def output(self) -> str:
        """All that the daemon has printed, over all of its starts."""
        return (self.folder / "output").read_text()

    def configure(self, **settings: object) -> None:
        """Rewrites the TOML file. None takes a setting out."""
        self.settings |= settings
        given = {name: value for name, value in self.settings.items() if value is not None}
        self.config.write_text(
            "".join(f"{name} = {json.dumps(given[name], default=str)}\n" for name in given)
        )

    def launch(
        self, wrapper: Sequence[str] = (), env: Mapping[str, str] | None = None, **options: Any
    ) -> None:
        """Starts the process without waiting for it. `wrapper` is a command that runs it."""
        command = [*wrapper, sys.executable, "-m", "edgesig", "serve", "--config", str(self.config)]
        environment = {**os.environ, "CREDENTIALS_DIRECTORY": str(self.folder), **(env or {})}
        with (self.folder / "output").open("ab") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, env=environment, **options)

    def start(self, **options: Any) -> Self:
        self.launch(**options)
        wait_until(self._listens, "the daemon's socket")
        return self

    def stop(self) -> int:
        assert self.process
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def client(self, interface: str = VERIFIER) -> Client:
        return Client(self.admin_socket if interface == ADMIN else self.socket, interface, PATIENCE)

    def ask(self, request: Method[R]) -> R:
        """A call of either interface, on a connection of its own."""
        with self.client(request.interface) as client:
            return client.ask(request)

    def follow(self, request: Method[R]) -> list[R]:
        with self.client(request.interface) as client:
            return list(client.follow(request))

    def admin(self, method: str, /, **parameters: object) -> Parameters:
        """`ask` in the wire's own terms."""
        with self.client(ADMIN) as client:
            return client.call(method, **parameters)

    def install(self, bundle: Path) -> Installed:
        with self.client(ADMIN) as client, bundle.open("rb") as stream:
            return client.install(stream, bundle.name)

    def play(self, ink: Ink) -> None:
        """Writes one whole signature in a burst."""
        self.pad.play(then_hover(ink.samples()), speed=math.inf)

    def sign(self, user: str, ink: Ink) -> State:
        """Calls Verify, signs when it is ready, and gives the final state. An error reply is raised."""
        with self.client() as client:
            for answer in client.follow(Verify(user)):
                if answer.state is State.READY:
                    self.play(ink)
        return answer.state

    def submit(self, user: str, ink: Ink) -> State:
        """The same through VerifyInk, which needs this account in `terminals`."""
        return self.ask(VerifyInk(user, wire_samples(ink.samples()))).state

    def _listens(self) -> bool:
        if self.process is None or self.process.poll() is not None:
            raise EdgesigError(f"the daemon did not start; it said: {self.output.strip()}")
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

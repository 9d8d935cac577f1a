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
from pathlib import Path

from edgesig.protocol.client import Client
from edgesig.protocol.varlink import ADMIN, VERIFIER
from firmware_io.virtual import VirtualPad

PATIENCE = 60


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def then_hover(samples, seconds=2.2):
    """Played in a burst, this ends a signature by the pad's clock, without a real wait."""
    lifted = samples[-1]._replace(t=samples[-1].t + 0.01, down=False, pressure=0.0)
    return [*samples, lifted, lifted._replace(t=lifted.t + seconds)]


class Daemon:
    """`with Daemon(site.bundle, site.kiosk_key, terminals=[os.getuid()]) as door: door.sign("ann", ink)`.

    Other keywords are settings of the TOML file. Without a bundle it starts as a new kiosk does.
    """

    def __init__(self, bundle=None, key=None, pad=None, **settings):
        self.folder = Path(tempfile.mkdtemp(prefix="edgesig-"))  # pytest's paths are too long for a socket
        self.socket = self.folder / "verifier.sock"
        self.admin_socket = self.folder / "verifier.sock.admin"
        self.config = self.folder / "edgesig.toml"
        self.pad = pad or VirtualPad()
        self.process = None
        self.settings = {"pen": self.pad.spec, "socket": self.socket, "state": self.folder / "state"}
        self.configure(bundle=bundle, key=key, **settings)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.kill()
        self.pad.__exit__()
        shutil.rmtree(self.folder)

    @property
    def state(self):
        return Path(self.settings["state"])

    @property
    def output(self):
        """All that the daemon has printed, over all of its starts."""
        return (self.folder / "output").read_text()

    def configure(self, **settings):
        """Rewrites the TOML file. None takes a setting out."""
        self.settings |= settings
        given = {name: value for name, value in self.settings.items() if value is not None}
        self.config.write_text(
            "".join(f"{name} = {json.dumps(given[name], default=str)}\n" for name in given)
        )

    def launch(self, wrapper=(), env=None, **options):
        """Starts the process without waiting for it. `wrapper` is a command that runs it."""
        command = [*wrapper, sys.executable, "-m", "edgesig", "serve", "--config", self.config]
        environment = os.environ | {"CREDENTIALS_DIRECTORY": str(self.folder)} | (env or {})
        with (self.folder / "output").open("ab") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, env=environment, **options)

    def start(self, **options):
        self.launch(**options)
        wait_until(self._listens, "the daemon's socket")
        return self

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def client(self):
        return Client(self.socket, VERIFIER, PATIENCE)

    def admin(self, method, /, **parameters):
        with Client(self.admin_socket, ADMIN, PATIENCE) as client:
            return client.call(method, **parameters)

    def play(self, ink):
        """Writes one whole signature in a burst."""
        self.pad.play(then_hover(ink.samples()), speed=math.inf)

    def sign(self, user, ink):
        """Calls Verify, signs when it is ready, and gives the final state. An error reply is raised."""
        with self.client() as client:
            for reply in client.stream("Verify", user=user):
                if reply["state"] == "ready":
                    self.play(ink)
        return reply["state"]

    def _listens(self):
        assert self.process.poll() is None, f"the daemon exited: {self.output}"
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

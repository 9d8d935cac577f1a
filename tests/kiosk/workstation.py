"""The test's host as a site's workstation, whose ssh knows one machine: the guest, as front.local."""

import os
import shlex
import shutil
import subprocess
import sys
import time

from tests.kiosk.door import PROMPT
from tests.kiosk.roots import libraries_of
from tests.support.kiosks import write_script

HOST = "front.local"
LOGIN = f"pi@{HOST}"


class Workstation:
    def __init__(self, folder):
        self.folder = folder
        self.release = None  # an earlier release to run instead of this checkout, such as "0.2.0"
        self.known_hosts = folder / "known_hosts"
        self.login_key = folder / "id.pub"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "id"], check=True)

    def attempt(self, door, command, stdin="", signer=None):
        """Runs `edgesig COMMAND`, and gives its exit status and output. `signer` signs at each prompt."""
        self._point_ssh(door.machine.ssh_port)
        door.run(f"date -s @{time.time():.3f}")  # stands in for NTP, as the guest counts instructions
        environment = os.environ | {
            "PATH": f"{self.folder}/bin:{os.environ['PATH']}",
            "XDG_CONFIG_HOME": str(self.folder / ".config"),
        }
        python = [sys.executable, "-u"]
        if self.release:
            python.append("-S")  # which hides this checkout and its libraries
            environment["PYTHONPATH"] = str(libraries_of(self.release))
        with subprocess.Popen(
            [*python, "-m", "edgesig", *shlex.split(command)],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            process.stdin.write(stdin)
            process.stdin.close()
            output = ""
            for line in process.stdout:
                output += line
                if signer and PROMPT in line:
                    door.sign(signer)
        return process.returncode, output

    def run(self, door, command, **options):
        status, output = self.attempt(door, command, **options)
        assert status == 0, f"exit {status} from: edgesig {command}\n{output}"
        return output

    def _point_ssh(self, port):
        options = {
            "HostName": "127.0.0.1",
            "Port": port,
            "HostKeyAlias": HOST,
            "IdentityFile": self.folder / "id",
            "IdentitiesOnly": "yes",
            "UserKnownHostsFile": self.known_hosts,
            # Given first, these win: an emulated machine may be silent for longer than any real one.
            "ConnectTimeout": 600,
            "ServerAliveInterval": 0,
        }
        ssh = [
            shutil.which("ssh"),
            "-F",
            "/dev/null",
            *(f"-o{name}={value}" for name, value in options.items()),
        ]
        write_script(self.folder / "bin/ssh", f'exec {shlex.join(ssh)} "$@"')

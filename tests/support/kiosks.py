"""Kiosks for `--kiosk`: real daemons behind a real sshd on the loopback address, or behind a stand-in."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from edgesig.cli.main import cli
from edgesig.demo.kiosk import wait_until

SYSTEM_PATH = "/usr/sbin:/usr/bin:/bin"


def run(*arguments, exit_code=0, input=None):
    result = CliRunner().invoke(cli, list(map(str, arguments)), input=input, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def point_relay(folder, daemon):
    """Makes folder/edgesig the command of a kiosk on which `daemon` is the configured one."""
    program, path = shlex.quote(sys.executable), shlex.quote(str(daemon.socket))
    write_script(
        folder / "edgesig", f'verb=$1; shift; exec {program} -m edgesig "$verb" --socket {path} "$@"'
    )


class StandInSsh:
    """An `ssh` that connects nowhere. It notes its arguments, and runs the command as a login shell would."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        write_script(
            folder / "ssh",
            f"""cd {shlex.quote(str(folder))}; printf '%s\\n' "$@" >> arguments
            while [ "$1" != -- ]; do shift; done
            [ -d "hosts/$2" ] || {{ echo "ssh: connect to host $2: No route to host" >&2; exit 255; }}
            echo 'Welcome! Some login scripts print.'
            PATH="$PWD/hosts/$2:{SYSTEM_PATH}" exec sh -c "exec $3"
            """,
        )
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def add(self, host, daemon):
        point_relay(self.folder / "hosts" / host, daemon)

    def add_script(self, host, body):
        write_script(self.folder / "hosts" / host / "edgesig", body)

    def remove(self, host):
        shutil.rmtree(self.folder / "hosts" / host)

    @property
    def arguments(self):
        path = self.folder / "arguments"
        return path.read_text().splitlines() if path.exists() else []


class LoopbackSsh:
    """The real ssh, with a configuration in which every host is an sshd of ours on 127.0.0.1."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.ports, self.servers, self.held = {}, {}, {}
        folder.mkdir()
        for key in ("host_key", "user_key"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        (folder / "known_hosts").write_text(f"kiosk {(folder / 'host_key.pub').read_text()}")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)  # sshd's own service would make it
        # -l wins over LOGIN@, so the manual's login need not exist.
        ssh = shlex.join([shutil.which("ssh"), "-F", str(folder / "config"), "-l", getpass.getuser()])
        write_script(folder / "bin/ssh", f'exec {ssh} "$@"')
        monkeypatch.setenv("PATH", f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for host in list(self.servers):
            self.disconnect(host)
        for placeholder in self.held.values():
            placeholder.close()

    def add(self, host, daemon):
        point_relay(self.folder / host, daemon)
        if host not in self.ports:
            self.ports[host] = self._hold(host, 0)
            self._configure_client()
            self.connect(host)

    def connect(self, host):
        settings = {
            "ListenAddress": f"127.0.0.1:{self.ports[host]}",
            "HostKey": self.folder / "host_key",
            "AuthorizedKeysFile": self.folder / "user_key.pub",
            "PasswordAuthentication": "no",
            "KbdInteractiveAuthentication": "no",
            "StrictModes": "no",
            "PidFile": "none",
            "SetEnv": f"HOME={self.folder / host} PATH={self.folder / host}:{SYSTEM_PATH}",
        }
        config, log = self.folder / host / "sshd_config", self.folder / host / "sshd.log"
        config.write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        log.write_text("")
        self.held.pop(host).close()
        sshd = shutil.which("sshd", path=SYSTEM_PATH)
        self.servers[host] = server = subprocess.Popen([sshd, "-D", "-f", config, "-E", log])
        wait_until(lambda: "listening" in log.read_text() or server.poll() is not None, "sshd")
        assert server.poll() is None, log.read_text()

    def disconnect(self, host):
        server = self.servers.pop(host)
        server.terminate()
        server.wait()
        self._hold(host, self.ports[host])

    def _hold(self, host, port):
        """Keeps the port ours, and refuses connections."""
        self.held[host] = placeholder = socket.socket()
        placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        placeholder.bind(("127.0.0.1", port))
        return placeholder.getsockname()[1]

    def _configure_client(self):
        hosts = "".join(
            f"Host {host}\nHostName 127.0.0.1\nPort {port}\n" for host, port in self.ports.items()
        )
        (self.folder / "config").write_text(
            f"{hosts}Host * {' '.join('!' + host for host in self.ports)}\nProxyCommand false\n"
            f"Host *\nHostKeyAlias kiosk\nUserKnownHostsFile {self.folder / 'known_hosts'}\n"
            f"IdentityFile {self.folder / 'user_key'}\nIdentitiesOnly yes\nIdentityAgent none\n"
            "KexAlgorithms curve25519-sha256\n"
        )

"""A Debian machine in QEMU, without KVM. It can reach nothing, and only its sshd can be reached."""

import base64
import json
import socket
import subprocess

PATIENCE_SECONDS = 1500  # on the host's clock; it only ends a run that hangs

# The guest's clock counts instructions, 2 ns each, so a busy host cannot trip its time-outs.
CLOCK = "shift=1,sleep=on"
# Without noauto_da_alloc, ext4 would hide a missing fsync before a rename.
# With norandmaps, QEMU translates a library once, and not again for each process.
KERNEL_OPTIONS = (
    "root=/dev/vda rw rootfstype=ext4 rootflags=noauto_da_alloc console=ttyS0 console=ttyAMA0 quiet panic=-1 "
    "mitigations=off cryptomgr.notests init_on_alloc=0 norandmaps net.ifnames=0 systemd.show_status=0"
)
BOARDS = {
    "amd64": ("qemu-system-x86_64", "-cpu", "Nehalem"),
    "arm64": ("qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72"),  # a Pi 4's processor
}


class Machine:
    def __init__(self, kernel, initrd, disk, folder, arch):
        self._folder, self._board = folder, BOARDS[arch]
        self._boot_options = ["-kernel", kernel, "-initrd", initrd, "-append", KERNEL_OPTIONS]
        self._boot_options += ["-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"]
        self._qemu = None
        self.ssh_port = None

    def boot(self, *devices):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.ssh_port = free.getsockname()[1]
        ours, theirs = socket.socketpair()
        with ours, theirs, (self._folder / "console.log").open("a") as console:
            self._qemu = subprocess.Popen(
                [
                    *(*self._board, "-nodefaults", "-display", "none", "-no-reboot"),
                    *("-accel", "tcg", "-icount", CLOCK, "-smp", "1", "-m", "768"),
                    *("-serial", "stdio", "-device", "virtio-rng", "-device", "virtio-serial"),
                    *("-device", "i6300esb"),  # a hardware watchdog
                    *("-chardev", f"socket,id=agent,fd={theirs.fileno()}"),
                    *("-device", "virtserialport,chardev=agent,name=agent"),
                    *("-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{self.ssh_port}-:22"),
                    *("-device", "virtio-net,netdev=net,romfile="),
                    *self._boot_options,
                    *devices,
                ],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
            )
            ours.settimeout(PATIENCE_SECONDS)
            self._agent = ours.makefile("rw")
        assert self._agent.readline(), f"the guest did not boot; see {console.name}"

    def attempt(self, command, stdin=""):
        """Runs a shell command as root, and gives its exit status and output."""
        self._send(command, stdin)
        reply = self._agent.readline()
        assert reply, f"the guest went down during: {command}"
        return tuple(json.loads(reply))

    def run(self, command, stdin=""):
        status, output = self.attempt(command, stdin)
        if status:
            journal = self.attempt("journalctl -b -n 40 --no-pager -u 'edgesig*'")[1]
            raise AssertionError(f"exit {status} from: {command}\n{output}\n{journal}")
        return output.strip()

    def put(self, path):
        """Copies a file into root's home."""
        self.run(f"base64 -d > {path.name}; sync {path.name} .", base64.b64encode(path.read_bytes()).decode())

    def wait_for(self, command, seconds=120):
        """Repeats a command until it succeeds, for so many seconds of the guest's clock."""
        return self.run(f"until {command}; do [ $SECONDS -lt {seconds} ]; sleep 1; done")

    def go_down(self, command):
        """Runs a command that ends the machine."""
        self._send(command)
        reply = self._agent.readline()
        assert not reply or json.loads(reply)[0] == 0, f"{command}: {reply}"
        self._qemu.wait(PATIENCE_SECONDS)
        self.pull_plug()

    def pull_plug(self):
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
            self._agent.close()

    def _send(self, command, stdin=""):
        print(json.dumps([command, stdin]), file=self._agent, flush=True)

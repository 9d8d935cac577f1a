"""The guest's disk: a bare Debian with sshd, the login `pi`, and the package lying in root's home."""

import shutil
import subprocess

from tests.kiosk.roots import HERE, package


def make_disk(base, disk, login_key, contents, arch):
    """`contents` is `bare`, `installed` (as an image builder would, in a chroot) or `released` (0.1.0).

    The last is on Debian 12, as it was released for that. The others are on Debian 13.
    """
    root = disk.with_name("root")
    subprocess.run(
        ["cp", "-a", base / ("bookworm" if contents == "released" else "trixie"), root], check=True
    )
    try:
        shutil.copytree(HERE / "guest", root / "srv/guest")
        shutil.copy(package(arch), root / "root/edgesig.deb")
        (root / "home/pi/.ssh").mkdir()
        shutil.copy(login_key, root / "home/pi/.ssh/authorized_keys")
        # By the host's own programs, since the root may be for another processor.
        host_key = root / "etc/ssh/ssh_host_ed25519_key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", host_key], check=True)
        subprocess.run(["systemctl", "-q", "--root", root, "enable", "/srv/guest/agent.service"], check=True)
        if contents == "installed":
            in_chroot(root, "SUDO_USER=builder dpkg --force-unsafe-io -i /root/edgesig.deb")
        if contents == "released":
            subprocess.run(["cp", "-a", base / "released", root / "opt/edgesig"], check=True)
        subprocess.run(["mkfs.ext4", "-q", "-E", "lazy_itable_init=0", "-d", root, disk, "2G"], check=True)
    finally:
        shutil.rmtree(root)


def in_chroot(root, script):
    command = [shutil.which("chroot"), root, "sh", "-c", script]
    subprocess.run(command, env={"PATH": "/usr/sbin:/usr/bin"}, stdin=subprocess.DEVNULL, check=True)

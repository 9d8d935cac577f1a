"""The guest's disk: a bare Debian with sshd, the login `pi`, and the package lying in root's home."""

import shutil
import subprocess

from tests.kiosk.roots import HERE, package, package_of_0_2_0


def make_disk(base, disk, login_key, contents, arch):
    """`contents` is `bare`, `installed` (as an image builder would, in a chroot), `0.1.0` or `0.2.0`.

    The earlier releases are on Debian 12, as they were released for that. The others are on Debian 13.
    Release 0.1.0 lies in /opt/edgesig, and the package of 0.2.0 lies beside today's as 0.2.0.deb.
    """
    root = disk.with_name("root")
    suite = "bookworm" if contents in ("0.1.0", "0.2.0") else "trixie"
    subprocess.run(["cp", "-a", base / suite, root], check=True)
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
        if contents == "0.1.0":
            subprocess.run(["cp", "-a", base / "released", root / "opt/edgesig"], check=True)
        if contents == "0.2.0":
            shutil.copy(package_of_0_2_0(), root / "root/0.2.0.deb")
            shutil.copy(base / "trixie/srv/gpio_sim.ko", root / "srv")  # both suites boot the same kernel
        subprocess.run(["mkfs.ext4", "-q", "-E", "lazy_itable_init=0", "-d", root, disk, "2G"], check=True)
    finally:
        shutil.rmtree(root)


def in_chroot(root, script):
    command = [shutil.which("chroot"), root, "sh", "-c", script]
    subprocess.run(command, env={"PATH": "/usr/sbin:/usr/bin"}, stdin=subprocess.DEVNULL, check=True)

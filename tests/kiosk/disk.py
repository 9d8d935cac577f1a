"""The guest's disk: a bare machine on which edgesig has been installed, but not set up."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.kiosk.roots import HERE
from tests.support.checkout import copy_checkout

# The manual's commands. They run in a chroot, because the guest has no network.
INSTALL = "python3 -m venv /opt/edgesig && /opt/edgesig/bin/pip install ."
CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")


def make_disk(root, disk):
    for folder in ("root/edgesig", "srv/guest"):
        shutil.rmtree(root / folder, ignore_errors=True)
    copy_checkout(root / "root/edgesig")
    shutil.copytree(HERE / "guest", root / "srv/guest")
    for path in (CERTIFICATES, Path("/etc/resolv.conf")):  # so that pip reaches what the host's pip reaches
        shutil.copy(path, root / path.relative_to("/"))

    passed_on = {
        name: value for name, value in os.environ.items() if name.lower().endswith(("_proxy", "_url"))
    }
    environment = {
        **passed_on,
        "PATH": "/usr/sbin:/usr/bin",
        "PIP_CERT": str(CERTIFICATES),
        "PIP_NO_CACHE_DIR": "1",
    }
    script = f"cd /root/edgesig && {INSTALL} && systemctl enable /srv/guest/agent.service"
    subprocess.run([shutil.which("chroot"), root, "sh", "-c", script], env=environment, check=True)
    subprocess.run(["mkfs.ext4", "-q", "-E", "lazy_itable_init=0", "-d", root, disk, "2G"], check=True)

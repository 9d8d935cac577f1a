"""A stock Raspberry Pi OS as a folder. tests/kiosk has the watchdog under a real systemd."""

import pytest

from edgesig.host import services
from edgesig.host.safeguards import Safeguards

READER = '[[reader]]\nkind = "wiegand"\nd0 = 23\nd1 = 24\n'
STOCK = {
    "boot/firmware/config.txt": "# caf\xe9\r\n[pi5]\r\ndtoverlay=nospi10",
    "boot/firmware/cmdline.txt": "console=tty1 root=PARTUUID=1234-02 rootwait\n",
    "usr/lib/systemd/system.conf.d/40-rpi-enable-watchdog.conf": "[Manager]\nRuntimeWatchdogSec=1min\n",
    "proc/swaps": "Filename Type Size Used Priority\n/dev/zram0 partition 2097148 0 100\n",
    "sys/fs/cgroup/cgroup.controllers": "cpuset cpu io pids\n",
    "sys/module/pinctrl_rp1/parameters/persist_gpio_outputs": "Y\n",
    "sys/module/pinctrl_bcm2835/parameters/persist_gpio_outputs": "Y\n",
    "dev/watchdog": "",
    "etc/edgesig/door.toml": READER + '[relay]\nline = 17\nactive = "high"\n',
}


class Pi(Safeguards):
    def __init__(self, root):
        super().__init__(root)
        self.root = root
        for name, text in STOCK.items():
            self.write(name, text)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(text.encode("latin-1"))

    def boot_file(self, name):
        return (self.root / "boot/firmware" / name).read_bytes().decode("latin-1")

    def systemctl_show(self, *_):
        last = max(self.root.glob("**/system.conf.d/*.conf"), key=lambda path: path.name)
        value = last.read_text().rpartition("=")[2].strip()
        return f"{value}s\n" if value.isdigit() else f"{value}\n"

    def remedies(self):
        return {subject: remedy for subject, _, remedy in self.findings() if remedy}


@pytest.fixture
def pi(tmp_path, monkeypatch):
    pi = Pi(tmp_path)
    monkeypatch.setattr(services, "_run", pi.systemctl_show)
    return pi


def test_a_stock_pi_fails_until_it_is_set_up_and_restarted(pi):
    assert pi.remedies().keys() == {"swap", "watchdog", "boot"}
    assert all("edgesig setup" in remedy for remedy in pi.remedies().values())
    assert "reboot" in pi.apply()[0]
    assert pi.remedies() == {"swap": "sudo reboot", "boot": "sudo reboot"}
    assert pi.boot_file("cmdline.txt") == "console=tty1 root=PARTUUID=1234-02 rootwait cgroup_enable=memory\n"
    assert "\n[all]\ndtparam=strict_gpiod\ngpio=17=op,dl,pd\n" in pi.boot_file("config.txt")

    pi.write("sys/fs/cgroup/cgroup.controllers", "cpu memory pids\n")
    pi.write("sys/module/pinctrl_rp1/parameters/persist_gpio_outputs", "N\n")
    assert pi.apply() == [] and pi.remedies() == {}


def test_the_level_at_boot_follows_the_wiring_and_outlasts_a_wrong_file(pi):
    pi.apply()
    pi.write("etc/edgesig/door.toml", READER + '[relay]\nline = 5\nactive = "low"\n')
    assert "edgesig setup" in pi.remedies()["boot"]
    pi.apply()
    written = pi.boot_file("config.txt")
    assert [line for line in written.splitlines() if line.startswith("gpio")] == ["gpio=5=op,dh,pu"]

    pi.write("etc/edgesig/door.toml", "[relay")
    assert pi.apply() == [] and pi.boot_file("config.txt") == written
    pi.write("etc/edgesig/door.toml", "")
    pi.apply()
    assert pi.boot_file("config.txt") == STOCK["boot/firmware/config.txt"] + "\n"


def test_a_relay_that_the_pi_would_switch_on_at_power_on_is_named(pi):
    pi.write("etc/edgesig/door.toml", READER + '[relay]\nline = 4\nactive = "high"\n')
    pi.apply()
    assert "move the relay" in pi.remedies()["boot"]


def test_a_later_setting_or_a_missing_watchdog_is_named(pi):
    pi.apply()
    pi.write("etc/systemd/system.conf.d/99-ours.conf", "[Manager]\nRuntimeWatchdogSec=1min 30s\n")
    assert "overrules" in pi.remedies()["watchdog"] and services.watchdog_seconds() == 90
    (pi.root / "dev/watchdog").unlink()
    assert "driver" in pi.remedies()["watchdog"]


def test_a_machine_without_a_relay_or_a_pis_files_is_left_alone(tmp_path):
    assert (
        Safeguards(tmp_path).apply()
        == list(Safeguards(tmp_path).findings())
        == list(tmp_path.iterdir())
        == []
    )

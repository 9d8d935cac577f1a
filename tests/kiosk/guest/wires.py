"""Runs inside the guest, at real-time priority: a simulated GPIO chip, and a uinput badge reader.

It takes lines from /run/wires: `type DIGITS`, or for lines 23 and 24 `wiegand BITS` or `pin DIGITS`.
"""

import os
import subprocess
import time
from functools import partial
from pathlib import Path

from evdev import UInput
from evdev import ecodes as e

ORDERS, LINES = Path("/run/wires"), Path("/run/gpio")
READER = Path("/dev/input/by-id/usb-badge-reader-event-kbd")
SIMULATOR = Path("/sys/kernel/config/gpio-sim/door")
KEYS = {digit: e.ecodes[f"KEY_{digit}"] for digit in "0123456789"} | {"\n": e.KEY_ENTER}
WIEGAND_ENTER = 11


def make_chip():
    load = "modprobe -a uinput configfs; insmod /srv/gpio_sim.ko; systemctl start sys-kernel-config.mount"
    subprocess.run(["sh", "-ec", load], check=True)
    # As on an updated Pi 5, the header is not the first chip.
    (SIMULATOR.with_name("other") / "bank").mkdir(parents=True)
    (SIMULATOR.with_name("other") / "live").write_text("1")
    (SIMULATOR / "bank").mkdir(parents=True)
    (SIMULATOR / "bank/label").write_text("pinctrl-rp1")
    (SIMULATOR / "bank/num_lines").write_text("32")
    (SIMULATOR / "live").write_text("1")
    device, chip = ((SIMULATOR / name).read_text().strip() for name in ("dev_name", "bank/chip_name"))
    LINES.symlink_to(Path("/sys/devices/platform", device, chip))


def type_badge(reader, digits):
    for key in digits + "\n":
        for pressed in (1, 0):
            reader.write(e.EV_KEY, KEYS[key], pressed)
            reader.syn()
            time.sleep(0.008)


def send_wiegand(bits):
    """Without sleeping: an idle guest's clock follows the host's, whose stalls would split the frame."""
    for bit in bits:
        for pull in ("pull-down", "pull-up"):
            (LINES / f"sim_gpio{23 + int(bit)}/pull").write_text(pull)
            until = time.monotonic() + 0.0005
            while time.monotonic() < until:
                pass


def type_pin(digits):
    """As a Wiegand keypad sends it: four bits for each key, and then #."""
    for key in [*map(int, digits), WIEGAND_ENTER]:
        send_wiegand(f"{key:04b}")
        time.sleep(0.3)


def main():
    if not LINES.exists():
        make_chip()
    with UInput({e.EV_KEY: list(KEYS.values())}, "Test badge reader") as reader:
        READER.parent.mkdir(exist_ok=True)
        READER.unlink(missing_ok=True)
        READER.symlink_to(reader.device.path)
        os.mkfifo(ORDERS)
        ways = {"type": partial(type_badge, reader), "wiegand": send_wiegand, "pin": type_pin}
        for order in os.fdopen(os.open(ORDERS, os.O_RDWR)):
            way, digits = order.split()
            ways[way](digits)


main()

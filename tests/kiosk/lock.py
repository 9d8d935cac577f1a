"""The guest's door: a uinput badge reader, and a Wiegand reader, relay, light and sensor on gpio-sim."""

import json
import re

from edgesig.door.formats import wiegand_frame
from tests.kiosk.door import GUEST

DOOR_TOML = """\
[[reader]]
kind = "keyboard"
device = "/dev/input/by-id/usb-badge-reader-event-kbd"

[[reader]]
kind = "wiegand"
d0 = 23
d1 = 24

[relay]
line = 17
active = "high"
seconds = 3

[green]
line = 27
active = "high"

[sensor]
line = 6
open = "low"
"""
NO_RESTART = "/run/systemd/system/edgesig-door.service.d/no-restart.conf"


class Lock:
    def __init__(self, door):
        self.door, self.run, self.wait_for = door, door.run, door.machine.wait_for

    def plug(self):
        """After each boot. Doing it again unplugs the reader and plugs it in."""
        self.run("systemctl stop wires || true; rm -f /run/wires")
        self.run(f"systemd-run --collect --unit wires -p CPUSchedulingPolicy=fifo python3 {GUEST}/wires.py")
        self.wait_for("[ -p /run/wires ]")
        self.run("udevadm settle")

    def set_up(self, badge):
        """Answers `edgesig door setup`, and shows the badge until it is found."""
        swipes = f"(while sleep 1; do echo type {badge} > /run/wires; done) & trap 'kill $!' EXIT"
        return self.run(f"{swipes}; edgesig door setup", "relay\n17\ny\ny\ny\ny\n")

    def wait_until_ready(self):
        self.wait_for("[ $(grep -so null /run/edgesig-door/conditions.json | wc -l) = 3 ]")

    def visit(self, user, badge, action="genuine", wiegand=False, signal="", number=None, pin=None):
        """For how many milliseconds the door stayed unlocked, or else what happened.

        The user signs as in `Door.order`, or else types `pin`.
        """
        self.wait_until_ready()
        order = f"wiegand {wiegand_frame(int(badge), 26)}" if wiegand else f"type {badge:0>10}"
        if pin:
            device, answer = "/run/wires", f"pin {pin}"
        else:
            device, answer = "/run/pen", self.door.order(user, action, number)
        output = self.door.answer_prompts(f"{GUEST}/visit '{order}' {signal}", device, [answer])[1]
        unlocked = re.search(r"Unlocked for (\d+) ms", output)
        return int(unlocked[1]) if unlocked else output.splitlines()[-1]

    def opens(self, user, badge, **how):
        result = self.visit(user, badge, **how)
        assert isinstance(result, int), (result, self.run("journalctl -b -n 30 -u 'edgesig*'"))
        return result

    def check_readers_and_sensor(self, user, badge):
        assert self.visit(user, badge, "forged") == "Stayed locked"
        self.opens(user, badge, wiegand=True)
        self.plug()
        self.run("sleep 3")  # for the controller to miss the old reader, and for the last opening to lapse
        self.opens(user, badge)
        self.run("sleep 3; for pull in down up; do echo pull-$pull > /run/gpio/sim_gpio6/pull; sleep 1; done")
        self.wait_for("edgesig log -n 1 | grep closed")
        entries = json.loads(self.run("edgesig log --json"))["entries"]
        assert [(e["outcome"], e["user"]) for e in entries if e["action"] == "door"][-4:] == [
            *[("unlocked", user), ("never_opened", user)],
            *[("forced", None), ("closed", None)],
        ]

    def check_relay_drops(self, user, badge):
        """With restarts off, so that it is not the next controller that drops it. Gives the milliseconds."""
        self.run(f"mkdir -p $(dirname {NO_RESTART}); cat > {NO_RESTART}", "[Service]\nRestart=no\n")
        self.run("systemctl daemon-reload")
        taken = {}
        for signal in ("KILL", "STOP"):
            taken[signal] = self.opens(user, badge, signal=signal)
            self.wait_for("systemctl is-failed edgesig-door")
            self.run("systemctl restart edgesig-door")
        self.run(f"rm {NO_RESTART}; systemctl daemon-reload")
        return taken

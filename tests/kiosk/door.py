"""The guest as a kiosk: its pen, its people and its daemon."""

import itertools
import json
import shlex

SEEDS = {"alice": 1, "bob": 2}
GUEST = "/srv/guest"


class Door:
    def __init__(self, machine):
        self.machine = machine
        self.run = machine.run
        self._numbers = itertools.count()  # a signature used twice would be a replay

    def plug_pen(self):
        self.run("modprobe uinput; rm -f /run/pen")
        self.run(f"systemd-run --unit pen -p CPUSchedulingPolicy=fifo /opt/edgesig/bin/python {GUEST}/pen.py")
        self.machine.wait_for("[ -p /run/pen ]")
        self.run("udevadm settle")

    def unplug_pen(self):
        self.run("systemctl stop pen")

    def attend(self, command, prompt, user, actions):
        """Runs a command, and does the next action with the user's pen at each prompt."""
        orders = shlex.join(f"{action} {SEEDS[user]} {next(self._numbers)}" for action in actions)
        return self.machine.attempt(f"{command} 2>&1 | {GUEST}/sign-when-asked '{prompt}' {orders}")

    def verify(self, user, action="genuine", account="root"):
        """The exit status and last line of `edgesig verify`."""
        command = f"runuser -u {account} -- edgesig verify {user}"
        status, output = self.attend(command, "Sign now", user, [action])
        return status, output.splitlines()[-1]

    def status(self):
        return json.loads(self.run("edgesig status --json"))

    def service(self, name):
        return self.run(f"systemctl show --value -p {name} edgesig")

    def restart_after(self, command, *devices):
        self.machine.go_down(command)
        self.machine.boot(*devices)
        self.plug_pen()

"""The guest as a kiosk: its card, its pen, its people and its daemon."""

import itertools
import json
import re
import shlex

from edgesig.demo.generated import GeneratedWriter
from tests.kiosk.disk import make_disk
from tests.kiosk.machine import Machine
from tests.kiosk.roots import kiosk_root

SEEDS = {"alice": 1, "bob": 2}
WRITERS = SEEDS | {"carol": 3}
GUEST = "/srv/guest"
MATCH, NO_MATCH = (0, "match"), (1, "no_match")
PROMPT = "Sign now"


class Door:
    def __init__(self, folder, login_key, arch="amd64"):
        base = self._base = kiosk_root(arch)
        self._arch = arch
        self._disk, self._login_key = folder / "disk", login_key
        self.machine = Machine(base / "vmlinuz", base / "initrd", self._disk, folder, arch)
        self.run = self.machine.run
        self._numbers = itertools.count(10)  # a signature used twice would be a replay

    def boot_new_card(self, contents):
        self.scrap()
        make_disk(self._base, self._disk, self._login_key, contents, self._arch)
        self.machine.boot()
        self.plug_pen()

    def scrap(self):
        self.machine.pull_plug()
        self._disk.unlink(missing_ok=True)

    def restart_after(self, command, *devices):
        self.machine.go_down(command)
        self.machine.boot(*devices)
        self.plug_pen()

    def plug_pen(self):
        self.run("modprobe uinput; rm -f /run/pen")
        self.run(f"systemd-run --collect --unit pen -p CPUSchedulingPolicy=fifo python3 {GUEST}/pen.py")
        self.machine.wait_for("[ -p /run/pen ]")
        self.run("udevadm settle")

    def order(self, user, action="genuine", number=None):
        """A line for /run/pen. `action` is `genuine`, `forged`, `flood` or `unplug`.

        The ink is new each time, unless `number` says which of the user's signatures to write.
        """
        writer, n = GeneratedWriter(WRITERS[user]), number or next(self._numbers)
        samples = (writer.forged if action == "forged" else writer.genuine)(n).samples()
        self.run(f"cat > /run/ink-{n}", json.dumps([[s.t, s.x, s.y, s.down, s.pressure] for s in samples]))
        return f"{action if action in ('flood', 'unplug') else 'write'} /run/ink-{n}"

    def sign(self, user, action="genuine"):
        """Starts writing at once, and returns."""
        self.run(f"echo {self.order(user, action)} > /run/pen")

    def attend(self, command, user, actions):
        """Runs a command, and does the next action with the user's pen at each prompt."""
        return self.answer_prompts(command, "/run/pen", [self.order(user, action) for action in actions])

    def answer_prompts(self, command, device, orders):
        """Runs a command, and gives the device its next order at each prompt."""
        arguments = shlex.join([PROMPT, device, *orders])
        return self.machine.attempt(f"{command} 2>&1 | {GUEST}/sign-when-asked {arguments}")

    def verify(self, user, action="genuine", account="root"):
        """The exit status and last line of `edgesig verify`."""
        status, output = self.attend(f"runuser -u {account} -- edgesig verify {user}", user, [action])
        return status, output.splitlines()[-1]

    def status(self):
        return json.loads(self.run("edgesig status --json 2> /dev/null || [ $? = 3 ]"))

    def failing_subjects(self):
        findings = json.loads(self.machine.attempt("edgesig doctor --json")[1])["findings"]
        return {finding["subject"]: finding["text"] for finding in findings if finding["remedy"]}

    def service(self, name, unit="edgesig"):
        return self.run(f"systemctl show --value -p {name} {unit}")


def fingerprint_in(text):
    return re.search(r"fingerprint is ([0-9a-f-]+)", text)[1]

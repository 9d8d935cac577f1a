"""A receptionist at the console, in a browser, with real key presses and clicks."""

import re
import subprocess
import sys
from datetime import date
from itertools import count

from playwright.sync_api import expect

from edgesig.protocol.admin import Identify
from edgesig.protocol.adoption import fingerprint
from edgesig.protocol.errors import NotEnrolled
from edgesig.protocol.verifier import Check
from edgesig.web.console.demo import DemoSite


class Reception:
    def __init__(self, root, page, kiosks, writers):
        self.site = DemoSite(root / "people", root / "site.key")
        self.root, self.page, self.kiosks, self.writers = root, page, kiosks, writers
        self.numbers = count()

    def start(self):
        command = ["console", self.site.folder, "--key", self.site.key_path, "--port", "0"]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "edgesig", *command], stdout=subprocess.PIPE, text=True
        )
        self.page.goto(self.process.stdout.readline().strip())

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def control(self, label):
        by_role = [self.page.get_by_role(role, name=label, exact=True) for role in ("button", "link")]
        return by_role[0].or_(by_role[1]).first

    def press(self, *labels):
        for label in labels:
            self.control(label).click()
            self.page.wait_for_load_state()
            self.page.mouse.move(0, 0)  # a page ignores a control that has moved under a resting mouse

    def fill(self, **fields):
        for label, text in fields.items():
            field = self.page.get_by_label(label.replace("_", " ")).first
            if isinstance(text, date):
                field.press_sequentially(f"{text:%m%d%Y}")  # in the order of the browser's language
            else:
                field.press("Control+A")
                field.press_sequentially(text)

    def swipe(self, badge, into):
        """Types as a reader does. A browser gives a field the focus only a moment after the page loads."""
        expect(self.page.get_by_label(into)).to_be_focused()
        self.page.keyboard.type(f"{badge}\n")

    def sees(self, text):
        expect(self.page.get_by_role("main")).to_contain_text(text, use_inner_text=True)

    def does_not_see(self, text):
        expect(self.page.get_by_role("main")).not_to_contain_text(text, use_inner_text=True)

    def add_door(self, door):
        self.press("Add a door")
        self.fill(Door_name=door)
        self.name_kiosk(self.kiosks[door])
        self.press("Add the door")

    def name_kiosk(self, kiosk):
        self.fill(Address=f"unix:{kiosk.admin_socket}", Fingerprint=fingerprint(kiosk.ask(Identify())))

    def fresh_ink(self, name):
        return self.writers[name].genuine(next(self.numbers))

    def give_signature(self, name, step):
        expect(self.page.locator("#sitting .heading")).to_have_text(re.compile(rf"Sign now\s*{step}"))
        self.kiosks["front"].play(self.fresh_ink(name))

    def finish_enrolling(self, name, first=1):
        for number in range(first, 6):
            self.give_signature(name, f"Signature {number} of 5")
        self.give_signature(name, "Trial signature")
        self.sees(f"Done: Enrol {name}")

    def knows(self, door, claim):
        try:
            self.kiosks[door].ask(Check(claim))
        except NotEnrolled:
            return False
        return True

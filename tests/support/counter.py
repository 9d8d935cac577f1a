"""A shop with a real daemon and terminal, and someone at its page."""

import itertools
import os
import time
from contextlib import contextmanager

import msgspec
from playwright.sync_api import expect

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import VirtualKiosk
from edgesig.protocol.samples import wire_samples
from tests.support.bundles import make_bundle
from tests.support.virtual_counter import VirtualCounter, pointer_events, send_together

ODD_NAME = "<img src=x onerror=alert(1)> {name}"
SEEDS = {"alice": 1, "bob": 2, ODD_NAME: 3}
ROSTER = 'user,badge\nalice,0042\nbob,0077\nbob,5077687\nbob,"123,45678"\n'
SHOP = "Linden & <Sons>"

CONTROL_KEYS = {
    "\n": {"key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13},
    "\t": {"key": "Tab", "windowsVirtualKeyCode": 9},
}

fresh = itertools.count(5)


def genuine(user):
    return GeneratedWriter(SEEDS[user]).genuine(next(fresh))


def strangers():
    return GeneratedWriter(9).genuine(next(fresh))


def as_json(ink):
    return msgspec.to_builtins(wire_samples(ink.samples()))


class Shop:
    def __init__(self, kiosk, counter):
        self.kiosk, self.counter = kiosk, counter

    def screen(self, action, role="staff", **body):
        return self.counter.call(role, "POST", f"/screen/{action}", body)

    def view(self, role="staff"):
        return self.counter.call(role, "GET", "/screen/view")[1]

    def sign(self, ink):
        return self.screen("sign", "customer", turn=self.view()["turn"], samples=as_json(ink))[1]

    def order(self, user, **details):
        return self.counter.call("till", "POST", "/till/transactions", {"user": user, **details})

    def result(self, started, wait=20):
        return self.counter.call("till", "POST", f"/till/transactions/{started['id']}/result?wait={wait}")

    def clear(self):
        self.screen("cancel", turn=self.view()["turn"])
        self.screen("attend", turn=self.view()["turn"])


@contextmanager
def shop_in(folder, *options):
    site = make_bundle(folder, SEEDS, roster=ROSTER)
    (folder / "terminal.toml").write_text(f'shop = "{SHOP}"\nsite = "none"\n')
    with (
        VirtualKiosk(
            site.bundle, site.kiosk_key, pen="none", terminals=[os.getuid()], slowdown_failures=1000
        ) as kiosk,
        VirtualCounter(
            kiosk.socket, folder / "state", "--config", folder / "terminal.toml", *options
        ) as counter,
    ):
        yield Shop(kiosk, counter)


class Visitor:
    def __init__(self, context, address):
        self.page = context.new_page()
        self.devtools = context.new_cdp_session(self.page)
        self.page.goto(address)
        self.cover = self.page.get_by_role("status")
        self.note = self.page.locator("#note")
        self.pad = self.page.locator("#pad")
        self.clock = self.key_clock = time.time()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def type(self, text, gap=0.2):
        """Key presses that carry their own times, so that a busy machine cannot make a reader seem slow."""
        self.key_clock += 1.5
        for character in text:
            self.key_clock += gap
            key = CONTROL_KEYS.get(character, {"key": character, "text": character})
            for kind in ("keyDown", "keyUp"):
                self.devtools.send(
                    "Input.dispatchKeyEvent", {"type": kind, "timestamp": self.key_clock} | key
                )

    def type_into(self, label, text):
        self.field(label).click()
        self.type(text)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def scan(self, badge, end="\n"):
        self.type(f"{badge}{end}", gap=0.01)

    def awaits_ink(self):
        expect(self.page.locator("#box.open")).to_be_visible()

    def events(self, ink, pointer="pen", scale=None):
        self.awaits_ink()
        events = list(pointer_events(ink, self.pad.bounding_box(), self.clock, pointer, scale))
        self.clock = events[-1][1]["timestamp"] + 3
        return events

    def send(self, events):
        send_together(self.devtools, events)

    def write(self, ink, pointer="pen", scale=None):
        self.send(self.events(ink, pointer, scale))

    def submit(self, button="Verify"):
        """Gives the samples that the page sent."""
        with self.page.expect_response("**/sign") as sent:
            self.button(button).click()
        expect(self.button("Clear")).to_be_enabled()
        return sent.value.request.post_data_json["samples"]

    def sees(self, *lines):
        for line, selector in zip(lines, ("#headline", "#whose"), strict=False):
            expect(self.page.locator(selector)).to_have_text(line)

    def inked_pixels(self):
        return self.pad.evaluate(
            "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.filter(Boolean).length"
        )

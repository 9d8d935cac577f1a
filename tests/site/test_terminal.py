import asyncio
import http.client
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.async_api import async_playwright, expect

from edgesig.demo.generated import GeneratedWriter
from edgesig.site.enrolments import read_references
from tests.support.bundles import make_bundle
from tests.support.daemon import Daemon
from tests.support.kiosks import run

SERVER = Path(__file__).parents[2] / "examples/terminal/server.py"
PIXELS_PER_MM = 96 / 25.4
NAME = "<img src=x onerror=alert(1)> {user}"


@contextmanager
def serving(*options):
    with subprocess.Popen([sys.executable, SERVER, *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def post(url, path, body, **headers):
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.netloc)
    connection.request("POST", path, body, {"X-Secret": address.fragment} | headers)
    with connection.getresponse() as response:
        return json.load(response)["message"] if response.status == 200 else response.status


def test_the_server_answers_only_its_own_page(workstation):
    site = make_bundle(workstation, {"ann": 1})
    ann = json.dumps({"user": "ann", "samples": []})
    with Daemon(site.bundle, site.kiosk_key) as door, serving("--socket", door.socket) as url:
        assert urlsplit(url).hostname == "127.0.0.1"
        assert "`terminals` setting" in post(url, "/verify", ann)
        for headers in ({"X-Secret": ""}, {"X-Secret": "é"}, {"Origin": "null"}, {"Host": "other.example"}):
            assert post(url, "/verify", "", **headers) == 403
        for body in ("", "[]", '{"user": 1, "samples": []}', '{"user": "ann", "samples": [NaN]}', "[" * 9999):
            assert "needs a user and samples" in post(url, "/verify", body)
        assert "too much ink" in post(url, "/verify", "", **{"Content-Length": "9999999"})
        assert "without --people" in post(url, "/begin", ann)
        assert "has ended" in post(url, "/offer", ann)


class Visitor:
    def __init__(self, page, devtools):
        self.page, self.devtools = page, devtools
        self.clock = time.time()

    async def sign(self, ink, pointer="pen"):
        """Each event carries its own time, so the machine's speed does not matter."""
        box = await self.page.locator("#pad").bounding_box()
        left, top = (ink.column(axis).min() - 5 for axis in "xy")
        events, was_down = [], False
        for sample in ink.samples():
            if sample.down or was_down:
                kind = "Moved" if sample.down == was_down else "Pressed" if sample.down else "Released"
                event = {
                    "type": f"mouse{kind}",
                    "pointerType": pointer,
                    "x": box["x"] + (sample.x - left) * PIXELS_PER_MM,
                    "y": box["y"] + (sample.y - top) * PIXELS_PER_MM,
                    "button": "left",
                    "buttons": int(sample.down),
                    "force": sample.pressure if pointer == "pen" else 0.5,
                    "timestamp": self.clock + sample.t,
                }
                events.append(self.devtools.send("Input.dispatchMouseEvent", event))
            was_down = sample.down
        await asyncio.gather(*events)

    async def press(self, button):
        async with self.page.expect_response("**/*"):
            await self.page.get_by_role("button", name=button).click()
        await expect(self.page.get_by_role("button", name="Clear")).to_be_enabled(timeout=60_000)
        return await self.page.get_by_role("status").text_content()


async def enrol_and_verify(url, door, site):
    writer = GeneratedWriter(2)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page()
        await page.goto(url)
        visitor = Visitor(page, await page.context.new_cdp_session(page))
        await page.get_by_label("Name or badge").fill("ann")
        assert await visitor.press("Enrol") == "ann is enrolled already."

        await page.get_by_label("Name or badge").fill(NAME)
        assert await visitor.press("Enrol") == f"Enrolling {NAME}."
        for number in range(6):
            await visitor.sign(writer.genuine(number))
            told = await visitor.press("Next")
        assert told == f"{NAME} is enrolled, and can sign from the next bundle."
        assert await page.locator("img").count() == 0

        sent, kept = writer.genuine(0), next(iter(read_references(site.people, NAME).values()))
        for column, tolerance in {"t": 0.001, "x": 0.05, "y": 0.05, "pressure": 0.01}.items():
            ours, theirs = (ink.column(column)[ink.down] for ink in (sent, kept))
            np.testing.assert_allclose(theirs - theirs[0], ours - ours[0], atol=tolerance)

        await visitor.sign(writer.genuine(6))
        assert await visitor.press("Verify") == f"{NAME} is not enrolled at this terminal."
        run("export", site.people, "-o", site.bundle, "--method", "dtw")
        run("install", site.bundle, "--socket", door.socket)
        for ink, pointer, answer in [
            (writer.genuine(6), "pen", "Accepted."),
            (writer.genuine(6), "pen", "Not accepted."),  # a replay
            (GeneratedWriter(3).genuine(0), "pen", "Not accepted."),
            (writer.genuine(7), "mouse", "Accepted."),
        ]:
            await visitor.sign(ink, pointer)
            assert await visitor.press("Verify") == answer
        await browser.close()


@pytest.mark.system
def test_the_page_enrols_and_verifies_with_a_pen(workstation):
    site = make_bundle(workstation, {"ann": 1})
    with (
        Daemon(site.bundle, site.kiosk_key, terminals=[os.getuid()]) as door,
        serving("--socket", door.socket, "--people", site.people) as url,
    ):
        asyncio.run(enrol_and_verify(url, door, site))

"""The counter's page in Chromium, with the real terminal and daemon."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import VirtualKiosk
from tests.support.bundles import make_bundle
from tests.support.virtual_counter import VirtualCounter, pointer_events, send_together

SEEDS = {f"user{n}": n for n in range(1, 11)}
TARGET_MS = 100
# From the press, by the page's own clock, until the frame with the verdict has been drawn.
STOPWATCH = """() => void (window.lap = new Promise((stop) => {
    let pressed;
    verify.addEventListener("pointerup", (event) => (pressed = event.timeStamp), { once: true });
    const observer = new MutationObserver(() => {
        if (!whose.textContent) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => stop([performance.now() - pressed, cover.dataset.key])));
    });
    observer.observe(whose, { childList: true });
}))"""


def laps(page, counter, signatures):
    devtools = page.context.new_cdp_session(page)
    for number, (user, ink) in enumerate(signatures):
        order = {"user": user, "reference": f"order {number}", "text": "One parcel"}
        _, started = counter.call("till", "POST", "/till/transactions", order)
        page.get_by_text(order["reference"]).wait_for()
        send_together(devtools, pointer_events(ink, page.locator("#pad").bounding_box(), time.time()))
        page.evaluate(STOPWATCH)
        page.locator("#verify").click()
        yield page.evaluate("() => lap")
        counter.call("till", "DELETE", f"/till/transactions/{started['id']}")


def measure(_writers, folder):
    site = make_bundle(folder, SEEDS, method="fused")
    signatures = [(user, GeneratedWriter(seed).genuine(n)) for n in (5, 6) for user, seed in SEEDS.items()]
    with (
        VirtualKiosk(site.bundle, site.kiosk_key, pen="none", terminals=[os.getuid()]) as kiosk,
        VirtualCounter(kiosk.socket, folder / "terminal") as counter,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page(viewport={"width": 1024, "height": 600})
        page.goto(counter.addresses["customer"])
        times, verdicts = zip(*laps(page, counter, signatures), strict=True)
    median = np.median(times)
    measured = (
        f"{median:.0f} ms, at worst {max(times):.0f} ({verdicts.count('match')} of {len(times)} matched)"
    )
    yield (
        "Verify to the verdict on the counter's page",
        f"median {TARGET_MS} ms",
        measured,
        median < TARGET_MS,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="edgesig-bench-") as scratch:
        for row in measure(None, Path(scratch)):
            print(*row, sep=" | ")

"""Chromium, for the tests of the pages. Mark those `system`."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    """For a fixture of module scope: while it is open, this thread cannot run asyncio."""
    path = shutil.which("chromium")
    assert path, "these tests need chromium on PATH"
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser


@contextmanager
def browsing(browser, **options):
    """A fresh profile, with Playwright's `options`. A script's error or a CSP breach fails the test."""
    faults = []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda event: faults.append(event.error.stack))
        context.on("console", note)
        yield context
    assert not faults

"""Runs docs/tutorial-counter.md as it is typed."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import wait_until
from tests.support.browser import browsing
from tests.support.counter import Visitor

ROOT = Path(__file__).parents[3]
PASSPHRASE = "behind the counter"


@contextmanager
def shell(commands, folder, typed=""):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    with subprocess.Popen(
        ["bash", "-ec", commands],
        cwd=folder,
        env=os.environ | {"PATH": path, "CHECKOUT": str(ROOT)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            process.stdin.write(typed)
            process.stdin.close()
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.system
def test_the_tutorial_works_as_typed(browser):
    tutorial = (ROOT / "docs/tutorial-counter.md").read_text()
    daemon, terminal, till = re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL)
    writer = GeneratedWriter(4)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # short enough for a socket's path
        stack.enter_context(shell(daemon, folder))
        wait_until((folder / "verifier.sock").exists)
        printed = stack.enter_context(shell(terminal, folder, f"{PASSPHRASE}\n")).stdout
        address = next(line.split()[1] for line in printed if line.startswith("Staff"))

        staff = Visitor(stack.enter_context(browsing(browser)), address)
        staff.sees("Welcome")
        staff.button("Enrol").click()
        staff.type(f"alice\t\t{PASSPHRASE}\n")
        staff.button("I agree").click()
        for number in range(6):
            staff.write(writer.genuine(number))
            staff.submit("Next")
        staff.sees("Enrolled", "alice")

        third = stack.enter_context(shell(till, folder))
        expect(staff.page.locator("#text")).to_have_text("28 tablets")
        staff.write(writer.genuine(6))
        staff.submit()
        output = third.stdout.read()
        assert third.wait() == 0
    assert "Order A17 was signed by alice" in output
    assert re.search(r"prints `(.*?)`", tutorial)[1] in output

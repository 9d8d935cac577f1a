"""The example in examples/web, through Flask's test client and in a browser."""

import runpy
import shutil
import subprocess
import threading

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from edgesig.demo.generated import GeneratedWriter
from tests.support.browser import browsing, chromium
from tests.support.checkout import CHECKOUT
from tests.support.signature_pad import to_data

WRITER = GeneratedWriter(1)
NAME = "Zoë'; DROP TABLE people; -- &x"


@pytest.fixture
def app(tmp_path, monkeypatch):
    folder = shutil.copytree(CHECKOUT / "examples/web", tmp_path / "web")
    monkeypatch.chdir(folder)
    return runpy.run_path(str(folder / "app.py"))["app"]


@pytest.fixture
def post(app):
    def post(path, body, name=NAME):
        return app.test_client().post(path, query_string={"name": name}, json=body)

    assert post("/enroll", [by_finger(WRITER.genuine(n)) for n in range(5)]).json["state"] == "enrolled"
    return post


def by_finger(ink):
    return to_data(ink, pressure=0.5)


def test_the_owner_matches_once_with_each_signature(post):
    own = by_finger(WRITER.genuine(6))
    assert post("/verify", own).json == {"state": "match", "reason": None}
    assert post("/verify", own).json == {"state": "no_match", "reason": None}


def test_failures_lock_the_name_and_enrolling_again_does_not_free_it(post):
    assert [post("/verify", by_finger(WRITER.forged(n))).json["state"] for n in range(5)] == ["no_match"] * 5
    assert post("/enroll", [by_finger(WRITER.genuine(n)) for n in range(5)]).status_code == 409
    assert post("/verify", by_finger(WRITER.genuine(6))).status_code == 403


def test_bad_input_is_refused_and_never_taken_for_a_path(post):
    assert post("/enroll", ["page.html"] * 5, name="bo").status_code == 400
    assert "of the 3 signatures needed" in post("/enroll", [[]] * 5, name="bo").json["reason"]
    assert post("/verify", "page.html").status_code == 422
    assert post("/verify", by_finger(WRITER.genuine(6)), name="bo").status_code == 403


def sign(page, ink):
    """With the mouse, on a page clock that keeps the ink's own times however slow this machine is."""
    box = page.locator("canvas").bounding_box()
    ink = ink[::2]
    start = page.evaluate("Date.now()") / 1000 + 5
    corner = ink.rows[ink.down][:, 1:3].min(axis=0)
    down = False
    for sample in ink.samples():
        if sample.down:
            page.clock.set_fixed_time(start + sample.t)
            page.mouse.move(
                box["x"] + 20 + 4 * (sample.x - corner[0]), box["y"] + 20 + 4 * (sample.y - corner[1])
            )
        if sample.down != down:
            page.mouse.down() if sample.down else page.mouse.up()
            down = sample.down
    page.mouse.up()


@pytest.mark.system
def test_the_page_enrols_and_verifies_with_the_real_signature_pad(app):
    subprocess.run(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"], check=True)
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        with chromium() as browser, browsing(browser) as context:
            page = context.new_page()
            page.goto(f"http://127.0.0.1:{server.port}/")
            page.get_by_label("Name").press_sequentially(NAME)
            steps = [(WRITER.genuine(n), "Enrol", f"{n + 1} of 5") for n in range(4)]
            steps += [(WRITER.genuine(4), "Enrol", "enrolled")]
            steps += [(WRITER.genuine(6), "Verify", "match"), (WRITER.forged(0), "Verify", "no_match")]
            for ink, button, answer in steps:
                sign(page, ink)
                page.get_by_role("button", name=button).click()
                expect(page.get_by_role("status")).to_have_text(answer)
    finally:
        server.shutdown()

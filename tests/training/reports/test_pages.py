import re
import shutil
import stat
from html import escape

import pytest
from playwright.sync_api import sync_playwright

from tests.support.workstation import corpus_folder, run, run_json

HOSTILE = "<img src=x onerror=alert(1)> $x$ {{7}}"
UNENROLLED = "<b>Zoë"
METHOD = ("--method", "global-gmm")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A forgery of HOSTILE is their own signature, which puts them among the worst writers."""
    root = tmp_path_factory.mktemp("reports")
    folder = corpus_folder(root / "<i>people", [HOSTILE, "bob", "carol", "dave", "erin", UNENROLLED])
    for own in folder.iterdir():
        if "onerror" in own.name:
            shutil.copy(own / "9.csv", own / "forged" / "1.csv")
        if "Zo" in own.name:
            for number in range(3, 11):
                (own / f"{number}.csv").unlink()
    result = run_json(root, "evaluate", folder, *METHOD, "--report", root / "evaluate.html")
    run(root, "select", folder, *METHOD, "--size", 4, "-o", root / "r.json", "--report", root / "select.html")
    return root, folder, result


@pytest.mark.parametrize(("name", "charts"), [("evaluate", 2), ("select", 4)])
def test_a_page_is_private_self_contained_and_keeps_names_as_text(site, name, charts):
    path = site[0] / f"{name}.html"
    page = path.read_text(encoding="utf-8")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert page.count("<svg") == charts
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    for text in (HOSTILE, UNENROLLED, "<i>people"):
        assert escape(text) in page
        assert text not in page


def test_the_page_shows_the_printed_figures(site):
    root, _, result = site
    page = (root / "evaluate.html").read_text(encoding="utf-8")
    assert result["skilled_far"] > 0
    assert f"<b>{result['skilled_far']:.2f}</b>" in page
    assert "{:.1f}–{:.1f}".format(*result["intervals"]["skilled_far"]) in page
    assert "Threshold" in page


def test_several_methods_share_one_det_plot(site, tmp_path):
    run(tmp_path, "evaluate", site[1], *METHOD, "--method", "gmm-like", "--report", tmp_path / "both.html")
    page = (tmp_path / "both.html").read_text(encoding="utf-8")
    (det,) = [chart for chart in page.split("<svg") if "Impostors admitted" in chart]
    assert "Skilled forgeries, global-gmm" in det and "Skilled forgeries, gmm-like" in det
    assert all(text in page for text in ("Failure to enrol", "The worst writers: gmm-like", "with edgesig"))


def test_a_page_needs_no_forgeries_strangers_or_threshold(tmp_path):
    folder = corpus_folder(tmp_path / "people", ["alice"], genuine=5, forged=0)
    run(tmp_path, "evaluate", folder, *METHOD, "--components", 1, "--report", tmp_path / "page.html")
    assert "Threshold" not in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.system
def test_the_pages_in_chromium(site):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, events = browser.new_page(viewport={"width": 400, "height": 800}), []
        for event in ("dialog", "console", "pageerror"):
            page.on(event, lambda happened: events.append(happened))
        for name in ("evaluate", "select"):
            page.goto((site[0] / f"{name}.html").as_uri())
            assert HOSTILE in page.locator("bdi").all_inner_texts()
            assert all(chart.bounding_box()["width"] > 300 for chart in page.locator("svg").all())
            assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert not events

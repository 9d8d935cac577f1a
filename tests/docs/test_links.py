"""Every relative link in the manual leads to a file, and to a heading in it if it names one."""

import re

import pytest

from tests.support.checkout import CHECKOUT

PAGES = [
    *(CHECKOUT / name for name in ("README.md", "CHANGELOG.md", "models/README.md")),
    *sorted(CHECKOUT.glob("docs/*.md")),
]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!https?://)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_every_link_resolves(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# One, `two`\n[a](#one-two) [b](page.md#three) [c](gone.md)\n```sh\n# three\n```\n")
    assert list(broken_links(page)) == ["page.md#three", "gone.md"]


def test_the_readme_links_to_every_page():
    readme = prose(CHECKOUT / "README.md")
    assert [page.name for page in CHECKOUT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []

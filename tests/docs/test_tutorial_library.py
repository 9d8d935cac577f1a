"""Runs docs/tutorial-library.md as it is typed, and compares what Python prints with the page."""

import doctest
import re

from tests.support.checkout import CHECKOUT


def test_the_tutorial_works_as_typed(tmp_path, monkeypatch):
    page = CHECKOUT / "docs/tutorial-library.md"
    session = "\n".join(re.findall(r"```pycon\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
    monkeypatch.chdir(tmp_path)
    tutorial = doctest.DocTestParser().get_doctest(session, {}, page.name, str(page), 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(tutorial)
    assert attempted and not failed

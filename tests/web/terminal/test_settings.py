import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from edgesig.cli.main import cli
from edgesig.errors import EdgesigError
from edgesig.web.terminal.settings import LANGUAGES, TerminalSettings, blanks, load_settings, phrases


@pytest.mark.parametrize("language", sorted(LANGUAGES.keys() - {"en"}))
def test_a_translation_has_every_phrase_with_the_same_blanks(language):
    ours, english = (
        {key: blanks(phrase) for key, phrase in phrases(each).items()} for each in (language, "en")
    )
    assert ours == english


def test_the_installed_file_shows_the_defaults(tmp_path):
    sample = (Path(__file__).parents[3] / "systemd/edgesig-terminal.toml").read_text()
    (tmp_path / "terminal.toml").write_text(re.sub(r"(?m)^#(?=\S)", "", sample))
    assert load_settings(tmp_path / "terminal.toml") == TerminalSettings(
        wording={"verify": TerminalSettings().words["verify"]}
    )


def test_the_printed_wording_can_be_pasted_and_changed(tmp_path):
    path = tmp_path / "terminal.toml"
    path.write_text('language = "de-AT"\n')
    printed = CliRunner().invoke(cli, ["terminal", "--config", str(path), "--wording"]).output
    path.write_text(
        'language = "lb"\n' + printed.replace('"Prüfen"', '"Préiwen"'), "utf-8-sig", newline="\r\n"
    )
    assert load_settings(path).words == phrases("de") | {"verify": "Préiwen"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'shops = "x"', "shops"),
        (b'language = "xx"', "there are de, en, fr"),
        (b'language = "fr."\n[wording]\nverify = "x"', "there are de, en, fr"),
        (b'[wording]\nshop = "x"', "no phrase shop"),
        (b'[wording]\nstep = "{nummer}"', "cannot fill in {nummer}"),
        (b'shop = "Caf\xe9"', "UTF-8"),
        (b"shop = Linden", "line 1"),
    ],
)
def test_a_slip_in_the_settings_is_named(tmp_path, content, cause):
    (tmp_path / "terminal.toml").write_bytes(content)
    with pytest.raises(EdgesigError, match=f"terminal.toml: .*{re.escape(cause)}"):
        load_settings(tmp_path / "terminal.toml")

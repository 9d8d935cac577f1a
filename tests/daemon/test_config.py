import re
from pathlib import Path

import pytest

from edgesig.daemon.config import DaemonSettings, load_config
from edgesig.errors import EdgesigError
from tests.support.data import ROOT


def test_flags_win_and_paths_are_relative_to_the_file(tmp_path):
    path = tmp_path / "door.toml"
    path.write_bytes(
        b'\xef\xbb\xbfbundle = "site.bundle"\r\npen = "topaz:/dev/a"\r\nlockout_seconds = 0.5\r\n'
    )
    config = load_config(path, {"pen": "auto", "socket": Path("/x/s"), "bundle": None})
    assert (config.bundle, config.pen) == (tmp_path / "site.bundle", "auto")
    assert (config.admin_socket, config.lockout_seconds) == (Path("/x/s.admin"), 0.5)


def test_the_policy_is_on_by_default(tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", "/state")
    (tmp_path / "empty.toml").touch()
    config = load_config(tmp_path / "empty.toml")
    assert (config.lockout_failures, config.lockout_seconds) == (5, 60)
    assert (config.slowdown_failures, config.slowdown_window_seconds) == (20, 600)
    assert (config.terminals, config.state) == (None, Path("/state"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lockout_second = 5", "did you mean lockout_seconds"),
        ("lockout_failures = 0", ">= 1"),
        ("lockout_failures = true", "whole number"),
        ("lockout_seconds = nan", "> 0"),
        ("lockout_seconds = 7200", "over lockout_max_seconds"),
        ("timeout = 301", "<= 300"),
        ('terminals = "till"', "must be a list"),
        ('pen = ""', "text in quotes"),
        ("final_lock_failures = 101", "<= 100"),
        ("pen = 3", "text in quotes"),
        ("pen = auto", "not TOML.*line 1"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "door.toml").write_text(text + "\n")
    with pytest.raises(EdgesigError, match=f"door.toml: .*{cause}"):
        load_config(tmp_path / "door.toml")


def test_the_manual_lists_every_setting():
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/configuration.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(DaemonSettings.__struct_fields__)

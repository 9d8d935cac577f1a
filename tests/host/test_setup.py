"""What `edgesig setup` writes and refuses. check_manual.py runs the whole command under systemd."""

import configparser
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from edgesig.cli.main import cli
from edgesig.daemon.config import DEFAULT_KEY, KEY_CREDENTIAL, load_config
from edgesig.errors import EdgesigError
from edgesig.host.system_files import UNITS, SystemFiles, require_within_reach, shipped
from tests.support.bundles import make_bundle


@pytest.fixture
def system(tmp_path):
    system = SystemFiles(tmp_path)
    system.install(Path(sys.executable))
    return system


@pytest.fixture
def units(system, tmp_path):
    return tmp_path / "etc/systemd/system"


def test_a_second_run_renews_the_units_and_keeps_settings_and_key(system, units):
    assert (system.key.read_bytes(), system.key.stat().st_mode & 0o777) == (b"", 0o600)
    system.key.write_text("the key")
    system.settings.write_text("timeout = 5\n")
    system.install(Path("/opt/new place/bin/python"))
    assert (system.key.read_text(), system.settings.read_text()) == ("the key", "timeout = 5\n")
    assert 'ExecStart="/opt/new place/bin/python"' in (units / "edgesig.service").read_text()


def test_the_command_is_linked_but_a_real_program_is_not_replaced(system, tmp_path):
    link = tmp_path / "usr/local/bin/edgesig"
    system.link_command(Path("/opt/old/edgesig"))
    system.link_command(Path("/opt/new/edgesig"))
    assert link.readlink() == Path("/opt/new/edgesig")
    link.unlink()
    link.write_text("from pip")
    system.link_command(link)
    assert link.read_text() == "from pip"


@pytest.mark.parametrize(
    "before", ["", '#pen = "auto"\n', '\ufeff#pen = "auto"\r\n  "pen"="auto" # ours\r\n']
)
def test_setting_the_pen_leaves_the_rest(system, before):
    system.settings.write_text(f"{before}timeout = 5 # short", encoding="utf-8")
    for pen in ("topaz:/dev/ttyS0", 'evdev:/dev/é "\\1"?rotate=90'):
        system.set_pen(pen)
        config = load_config(system.settings)
        assert (config.pen, config.timeout) == (pen, 5)
    assert "# short" in system.settings.read_text()


def test_the_example_settings_show_the_real_defaults(system):
    defaults = load_config(system.settings)
    text, count = re.subn(r"(?m)^#(?=\w)", "", shipped("edgesig.toml"))
    system.settings.write_text(text)
    assert count > 5 and load_config(system.settings) == defaults


def test_the_units_agree_with_the_daemons_defaults(system):
    def setting(unit, section, name):
        parser = configparser.ConfigParser(strict=False, interpolation=None)
        parser.read_string(shipped(unit))
        return parser[section][name]

    config = load_config(system.settings)
    assert setting("edgesig.socket", "Socket", "ListenStream") == str(config.socket)
    assert setting("edgesig-admin.socket", "Socket", "ListenStream") == str(config.admin_socket)
    assert setting("edgesig.service", "Service", "LoadCredential") == f"{KEY_CREDENTIAL}:{DEFAULT_KEY}"


@pytest.mark.parametrize(
    ("path", "cause"), [("/home/pi/venv/bin/python", "sandbox hides"), ("/opt/100%/python", "cannot name")]
)
def test_an_installation_that_the_service_could_not_run_is_refused(path, cause):
    with pytest.raises(EdgesigError, match=cause):
        require_within_reach(Path(path))
    require_within_reach(Path("/usr/bin/env"))


def test_bad_arguments_are_refused_before_anything_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "edgesig.cli.commands.setup._require_root_and_systemd", lambda: pytest.fail("went on")
    )
    ours, theirs = make_bundle(tmp_path / "ours", {"ann": 1}), make_bundle(tmp_path / "theirs", {"ann": 1})
    for arguments, cause in [
        (["--key", ours.kiosk_key], "needs --bundle"),
        (["--key", ours.kiosk_key, "--bundle", theirs.bundle], "wrong key"),
        (["--key", ours.bundle, "--bundle", ours.kiosk_key], "not an edgesig key"),
        (["--pen", "/dev/ttyS0"], "expected auto"),
    ]:
        result = CliRunner().invoke(cli, ["setup", *map(str, arguments)])
        assert result.exit_code in (2, 3) and cause in result.stderr


@pytest.mark.system
def test_systemd_accepts_the_units(units):
    done = subprocess.run(["systemd-analyze", "verify", *UNITS], cwd=units, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.system
def test_the_services_exposure_is_at_most_2(units):
    command = ["systemd-analyze", "security", "--offline=true", "--threshold=20", units / "edgesig.service"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "Overall exposure level" in done.stdout, done.stdout

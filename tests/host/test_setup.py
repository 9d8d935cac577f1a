"""What `edgesig setup` writes and refuses. tests/kiosk runs the whole command under systemd."""

import configparser
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from edgesig.cli.main import cli
from edgesig.daemon.config import DEFAULT_KEY, KEY_CREDENTIAL, load_config
from edgesig.errors import EdgesigError
from edgesig.host.system_files import PACKAGE_COMMAND, UNITS, SystemFiles, require_within_reach, shipped
from edgesig.host.way_back import SavedFiles, SavedState
from tests.support.bundles import make_bundle

PYTHON, PROGRAM = Path(sys.executable), Path("/opt/edgesig/bin/edgesig")


@pytest.fixture
def system(tmp_path):
    system = SystemFiles(tmp_path)
    system.create_settings()
    system.use_environment(PYTHON, PROGRAM)
    return system


@pytest.fixture
def units(system, tmp_path):
    return tmp_path / "etc/systemd/system"


def test_a_second_run_renews_the_units_and_keeps_settings_and_key(system, units):
    assert (system.key.read_bytes(), system.key.stat().st_mode & 0o777) == (b"", 0o600)
    assert system.settings.with_name("door.toml").stat().st_mode & 0o777 == 0o600
    system.key.write_text("the key")
    system.settings.write_text("timeout = 5\n")
    system.create_settings()
    system.use_environment(Path("/opt/new place/bin/python"), PROGRAM)
    assert (system.key.read_text(), system.settings.read_text()) == ("the key", "timeout = 5\n")
    assert 'ExecStart="/opt/new place/bin/python"' in (units / "edgesig.service").read_text()


def test_the_command_is_linked_but_a_real_program_is_not_replaced(system):
    system.use_environment(PYTHON, Path("/opt/new/edgesig"))
    assert system.command.readlink() == Path("/opt/new/edgesig")
    system.command.unlink()
    system.command.write_text("from pip")
    system.use_environment(PYTHON, system.command)
    assert system.command.read_text() == "from pip"


def test_the_sudo_rule_names_one_command_of_the_installation_in_service(system):
    assert system.sudo_rule.read_text() == f"%edgesig-relay ALL=(root) NOPASSWD: {system.command} relay\n"
    system.command.unlink()
    system.use_release(Path("/usr/lib/edgesig/release-1"))
    assert system.sudo_rule.read_text().endswith(": /usr/bin/edgesig relay\n")
    assert system.sudo_rule.stat().st_mode & 0o777 == 0o440


def test_a_release_of_the_package_takes_over_and_can_be_taken_back(system, units, tmp_path):
    def contents():
        files = (path for path in tmp_path.rglob("*") if not path.is_dir())
        return {p: (p.lstat().st_mode, p.readlink() if p.is_symlink() else p.read_bytes()) for p in files}

    (masked := units / "edgesig-door.service").unlink()
    masked.symlink_to("/dev/null")
    before, saved = contents(), SavedFiles(system.changeable)

    system.use_release(Path("/usr/lib/edgesig/release-1"))
    system.set_pen("none")
    assert list(units.iterdir()) == [masked]
    assert (system.current.readlink().name, system.command.readlink()) == ("release-1", PACKAGE_COMMAND)

    saved.restore()
    assert contents() == before


@pytest.mark.parametrize(("version", "rows"), [(1, ["before", "meanwhile"]), (2, ["before"])])
def test_going_back_undoes_a_migration_and_otherwise_keeps_the_log(tmp_path, version, rows):
    with closing(sqlite3.connect(path := tmp_path / "state?.db", isolation_level=None)) as daemon:
        daemon.executescript("PRAGMA journal_mode = WAL; PRAGMA user_version = 1; CREATE TABLE log (entry)")
        daemon.execute("INSERT INTO log VALUES ('before')")
        with closing(SavedState(path)) as saved:
            daemon.executescript(f"INSERT INTO log VALUES ('meanwhile'); PRAGMA user_version = {version}")
            saved.undo_migration()
        assert [entry for (entry,) in daemon.execute("SELECT entry FROM log")] == rows
        assert daemon.execute("PRAGMA user_version").fetchone() == (1,)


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
    monkeypatch.setattr("edgesig.host.setup._require_machine", lambda _: pytest.fail("went on"))
    ours, theirs = make_bundle(tmp_path / "ours", {"ann": 1}), make_bundle(tmp_path / "theirs", {"ann": 1})
    for arguments, cause in [
        (["--key", ours.kiosk_key], "needs --bundle"),
        (["--key", ours.kiosk_key, "--bundle", theirs.bundle], "wrong key"),
        (["--key", ours.bundle, "--bundle", ours.kiosk_key], "not an edgesig key"),
        (["--disown", "--bundle", ours.bundle], "no key to open"),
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

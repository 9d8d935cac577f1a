import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from edgesig.demo.kiosk import wait_until
from edgesig.errors import EdgesigError
from edgesig.site.recovery import sealing
from tests.support.kiosks import run, write_script

PASSPHRASE = "five plain words will do\n"
SHOP = Path("shop.sealed")


@pytest.fixture
def shop(people, quick_passphrases):
    run("backup", people, SHOP, input=PASSPHRASE)


def roster_of(path):
    with sealing.opened(path, PASSPHRASE) as (folder, _):
        return (folder / "users.csv").read_text()


def test_commands_take_it_for_a_folder_and_leave_nothing_open(shop):
    assert "00417" in run("people", SHOP, input=PASSPHRASE).output
    assert "wrong passphrase" in run("people", SHOP, input="not the passphrase\n", exit_code=3).output
    assert "nobody in shop.sealed" in run("pin", "carol", SHOP, input=PASSPHRASE, exit_code=3).output
    run("publish", SHOP, "--key", "config/site.key", input=PASSPHRASE, exit_code=2)
    assert not list(sealing.MEMORY.iterdir())


def test_the_roster_can_be_edited(shop, tmp_path, monkeypatch):
    write_script(tmp_path / "editor", 'echo carol,7 >> "$1"')
    monkeypatch.setenv("VISUAL", str(tmp_path / "editor"))
    run("edit", SHOP, input=PASSPHRASE)
    assert roster_of(SHOP).endswith("carol,7\n")


def test_it_is_written_only_after_a_change_and_then_despite_an_error(shop):
    before = SHOP.read_bytes()
    roster_of(SHOP)
    assert SHOP.read_bytes() == before
    with pytest.raises(KeyboardInterrupt), sealing.opened(SHOP, PASSPHRASE) as (folder, _):
        (folder / "users.csv").write_text("user\n")
        raise KeyboardInterrupt
    assert roster_of(SHOP) == "user\n"


def test_a_long_command_seals_as_it_goes(shop, monkeypatch):
    monkeypatch.setattr(sealing, "WATCH_SECONDS", 0.02)
    before = SHOP.read_bytes()
    with sealing.opened(SHOP, PASSPHRASE) as (folder, _):
        (folder / "users.csv").unlink()
        wait_until(lambda: SHOP.read_bytes() != before)
        Path("at the power cut.sealed").write_bytes(SHOP.read_bytes())
    with sealing.opened(Path("at the power cut.sealed"), PASSPHRASE) as (folder, _):
        assert (folder / "alice").is_dir() and not (folder / "users.csv").exists()


def test_one_command_has_it_at_a_time(shop, monkeypatch):
    monkeypatch.setattr(sealing, "WAIT_SECONDS", 0.05)
    with sealing.opened(SHOP, PASSPHRASE) as (folder, _):
        assert "has it open" in run("people", SHOP, input=PASSPHRASE, exit_code=3).output
        assert (folder / "users.csv").exists()


def test_it_is_never_overwritten_by_a_new_site_or_a_backup(shop):
    before = SHOP.read_bytes()
    with pytest.raises(EdgesigError, match="exists already"), sealing.created(SHOP, PASSPHRASE):
        pass
    run("backup", "people", SHOP, input=PASSPHRASE, exit_code=3)
    assert SHOP.read_bytes() == before


def test_a_backup_has_its_own_passphrase_and_restores_as_sealed(shop):
    run("backup", SHOP, "shop.backup", input=f"{PASSPHRASE}another set of words\n")
    Path("config/site.key").unlink()
    run("restore", "shop.backup", "new.sealed", input="another set of words\n")
    assert "00988" in run("people", "new.sealed", input="another set of words\n").output
    assert not Path("config/site.key").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_root_leaves_it_to_the_service_whose_folder_it_is_in(shop):
    Path("service").mkdir()
    os.chown("service", 1234, 1234)
    run("restore", SHOP, "service/shop.sealed", input=PASSPHRASE)
    run("pin", "alice", "service/shop.sealed", input=PASSPHRASE)
    assert {path.stat().st_uid for path in Path("service").iterdir()} == {1234}


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="needs /dev/shm")
@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_command_leaves_nothing_open(people, tmp_path, stop):
    run("backup", people, SHOP, input=PASSPHRASE)
    write_script(tmp_path / "editor", 'echo user > "$1"; echo "$1"; exec sleep 60')
    with subprocess.Popen(
        [sys.executable, "-m", "edgesig", "edit", SHOP],
        env={**os.environ, "VISUAL": str(tmp_path / "editor")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as command:
        print(PASSPHRASE, file=command.stdin, flush=True)
        root = Path(command.stdout.readline().strip()).parents[1]
        assert root.parent == Path("/dev/shm") and root.stat().st_mode & 0o077 == 0
        os.killpg(command.pid, stop)
    wait_until(lambda: not root.exists())
    if stop == signal.SIGHUP:
        assert roster_of(SHOP) == "user\n"

import io
import json
import signal
import subprocess
import sys
import tarfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from pyrage import passphrase as age

from edgesig.bundle.keys import SiteKey
from edgesig.site.opening import open_site
from edgesig.site.recovery.backups import last_backup
from edgesig.site.recovery.encryption import Secret, encrypting
from tests.support.kiosks import run

PASSPHRASE = "five plain words will do\n"

pytestmark = pytest.mark.usefixtures("quick_passphrases")


def tree(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def backup(people):
    run("backup", "people", "site.backup", input=PASSPHRASE)
    return Path("site.backup")


def test_everything_comes_back_for_its_owner_alone(people, tmp_path):
    (people / "Zoë 李").mkdir()
    (people / "notes on \udcff.txt").write_text("kept")
    (people / "bob").rename(tmp_path / "elsewhere")
    (people / "bob").symlink_to(tmp_path / "elsewhere")
    assert last_backup(people) is None
    run("backup", "people", "site.backup", input=PASSPHRASE)
    assert datetime.now(UTC) - last_backup(people) < timedelta(minutes=5)

    output = run("restore", "site.backup", "new/people", "--key", "new/site.key", input=PASSPHRASE).output

    assert "people: 3" in output and "edgesig publish new/people --key new/site.key" in output
    linked = {f"bob/{name}": content for name, content in tree(tmp_path / "elsewhere").items()}
    expected = tree(people) | linked
    assert tree(tmp_path / "new/people") == expected
    assert Path("new/site.key").read_text() == Path("config/site.key").read_text()
    assert not [
        path for path in [Path("site.backup"), *Path("new").rglob("*")] if path.stat().st_mode & 0o077
    ]


@pytest.mark.parametrize("typed", ["\ufefffive plain words will do\r\n", "five plain words will do "])
def test_a_passphrase_file_may_be_saved_by_any_editor(backup, typed):
    run("restore", backup, "again", input=typed.encode())
    assert Path("again/users.csv").exists()


@pytest.mark.parametrize(
    ("spoil", "typed", "cause"),
    [
        (bytes, "five other words will not\n", "wrong passphrase"),
        (bytes, "", "no passphrase"),
        (bytes, PASSPHRASE.encode("utf-16"), "UTF-8"),
        (lambda sound: sound[:-1], PASSPHRASE, "damaged or cut short"),
        (lambda sound: sound[:500] + b"?!" + sound[502:], PASSPHRASE, "damaged or cut short"),
        (lambda sound: b"user,badge\n", PASSPHRASE, "not an edgesig backup"),
    ],
)
@pytest.mark.parametrize("target", ["new/people", "new/shop.sealed"])
def test_a_refused_restore_changes_nothing(backup, tmp_path, spoil, typed, cause, target):
    backup.write_bytes(spoil(backup.read_bytes()))
    before = tree(tmp_path)
    assert cause in run("restore", backup, target, "--key", "new/key", input=typed, exit_code=3).output
    assert tree(tmp_path) == before


def test_restore_overwrites_neither_a_site_nor_another_key(backup, tmp_path):
    Path("other.key").write_text(SiteKey.generate().to_text())
    before = tree(tmp_path)
    assert "in use" in run("restore", backup, "people", input=PASSPHRASE, exit_code=3).output
    refusal = run("restore", backup, "new", "--key", "other.key", input=PASSPHRASE, exit_code=3)
    assert "another site's key" in refusal.output
    assert tree(tmp_path) == before


def test_restore_fills_an_empty_folder_that_is_to_hold_the_key(backup):
    Path("new").mkdir()
    run("restore", backup, "new", "--key", "new/site.key", input=PASSPHRASE)
    assert Path("new/site.key").read_text() == Path("config/site.key").read_text()


@pytest.mark.parametrize(
    ("file", "typed", "cause"),
    [
        ("config/site.key", PASSPHRASE, "is not a backup"),
        ("config", PASSPHRASE, "is not a backup"),
        ("people/site.backup", PASSPHRASE, "write it elsewhere"),
        ("site.backup", "short\n", "at least 8 characters"),
    ],
)
def test_a_refused_backup_changes_nothing(backup, tmp_path, file, typed, cause):
    before = tree(tmp_path)
    assert cause in run("backup", "people", file, input=typed, exit_code=3).output
    assert tree(tmp_path) == before


@pytest.mark.parametrize(
    ("target", "cause"), [("gone", "a link to nothing"), ("..", "a folder that holds it")]
)
def test_a_backup_that_cannot_be_whole_leaves_the_last(backup, people, target, cause):
    last = backup.read_bytes()
    (people / "alice/link").symlink_to(target)
    assert cause in run("backup", "people", backup, input=PASSPHRASE, exit_code=3).output
    assert backup.read_bytes() == last


def test_a_slip_in_the_roster_stops_neither_and_is_told_by_both(people):
    (people / "users.csv").write_text("user,badge\nalice,7\nbob,7\n")
    assert "given twice" in run("backup", "people", "site.backup", input=PASSPHRASE).output
    assert " new/users.csv" in run("restore", "site.backup", "new", input=PASSPHRASE).output


@pytest.mark.parametrize("name", ["../escaped", "site/../../escaped", "{root}/escaped"])
def test_a_file_cannot_be_restored_outside_the_folder(people, tmp_path, name):
    with (
        Path("odd.backup").open("wb") as stream,
        encrypting(stream, Secret.new(PASSPHRASE)) as plain,
        tarfile.open(fileobj=plain, mode="w|gz") as tar,
    ):
        tar.add("config/site.key", "site.key")
        tar.addfile(tarfile.TarInfo(name.format(root=tmp_path)), io.BytesIO())
    assert "damaged" in run("restore", "odd.backup", "new", input=PASSPHRASE, exit_code=3).output
    assert not (Path("escaped").exists() or Path("new").exists())


def test_age_and_tar_alone_give_a_site_that_knows_it_is_restored(people):
    with open_site(people, may_create=True) as site:
        with site.transaction():
            site.update_state(sequence=7)
        run("backup", "people", "site.backup", input=PASSPHRASE)
        with site.reading():
            assert not site.state.is_restored
    plain = age.decrypt(Path("site.backup").read_bytes(), PASSPHRASE.strip())
    Path("by hand").mkdir()
    subprocess.run(["tar", "xz"], input=plain, cwd="by hand", check=True)
    assert Path("by hand/site.key").read_text() == Path("config/site.key").read_text()
    with open_site(Path("by hand/site")) as site:
        assert (site.state.sequence, site.state.is_restored) == (7, True)
    assert [path.name for path in (people / ".site").iterdir()] == ["site.db"]


KILLED_AT = """
import os, sys
from edgesig.cli.main import cli
sys.addaudithook(lambda event, about: event == {!r} and {!r} in str(about[0]) and os.kill(os.getpid(), 9))
cli()
"""


@pytest.mark.parametrize("moment", [("open", "bob"), ("os.rename", "users.csv")])
def test_a_killed_restore_leaves_nothing_outside_its_folder_and_can_be_run_again(backup, tmp_path, moment):
    before = tree(tmp_path)
    command = [sys.executable, "-c", KILLED_AT.format(*moment), "restore", backup, "new"]
    assert subprocess.run(command, input=PASSPHRASE.encode(), check=False).returncode == -signal.SIGKILL
    assert {Path(name).parts[0] for name in tree(tmp_path).keys() - before.keys()} == {"new"}
    assert not any(b"site-key" in content for content in tree(Path("new")).values() if content)
    if moment[0] == "open":
        run("restore", backup, "new", input=PASSPHRASE)
        assert tree(Path("new")) == tree(Path("people"))


def test_a_workstation_needs_nothing_of_unix(people):
    script = Path(__file__).parents[2] / "support/not_unix.py"
    commands = json.dumps([["backup", "people", "site.backup"], ["restore", "site.backup", "new"]])
    subprocess.run([sys.executable, script, commands], input=2 * PASSPHRASE.encode(), check=True)
    assert Path("new/users.csv").exists()

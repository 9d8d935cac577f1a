"""Sites, backups and sealed sites that the releases really wrote; see tests/fixtures/sites/make.py."""

import csv
import io
import itertools
import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import VirtualKiosk
from edgesig.errors import EdgesigError
from edgesig.names import first_person_id
from edgesig.protocol.records import RecordKind, RecordTable
from edgesig.protocol.verifier import VerifyPin
from edgesig.site.importing.signatures import file_digest
from edgesig.site.keys import records_cipher
from edgesig.site.log.query import Timeline
from edgesig.site.migration import migrate_sealed_data, was_erased
from edgesig.site.migration.people import UNKNOWN_LEAVER
from edgesig.site.model import Readmission
from edgesig.site.opening import open_site
from edgesig.site.people import claim_signatures
from edgesig.site.recovery import sealing
from tests.support import sites
from tests.support.kiosks import run
from tests.support.sites import DOORS, KEY, PEOPLE, SEEDS, Clinic

FIXTURES = Path(__file__).parents[1] / "fixtures/sites"
PASSPHRASE = "five plain words will do\n"
ANN, ROBERT, CAROL, FRED, HUGO = map(first_person_id, ["ann", "robert", "carol", "fred", "hugo"])


def unpack(version):
    subprocess.run(["tar", "xf", FIXTURES / version / "site.tar.xz", "--no-same-owner"], check=True)


def migrated(folder=PEOPLE):
    site = open_site(folder)
    migrate_sealed_data(site, KEY)
    return site


def contents(site):
    with site.reading():
        learnt = RecordTable(site.db, records_cipher(KEY)).find(RecordKind.LEARNT)
        return dict(site.people), dict(site.withdrawals), len(learnt), len(Timeline(site, KEY))


def assert_is_whole(site):
    with site.reading():
        assert sorted(p.name for p in site.people.each()) == [
            "ann",
            "carol",
            "fred",
            "gina",
            "hugo",
            "robert",
        ]
        assert site.people[ROBERT].former_names == ("bob",)
        assert (site.people[ANN].granted.badges, site.people[ANN].former_badges) == (("00418",), ("00417",))
        assert site.tombstones.against_badge("417", ANN)
        fred = site.people[FRED].granted
        assert list(fred.doors) == ["front"] and fred.doors["front"].end and fred.pin
        assert {person for person in site.people if site.tombstones.has_left(person)} == {CAROL, HUGO}
        assert site.people[HUGO].readmission is Readmission.IF_UNCHANGED
        assert [was_erased(site, name) for name in ("dana", "erin", "ann")] == [True, True, False]
        assert (site.state.key, site.state.retired) == (KEY.fingerprint, ("store",))
        assert [undo.person for undo in site.state.undone] == [ROBERT]
        front, lab = site.doors["front"], site.doors["lab"]
        assert front.is_published and front.sequence and front.host == "unix:front.sock"
        assert (front.files.wiring, lab.files.wiring) == ("# the front door's wiring\n", None)
        records = RecordTable(site.db, records_cipher(KEY))
        assert [bool(each.data) for each in records.find(RecordKind.LEARNT, ANN)] == [True] * 4
        assert {each.ended for each in records.find(RecordKind.LEARNT, ROBERT)} == {True}
    (log := Timeline(site, KEY)).check()
    assert not log.gaps and len(log.where(users=("robert",), outcomes=("match",))) == 4
    assert len(list(site.folder.glob(".site/receipt-keys/*"))) == 2


def test_a_site_of_the_second_release_is_carried_whole_and_its_old_files_go():
    unpack("v2")
    with migrated() as site:
        assert_is_whole(site)
        assert not site.state.is_restored
        with Path("log.csv").open(encoding="utf-8-sig") as stream:
            old = [
                (row["door"], row["action"], row["outcome"], row["attempt"]) for row in csv.DictReader(stream)
            ]
        assert [(e.door, e.action, e.outcome, e.attempt or "") for e in Timeline(site, KEY).entries()] == old
    assert {path.name for path in (PEOPLE / ".site").iterdir()} == {"site.db", "receipt-keys"}
    assert not (list(PEOPLE.glob("*/learnt")) or (PEOPLE / ".bundles").exists())


@pytest.mark.parametrize("target", ["people", "shop.sealed"])
def test_its_backup_is_restored(target):
    assert "people: 4;" in run("restore", FIXTURES / "v2/site.backup", target, input=PASSPHRASE).output
    with ExitStack() as stack:
        folder = Path(target)
        if sealing.is_sealed(folder):
            folder, _ = stack.enter_context(sealing.opened(folder, PASSPHRASE))
        assert_is_whole(site := stack.enter_context(open_site(folder)))
        assert site.state.is_restored


def test_its_sealed_site_opens_and_is_sealed_again_as_an_age_file():
    path = Path(shutil.copy(FIXTURES / "v2/shop.sealed", "."))
    for _ in range(2):
        with sealing.opened(path, PASSPHRASE) as (folder, _), migrated(folder) as site:
            assert_is_whole(site)
            assert site.state.is_restored  # the fixture was restored from the backup
        assert path.read_bytes().startswith(b"age-encryption.org/v1\n")


def test_it_may_be_killed_before_any_removal(monkeypatch):
    class Killed(BaseException):
        pass

    def unlink(*arguments, real=os.unlink, **options):
        if not removals.pop():
            raise Killed
        real(*arguments, **options)

    unpack("v2")
    shutil.copytree(PEOPLE, "undisturbed")
    with migrated(Path("undisturbed")) as site:
        expected = contents(site)
    monkeypatch.setattr(os, "unlink", unlink)
    for allowed in range(30):
        removals = [False] + [True] * allowed
        try:
            with open_site(PEOPLE) as site:
                migrate_sealed_data(site, KEY)
                assert contents(site) == expected and not checked_gaps(site)
            break
        except Killed:
            continue
    assert 3 < allowed < 29


def checked_gaps(site):
    (log := Timeline(site, KEY)).check()
    return log.gaps


@pytest.mark.parametrize("pattern", ["head", "*.sealed", "*"])
def test_damage_to_the_old_log_is_not_lost_in_the_move(pattern):
    unpack("v2")
    for path in PEOPLE.glob(f".site/log/*/{pattern}"):
        path.unlink()
    with migrated() as site:
        assert {gap.is_damage for gap in checked_gaps(site)} == {True}


def test_a_damaged_register_is_named_and_nothing_is_removed():
    unpack("v2")
    (PEOPLE / ".site/register.json").write_text("{")
    with pytest.raises(EdgesigError, match=r"register\.json: it is damaged"):
        open_site(PEOPLE)
    assert (PEOPLE / ".bundles").exists()


@pytest.fixture
def upgraded(monkeypatch):
    """Unpacks a release's site, and runs today's daemons on its kiosks' state."""
    monkeypatch.setattr(sites, "_numbers", itertools.count(1000))  # whichever tests ran before

    def start(version):
        unpack(version)
        clinic = Clinic.__new__(Clinic)
        clinic.doors = {}
        for door in DOORS:
            (key := Path(f"{door}.key").resolve()).write_text(KEY.kiosk_key(door).to_text())
            kiosk = VirtualKiosk(key=key, state=Path("kiosks", door).resolve(), terminals=[os.getuid()])
            clinic.doors[door] = stack.enter_context(kiosk)
            clinic.connect(door)
        return clinic

    with ExitStack() as stack:
        yield start


def test_the_second_release_goes_on_with_todays_doors(upgraded):
    clinic, both = upgraded("v2"), list(DOORS)
    assert [clinic.knows(name) for name in ("gina", "erin")] == [["front"], ["lab"]]
    clinic.run("log")
    assert clinic.admits("00418", "ann") == both and clinic.knows("erin") == []
    clinic.publish()
    assert [clinic.knows(name) for name in ("gina", "hugo", "robert")] == [both] * 3
    assert [clinic.knows(claim) for claim in ("carol", "dana", "erin", "bob", "00417")] == [[]] * 5
    assert clinic.admits("robert", "bob") == both
    pin = json.loads(Path("pin.json").read_text())["pin"]
    assert clinic.doors["front"].ask(VerifyPin("fred", pin)).state == "match"
    assert (PEOPLE / "revoked.txt").read_text().split() == ["carol"]
    log = list(csv.DictReader(io.StringIO(clinic.run("log", "--csv").stdout.removeprefix("\ufeff"))))
    attempts = [row["attempt"] for row in log if row["attempt"]]
    assert len(attempts) == len({*attempts}) and "erin" not in str(log)

    clinic.hire("dana", "00604,*,")
    assert "was erased" in clinic.publish(exit_code=3).output and clinic.knows("dana") == []
    shutil.rmtree(PEOPLE / "dana")
    clinic.edit("dana,", "copy,")
    clinic.hire("copy", writer="dana")
    # Generated files differ between processors in their last digit, so these stand in for the erased ones.
    with open_site(PEOPLE) as site, site.transaction():
        erased = site.db.execute("SELECT 1 FROM signature_owners WHERE person = ?", [UNKNOWN_LEAVER])
        assert len(erased.fetchall()) == 10
        claim_signatures(site, UNKNOWN_LEAVER, [*map(file_digest, (PEOPLE / "copy").iterdir())])
    assert "has the signatures of" in clinic.publish(exit_code=3).output and clinic.knows("copy") == []


def test_a_short_history_of_the_second_release_takes_no_new_signature_for_a_copy(upgraded):
    clinic = upgraded("v2")
    clinic.publish()
    fresh = (GeneratedWriter(SEEDS["bob"]).genuine(number) for number in range(1000, 1080))
    assert {clinic.doors["front"].submit("robert", ink) for ink in fresh} == {"match"}


def test_its_backup_goes_on_with_todays_doors_also_without_the_key(upgraded):
    clinic, both = upgraded("v2"), list(DOORS)
    shutil.rmtree(PEOPLE)
    run("restore", FIXTURES / "v2/site.backup", PEOPLE, input=PASSPHRASE)
    clinic.run("revoke", "00988", "--key", "absent.key")
    assert [clinic.knows(claim) for claim in ("00418", "fred", "robert")] == [both, ["front"], []]
    clinic.publish()
    assert [clinic.knows(name) for name in ("ann", "gina", "hugo", "robert")] == [both, both, both, []]


def test_a_name_that_was_freed_for_a_namesake_does_not_bring_the_leavers_signatures_back(upgraded):
    clinic, path = upgraded("v2"), PEOPLE / ".site/register.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"readmitted": {}}))
    assert "hugo: has the signatures of" in clinic.publish(exit_code=3).output
    assert clinic.knows("hugo") == []


def test_the_first_release_goes_on_with_todays_doors(upgraded):
    clinic, both = upgraded("v1"), list(DOORS)
    for door in DOORS:
        clinic.edit(f'= "{door}"', f'= "unix:{door}.sock"', "site.toml")
    assert "match" in clinic.run("log", "--user", "ann").stdout
    assert clinic.knows("ann") == both and not (PEOPLE / ".bundles").exists()
    clinic.publish()
    assert clinic.admits("00417", "ann") == clinic.admits("bob") == both
    assert clinic.knows("carol") == clinic.knows("dana") == []

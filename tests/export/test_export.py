import json
import os
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

import firmware_io
from edgesig.bundle.keys import load_kiosk_key
from edgesig.bundle.reader import OpenBundle
from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.formats.recipes import shipped_recipe
from edgesig.formats.signature_csv import write_csv
from edgesig.site.exporting import export_folder
from edgesig.site.templates import ScoringMethod, code_digest
from edgesig.site.workers import MIN_ITEMS

SCORER = ("edgesig.ink.", "edgesig.matching.", "edgesig.formats.", "firmware_io.")
BUNDLE, KEY = Path("site.bundle"), Path("site.key")


@pytest.fixture
def inspect(edgesig):
    return lambda key=KEY: json.loads(edgesig("inspect", BUNDLE, "--key", key, "--json").stdout)


def files_of(user):
    return sorted(Path("people", user).iterdir())


def enrolled_anew(method="dtw"):
    return export_folder(Path("people"), BUNDLE, KEY, ScoringMethod(method)).enrolled


def templates():
    with OpenBundle(BUNDLE, load_kiosk_key(KEY)) as bundle:
        return {
            grant.name: {k: v.tobytes() for k, v in bundle.template(grant.name).items()}
            for grant in bundle.grants()
        }


def test_first_use_creates_private_keys_and_nothing_else(export, inspect):
    assert "created site.key" in export().stderr
    made = {
        path.name: stat.S_IMODE(path.stat().st_mode) for path in Path().iterdir() if path.name != "people"
    }
    assert made == dict.fromkeys(["site.bundle", "site.key", "site.key.kiosk"], 0o600)
    facts = inspect("site.key.kiosk")
    assert (facts["method"], facts["users"]) == ("dtw", ["al", "bo"])
    assert facts["features"] == list(shipped_recipe("dtw").features)


def test_the_default_key_is_shared_by_the_commands(edgesig):
    edgesig("export", "people", "-o", "out/site.bundle", "--method", "dtw")
    assert Path("config/edgesig/site.key").is_file()
    assert "  bo\n" in edgesig("inspect", "out/site.bundle").stdout
    assert "(replay)" in edgesig("score", "out/site.bundle", "al", files_of("al")[0]).stdout


@pytest.mark.parametrize("also_lost", ["site.bundle", "site.key.kiosk"])
def test_a_lost_key_is_not_silently_replaced(export, also_lost):
    export()
    KEY.unlink()
    Path(also_lost).unlink()
    assert "site.key: no such key" in export(exit_code=3).stderr
    assert not KEY.exists()


def test_a_key_is_never_overwritten(export):
    assert "overwrite a key" in export("-o", KEY, exit_code=3).stderr
    export()
    assert "overwrite a key" in export("-o", KEY, "--key", "other.key", exit_code=3).stderr


def test_the_sequence_rises_even_if_the_clock_falls(export, inspect, monkeypatch):
    export()
    first = inspect()["sequence"]
    assert abs(first / 1000 - time.time()) < 600
    monkeypatch.setattr(time, "time", lambda: 0)
    export()
    assert inspect()["sequence"] == first + 1


def test_dropped_references_are_named_at_every_export(export):
    shutil.copy(files_of("al")[0], "people/al/twin.csv")
    write_csv(GeneratedWriter(1).genuine(9)[:8], Path("people/al/slip.csv"))
    for _ in range(2):
        told = export().stderr
        assert "al: dropped twin.csv" in told and "al: dropped slip.csv" in told


def test_a_failed_export_names_every_fault_and_keeps_the_old_bundle(export):
    export()
    before = BUNDLE.read_bytes()
    for path in files_of("al")[2:]:
        path.unlink()
    Path("people/bo/torn.csv").write_text("t,x,y,down\n0,1")
    Path("people/cy").mkdir()
    error = export(exit_code=3).stderr.splitlines()[-1]
    assert all(part in error for part in ("al: only 2", "cy: ", "people/bo/torn.csv: line 2"))
    assert BUNDLE.read_bytes() == before
    assert not list(Path().glob(".*"))


def test_forgeries_and_strays_are_not_enrolled(export):
    export()
    before = templates()
    Path("people/al/forged").mkdir()
    write_csv(GeneratedWriter(1).forged(0), Path("people/al/forged/1.csv"))
    Path("people/al/Thumbs.db").write_bytes(b"\xd0\xcf")
    BUNDLE.unlink()
    export()
    assert templates() == before


def test_only_changed_users_are_enrolled_again_and_the_result_is_the_same(edgesig):
    assert enrolled_anew() == ["al", "bo"]
    assert enrolled_anew() == []
    path = files_of("bo")[0]
    dates = path.stat()
    write_csv(GeneratedWriter(2).genuine(9), path)
    os.utime(path, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert enrolled_anew() == ["bo"]
    reused = templates()
    BUNDLE.unlink()
    assert enrolled_anew() == ["al", "bo"]
    assert templates() == reused
    assert enrolled_anew("gmm-hist2") == ["al", "bo"]


def test_a_change_anywhere_in_the_scorer_invalidates_templates(tmp_path, monkeypatch):
    loaded = [module for name, module in sys.modules.items() if name.startswith(SCORER)]
    root = Path(firmware_io.__path__[0]).parent
    files = {Path(module.__file__).relative_to(root) for module in loaded}
    assert len(files) > 20
    for package in map(sys.modules.get, ("edgesig", "firmware_io")):
        copy = shutil.copytree(
            package.__path__[0], tmp_path / package.__name__, ignore=lambda *_: ["__pycache__"]
        )
        monkeypatch.setattr(package, "__path__", [str(copy)])
    digests = {code_digest.__wrapped__()}
    for path in files:
        with (tmp_path / path).open("ab") as code:
            code.write(b"#")
        digests.add(code_digest.__wrapped__())
    assert len(digests) == len(files) + 1


def test_a_damaged_record_is_enrolled_again(export):
    export()
    before, content = templates(), bytearray(BUNDLE.read_bytes())
    content[len(content) * 3 // 4] ^= 1
    BUNDLE.write_bytes(content)
    assert enrolled_anew() and templates() == before


def test_an_unchanged_export_starts_no_workers_and_no_trainer(export):
    export()
    command = [sys.executable, "-X", "importtime", "-m", "edgesig", "export", "people", "-o", BUNDLE]
    run = subprocess.run(
        [*command, "--key", KEY, "--method", "dtw"], capture_output=True, text=True, check=True
    )
    assert "2 unchanged" in run.stdout
    assert not any(module in run.stderr for module in ("sklearn", "joblib", "scipy"))


def test_workers_give_each_user_their_own_template(export):
    export()
    alone = templates()
    BUNDLE.unlink()
    write_enrolment_folder(Path("people"), {f"an {n}": 10 + n for n in range(MIN_ITEMS["fork"])})
    export()
    assert templates().items() >= alone.items()


def test_a_new_badge_needs_no_enrolment(export, inspect):
    export()
    Path("people/users.csv").write_text("user,badge\nal,\nbo,0042\n")
    assert enrolled_anew() == []
    assert inspect()["badges"] == {"bo": ["0042"]}


def test_a_door_gets_its_own_people_and_key(edgesig, export, inspect):
    Path("people/users.csv").write_text("user,badge,doors\nal,1,front\nbo,2,front; Lab\n")
    export("--door", "front", "-o", "front.bundle")
    export("--door", "lab")
    assert (inspect()["door"], inspect("site.key.lab.kiosk")["users"]) == ("lab", ["bo"])
    assert "another door" in edgesig("inspect", BUNDLE, "--key", "site.key.front.kiosk", exit_code=3).stderr

    lost = Path("site.key.lab.kiosk").rename("lost.kiosk")
    export("--door", "lab")
    assert Path("site.key.lab.kiosk").read_text() == lost.read_text()


def test_a_mistyped_door_is_refused_but_a_doors_last_person_may_leave(export, inspect):
    Path("people/users.csv").write_text("user,badge,doors\nal,1,front\nbo,2,lab\n")
    assert "its doors are: front, lab" in export("--door", "lap", exit_code=3).stderr
    export("--door", "lab")
    Path("people/users.csv").write_text("user,badge,doors\nal,1,front\n")
    export("--door", "lab")
    assert inspect()["users"] == []


def test_a_leaver_is_left_out_with_their_badge(export, inspect):
    Path("people/users.csv").write_text("user,badge\nal,1\nbo,\n")
    Path("people/revoked.txt").write_text("al\n")
    assert "al: listed in revoked.txt; left out" in export().stderr
    assert (inspect()["users"], inspect()["badges"]) == (["bo"], {})


def test_the_security_level_reaches_the_bundle(export, inspect):
    export("--security", "strict")
    assert inspect()["security"] == "strict"


def test_site_toml_gives_the_method_and_the_level_unless_options_do(edgesig, inspect):
    Path("people/site.toml").write_text('security = "strict"\nmethod = "dtw"\n')
    edgesig("export", "people", "-o", BUNDLE, "--key", KEY)
    assert (inspect()["method"], inspect()["security"]) == ("dtw", "strict")
    edgesig("export", "people", "-o", BUNDLE, "--key", KEY, "--security", "convenient")
    assert inspect()["security"] == "convenient"
    assert not Path("people/.site").exists()


def test_once_there_is_a_roster_access_needs_a_row(export, inspect):
    Path("people/users.csv").write_text("user,badge\nal,1\n")
    assert "bo: has no door in users.csv" in export().stderr
    assert inspect()["users"] == ["al"]


@pytest.mark.parametrize(("method", "is_told"), [("gmm-hist2", True), ("dtw", False)])
def test_a_papers_method_is_called_a_reproduction(edgesig, method, is_told):
    write_enrolment_folder(Path("few"), {"ann": 1})
    told = edgesig("export", "few", "-o", "few.bundle", "--method", method).stderr
    assert ("reproduces a paper's method; for a door, use `compact`" in told) == is_told
